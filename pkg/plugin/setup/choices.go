package setup

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The kinds of broker.
const (
	Cloud      = "cloud"
	SelfHosted = "selfHosted"
)

const (
	everyTopic           = "#"
	defaultRetentionDays = 7
	mostRetentionDays    = 36_500
	defaultPayloadBytes  = 256
	mostPayloadBytes     = 1 << 20
)

// Choices are what the user decides.
type Choices struct {
	Broker          string
	Database, Table string
	Topics          []string
	// RetentionDays is 0 if none was chosen, and PayloadBytes if no payloads are kept.
	RetentionDays, PayloadBytes int
}

// ParseChoices reads broker, database, table, topics, retentionDays, keepPayloads and payloadBytes. Its errors are marked
// with those names.
func ParseChoices(typed url.Values) (c Choices, err error) {
	var brokerErr, tableErr, topicsErr, retentionErr, payloadErr error
	c.Broker, brokerErr = lenient.ChooseName("broker", lenient.Text(typed.Get("broker")), Cloud, SelfHosted)
	c.Database = cmp.Or(strings.TrimSpace(typed.Get("database")), brokerSetting("dbname"))
	c.Table, tableErr = parseTable(typed.Get("table"))
	c.Topics, topicsErr = parseTopics(typed.Get("topics"))
	c.RetentionDays, retentionErr = parseRetention(typed.Get("retentionDays"))
	c.PayloadBytes, payloadErr = parsePayloadBytes(lenient.Text(typed.Get("keepPayloads")), lenient.Text(typed.Get("payloadBytes")))
	return c, errors.Join(lenient.At("broker", brokerErr), lenient.At("table", tableErr), lenient.At("topics", topicsErr),
		lenient.At("retentionDays", retentionErr), lenient.At("payloadBytes", payloadErr))
}

// tableName needs no quotes, which the EMQX Tables connector does not write when it asks for a table's columns.
var tableName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// parseTable gives the name that SQL without quotes would. The plugin finds a table whatever its case.
func parseTable(typed string) (string, error) {
	name := cmp.Or(strings.ToLower(strings.Trim(typed, " \"`")), shippedTable)
	if !tableName.MatchString(name) {
		return "", fmt.Errorf("the broker cannot write to a table named %q: give Default table a name of letters, digits and _, such as %s, or clear it", typed, shippedTable)
	}
	return name, nil
}

// inDays is a bare number, which counts days here and not seconds, or one with that word.
var inDays = regexp.MustCompile(`(?i)^(\d+)\s*(?:d|days?)?$`)

// parseRetention rounds up, since a year or a month is no whole number of days.
func parseRetention(typed string) (int, error) {
	length := inDays.ReplaceAllString(strings.TrimSpace(typed), "${1}d")
	if length == "" {
		return 0, nil
	}
	seconds, err := lenient.ParseSeconds(length)
	if days := seconds / (24 * time.Hour).Seconds(); err == nil && days >= 1 && days <= mostRetentionDays {
		return int(math.Ceil(days)), nil
	}
	return 0, fmt.Errorf("the retention is %q: give a number of days from 1 to %d, or a length such as 2w, or leave it blank for %d", typed, mostRetentionDays, defaultRetentionDays)
}

func parsePayloadBytes(keep, size lenient.Text) (int, error) {
	if isKept, err := keep.Bool("keepPayloads"); err != nil {
		return 0, err
	} else if !isKept {
		return size.Int("Payload bytes", 0, mostPayloadBytes)
	}
	if count, err := size.Int("", defaultPayloadBytes, mostPayloadBytes); err == nil && count > 0 {
		return count, nil
	}
	return 0, fmt.Errorf("the payload size is %q: give a number of bytes from 1 to %d, or turn Keep payloads off", size, mostPayloadBytes)
}

// listedTopic is the text up to a comma or the end of a line, unless that lies between double quotes.
var listedTopic = regexp.MustCompile(`(?:"[^"\n]*"|[^,\n])+`)

func parseTopics(typed string) (topics []string, _ error) {
	for _, listed := range listedTopic.FindAllString(typed, -1) {
		// They may have been copied from another rule's FROM.
		listed = strings.TrimSpace(listed)
		topic := strings.Trim(listed, `"`)
		isQuoted := listed == `"`+topic+`"`
		switch err := filter.CheckTopicFilter(topic); {
		case topic == "" || slices.Contains(topics, topic):
		case !isQuoted && strings.ContainsAny(topic, " \t;"):
			return nil, fmt.Errorf("%q could be one topic or several: put commas between topics, or double quotes around one that has a space or a semicolon", topic)
		case !isQuoted && strings.Contains(topic, "*"):
			return nil, fmt.Errorf("%q has a *, which is no wildcard in MQTT: use + for one level or # for all that follow, as in factory/#. Put double quotes around a topic that really has a *", topic)
		case err != nil:
			return nil, err
		case strings.ContainsAny(topic, `"'\`) || strings.ContainsFunc(topic, unicode.IsControl):
			return nil, fmt.Errorf("the topic %q has a quote, a backslash or a control character, which a rule cannot hold: put + in place of that level", topic)
		case filter.IsShared(topic) || strings.HasPrefix(topic, "$events/") || strings.HasPrefix(topic, "$SYS/"):
			return nil, fmt.Errorf("clients do not publish to %q: give their own topics, such as factory/#", topic)
		default:
			topics = append(topics, topic)
		}
	}
	if topics == nil {
		return []string{everyTopic}, nil
	}
	return topics, nil
}
