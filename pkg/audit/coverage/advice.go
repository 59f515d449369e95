package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// ConnackFault names the brokers on which no rule gets a connack.
const ConnackFault = "EMQX 6.0.3, 6.1.2, 6.1.3, 6.2.1 and 6.2.2 give a rule no connacks unless rule_engine.limit_selects_in_namespace is false. " +
	"EMQX Cloud runs 6.1.3, and 6.1.4 has the fix."

// HowToRecord has the advice for each optional event.
var HowToRecord = map[event.Kinds]string{
	event.Published: `To record publishes, the rule of a full-link table needs a topic filter such as "#" in its FROM.`,
	event.Connack:   "To record connacks, have a rule select $events/client/connack. " + ConnackFault,
	event.Ping:      "To record pings, use EMQX 6.1 or later and a full-link rule that selects $events/client/ping.",
}

var fieldAdvice = map[event.Field]string{
	event.DeviceTime: " Devices must put their own clock in the payload, and the publish rule of the traces layout must copy it to publish_at.",
}

// CheckScope is the advice where a scope keeps no row at all.
const CheckScope = "Check the scope's values: case and spaces count."

const (
	useFullLink  = "To record that, write the broker's events to a table with all the columns of the full-link layout."
	selectEvents = "It has never had such a row, so have the broker's rule select them, as Set-up in the data source's settings shows."
)

// MissingEvents says that a table lacks some events, and how to record them.
func MissingEvents(table mapper.Table, missing event.Kinds) string {
	var sentences []string
	if excluded := missing & table.Excluded; excluded != 0 {
		sentences = append(sentences, fmt.Sprintf("the data source's scope leaves out %s events of table %q. To read them, change its filter on event.", excluded, table.Name))
	}
	if hidden := missing & table.OutOfScope &^ table.Excluded; hidden != 0 {
		sentences = append(sentences, fmt.Sprintf("table %q cannot apply the data source's scope to %s events, which lack a field that the scope names. "+
			"Choose another table, or have the scope name a field that they have, such as clientid.", table.Name, hidden))
	}
	if missing &^= table.OutOfScope; missing != 0 || sentences == nil {
		sentences = append(sentences, fmt.Sprintf("table %q (%s layout) holds no %s events.", table.Name, table.Layout.Name, missing))
	}
	for kind := range missing.Each() {
		if advice := howToRecord(table, kind); !slices.Contains(sentences, advice) {
			sentences = append(sentences, advice)
		}
	}
	return strings.Join(sentences, " ")
}

func howToRecord(table mapper.Table, kind event.Kinds) string {
	switch columns := table.MissingEssentials(kind); {
	case table.Layout.IsMapped():
		return howToMapEvent(table, kind)
	case columns != nil:
		return "It lacks a column that they need: " + strings.Join(columns, ", ") + ". " + cmp.Or(HowToRecord[kind], useFullLink)
	case kind != event.Published && !table.Layout.Holds.Has(kind):
		return useFullLink
	}
	return cmp.Or(HowToRecord[kind], selectEvents)
}

// MissingField says that a table lacks a field on some events, and how to record it.
func MissingField(table mapper.Table, field event.Field, on event.Kinds) string {
	advice := cmp.Or(strings.TrimSpace(fieldAdvice[field]), useFullLink)
	if columns := table.MissingColumns(field); columns != nil && table.Layout.IsMapped() {
		advice = howToMapColumns(table, columns)
	} else if columns != nil {
		advice = fmt.Sprintf("It has no column %s. Add that to the table and to the action's write syntax; a table that the broker created gains it with the first event that has it.",
			strings.Join(columns, " or "))
	}
	return fmt.Sprintf("table %q (%s layout) has no %s on %s events. %s", table.Name, table.Layout.Name, field, on, advice)
}

// NeverWritten says that a column is always empty, and how to fill it.
func NeverWritten(table mapper.Table, field event.Field) string {
	text := fmt.Sprintf("%s is empty on every row of table %q. Add it to the broker's rule and to the action's write syntax.%s", field, table.Name, fieldAdvice[field])
	if sources := table.Sources(field); table.Layout.IsMapped() {
		text += fmt.Sprintf(" It is read from the column %q: if another holds it, name that %s.", sources[0].Column, mapping.Place)
	}
	if table.IsScoped() {
		text += " Only the rows in this data source's scope were searched."
	}
	return text
}

// NoRows says that a table has no row at some time, and where to look for the cause.
func NoRows(table mapper.Table, when string) answer.Notice {
	if table.IsScoped() {
		return answer.Warn(answer.Scoped, "Table %q has no row %s that this data source's scope keeps. Check Scope in its settings.", table.Name, when)
	}
	return answer.Warn(answer.NoRows, "Table %q has no row %s. Check the broker's rule, action and connector.", table.Name, when)
}

// HowToAppend keeps the table's rows.
func HowToAppend(table mapper.Table) string {
	return fmt.Sprintf("Run ALTER TABLE %s SET 'append_mode'='true', which keeps its rows. "+
		"GreptimeDB before 1.0 refuses that: there, have Set-up create a table under a new name.", sqlgen.Identifier(table.Name))
}

// HowToNameEvents is the fix for rows that name no event. The EMQX Tables connector stores NULL, with no error, for a
// tag that it is given as a field, and for a field that it is given as a tag.
func HowToNameEvents(table mapper.Table) string {
	column, role := table.EventRole()
	asTag, asField := fmt.Sprintf(`"%s,%s=" (a comma after the table's name)`, table.Name, column), fmt.Sprintf(`"%s %s=" (a space after the table's name)`, table.Name, column)
	start := cmp.Or(map[db.Role]string{db.Tag: asTag, db.Field: asField}[role], asTag+" if that column is in its primary key, and otherwise "+asField)
	return fmt.Sprintf("The action's write syntax does not fit the table: have it start with %s.", start)
}
