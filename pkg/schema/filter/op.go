package filter

import (
	"cmp"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Op is how a filter compares a field with its values.
type Op string

// The ops.
const (
	Equal       Op = "="
	NotEqual    Op = "!="
	Prefix      Op = "prefix"
	Contains    Op = "contains"
	Less        Op = "<"
	AtMost      Op = "<="
	Greater     Op = ">"
	AtLeast     Op = ">="
	Matches     Op = "=~"
	NotMatches  Op = "!~"
	TopicFilter Op = "topic"
	Covers      Op = "covers"
	Overlaps    Op = "overlaps"
	CIDR        Op = "cidr"
	SameAs      Op = "sameAs"
)

// OpDefinition describes an op.
type OpDefinition struct {
	Op      Op
	Meaning string
	fits    func(event.Field) bool
	// add turns one value into a test. If that is a regex it returns it, to be joined with those of the other values.
	add func(c *Condition, value string, events event.Kinds) (pattern string, err error)
	// before and after stand around those.
	before, after string
	order         Order
	negated       bool
}

// Ops defines every op.
var Ops = []OpDefinition{
	{Op: Equal, Meaning: "Is exactly one of the values.", fits: anyField, add: addComparable, order: At},
	{Op: NotEqual, Meaning: "Is none of the values, or is missing.", fits: anyField, add: addComparable, order: At, negated: true},
	{Op: TopicFilter, Meaning: "Matches an MQTT filter, such as factory/+/temp.", fits: event.OneOf(event.Topic), add: addTopicFilter},
	{Op: Covers, Meaning: "Is a subscription filter that matches the given topic.", fits: event.OneOf(event.Topic), add: addCovered},
	{Op: Overlaps, Meaning: "Is a topic or a subscription filter that has some topic in common with an MQTT filter.", fits: event.OneOf(event.Topic), add: addOverlapping},
	{Op: CIDR, Meaning: "Is an address in a network, such as 203.0.113.0/24 or 2001:db8::/32.", fits: event.OneOf(event.IP, event.Peername, event.Sockname), add: addNetwork},
	{Op: Prefix, Meaning: "Begins with one of the values.", fits: readsAsText, add: addText, after: anyText},
	{Op: Contains, Meaning: "Holds one of the values.", fits: readsAsText, add: addText, before: anyText, after: anyText},
	{Op: Matches, Meaning: "Matches an RE2 expression from start to end.", fits: readsAsText, add: addRegex},
	{Op: NotMatches, Meaning: "Matches none of the RE2 expressions, or is missing.", fits: readsAsText, add: addRegex, negated: true},
	{Op: SameAs, Meaning: "Has the same value as another field, such as clientid.", fits: isName},
	{Op: Less, Meaning: "Is below the value. An attribute is read as a version, such as 2.10, or as a date.", fits: ordered, add: addComparable, order: Below},
	{Op: AtMost, Meaning: "Is not above the value.", fits: ordered, add: addComparable, order: Below | At},
	{Op: Greater, Meaning: "Is above the value.", fits: ordered, add: addComparable, order: Above},
	{Op: AtLeast, Meaning: "Is not below the value.", fits: ordered, add: addComparable, order: Above | At},
}

func (o Op) definition() OpDefinition {
	return Ops[slices.IndexFunc(Ops, func(op OpDefinition) bool { return op.Op == o })]
}

// turned is the op that keeps the other rows. It is the opposite's own definition where there is one.
func (op OpDefinition) turned() OpDefinition {
	for _, pair := range [][2]Op{{Equal, NotEqual}, {Matches, NotMatches}} {
		if side := slices.Index(pair[:], op.Op); side >= 0 {
			return pair[1-side].definition()
		}
	}
	op.negated = true
	return op
}

// OpsFor lists the ops that fit a field.
func OpsFor(field event.Field) []OpDefinition {
	return slices.DeleteFunc(slices.Clone(Ops), func(op OpDefinition) bool { return !op.fits(field.Base()) })
}

func anyField(event.Field) bool { return true }

func readsAsText(field event.Field) bool { return field.Definition().Type != event.Instant }

func ordered(field event.Field) bool {
	kind := field.Definition().Type
	return kind == event.Number || kind == event.Instant || field.Pattern() == event.Attribute
}

const anyText = "(?s:.*)"

// addText spares a prefix LIKE: GreptimeDB skips files by a pattern's start without undoing its escapes, and so loses dev_1.
func addText(_ *Condition, value string, _ event.Kinds) (string, error) {
	return cmp.Or(regexp.QuoteMeta(value), "(?:)"), nil
}

func addRegex(_ *Condition, value string, _ event.Kinds) (string, error) {
	tree, err := syntax.Parse(value, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("%q is not an RE2 expression (%w): correct it, or use =, prefix or contains for plain text", value, err)
	}
	return "(?:" + tree.String() + ")", nil
}

func addTopicFilter(c *Condition, value string, events event.Kinds) (string, error) {
	if events&event.Subscriptions == 0 {
		value = withoutShare(value) // Only subscription rows keep the prefix.
	}
	if strings.ContainsAny(value, "+#") || value == "" {
		levels, err := levelsMatching(value)
		c.byLevel = append(c.byLevel, levels)
		return strings.Join(levels, ""), err
	}
	c.Texts = append(c.Texts, value)
	return "", nil
}

// OnTopics keeps the messages whose topic matches one of some MQTT filters.
func OnTopics(topicFilters ...string) (Condition, error) {
	room := patternRoom
	return TopicFilter.definition().condition(event.Topic, topicFilters, event.Messages, &room)
}

func addCovered(_ *Condition, value string, _ event.Kinds) (string, error) {
	if value == "" || strings.ContainsAny(value, "+#") {
		return "", fmt.Errorf("%q is not a topic: covers takes one without wildcards, such as factory/1/temp; for a filter use the op overlaps or topic", value)
	}
	return filtersOverlapping(value)
}

func addOverlapping(_ *Condition, value string, _ event.Kinds) (string, error) {
	return filtersOverlapping(withoutShare(value))
}

func addNetwork(c *Condition, value string, _ event.Kinds) (string, error) {
	c.OnAddress = true
	return addressesIn(value)
}
