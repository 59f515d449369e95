package filter

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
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
	CIDR        Op = "cidr"
)

// OpDefinition describes an op.
type OpDefinition struct {
	Op      Op
	Meaning string
	fits    func(event.Field) bool
}

// Ops defines every op.
var Ops = []OpDefinition{
	{Equal, "Is exactly one of the values.", anyField},
	{NotEqual, "Is none of the values, or is missing.", anyField},
	{TopicFilter, "Matches an MQTT filter, such as factory/+/temp.", oneOf(event.Topic)},
	{Covers, "Is a subscription filter that matches the given topic.", oneOf(event.Topic)},
	{CIDR, "Is an address in a network, such as 203.0.113.0/24 or 2001:db8::/32.", oneOf(event.IP, event.Peername, event.Sockname)},
	{Prefix, "Begins with one of the values.", readsAsText},
	{Contains, "Holds one of the values.", readsAsText},
	{Matches, "Matches an RE2 expression from start to end.", readsAsText},
	{NotMatches, "Matches none of the RE2 expressions, or is missing.", readsAsText},
	{Less, "Is below the value.", ordered},
	{AtMost, "Is not above the value.", ordered},
	{Greater, "Is above the value.", ordered},
	{AtLeast, "Is not below the value.", ordered},
}

// OpsFor lists the ops that fit a field.
func OpsFor(field event.Field) []Op {
	var ops []Op
	for _, definition := range Ops {
		if definition.fits(field) {
			ops = append(ops, definition.Op)
		}
	}
	return ops
}

func anyField(event.Field) bool { return true }

func oneOf(fields ...event.Field) func(event.Field) bool {
	return func(field event.Field) bool { return slices.Contains(fields, field) }
}

func readsAsText(field event.Field) bool { return field.Definition().Type != event.Instant }

func ordered(field event.Field) bool {
	kind := field.Definition().Type
	return kind == event.Number || kind == event.Instant
}

// FieldsOf lists the field of each condition.
func FieldsOf(conditions []Condition) []event.Field {
	fields := make([]event.Field, len(conditions))
	for i, condition := range conditions {
		fields[i] = condition.Field
	}
	return fields
}
