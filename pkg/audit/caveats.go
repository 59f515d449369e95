package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// addCaveats says what any question's answer may have left out.
func (r *run) addCaveats(ctx context.Context, passedOver bool) error {
	table := r.reader.Table
	if oldest := r.now - table.TTL.Milliseconds(); table.TTL > 0 && r.span.From < oldest {
		r.notify(warn(BeyondRetention, "Table %q has deleted its rows from before %s. Shorten the time range, or raise the table's TTL to keep more in future.",
			table.Name, time.UnixMilli(oldest).UTC().Format(time.RFC3339)))
	}
	if table.Layout.ChosenTopics && (!r.matched || passedOver) {
		r.notify(warn(ChosenTopics, "Table %q (%s layout) records chosen topics only, so messages on other topics are not seen. Check which topics the broker's rules select.",
			table.Name, table.Layout.Name))
	}
	if slices.Contains(r.fields(), event.Payload) {
		r.notify(inform(Truncated, "Only the first %d characters of each payload are read.", r.reader.PayloadLength))
	}
	for _, condition := range r.conditions {
		known := r.possibleValues(condition.Field)
		if known != nil && condition.Op == filter.Equal && !slices.ContainsFunc(known, condition.Keeps) {
			r.notify(warn(UnknownValue, "No row can have %s %q: choose one of %s.", condition.Field, condition.Texts[len(condition.Texts)-1], strings.Join(known, ", ")))
		}
	}
	return r.countUnreadable(ctx)
}

// possibleValues is nil unless the field has a closed set of values.
func (r *run) possibleValues(field event.Field) []string {
	if field == event.Class {
		return event.ClassesOf(r.reader.Has(field))
	}
	return field.Definition().Values
}

// countUnreadable looks for rows whose JSON details are broken, since they pass no filter and belong to no group.
func (r *run) countUnreadable(ctx context.Context) error {
	reader := r.reader.Of(r.reader.Events | r.question.joins | r.denominatorEvents())
	unreadable := reader.Unreadable(r.fieldsRead())
	if unreadable == sqlgen.False {
		return nil
	}
	onColumns, _ := partition(r.conditions, func(c filter.Condition) bool {
		return reader.Unreadable([]event.Field{c.Field}) == sqlgen.False
	})
	statement := sqlgen.Format("SELECT %s AS unreadable\nFROM %s\nWHERE %s\nLIMIT 1", sqlgen.CountIf(unreadable), reader.Identifier(),
		sqlgen.And(reader.During(r.span), reader.Is(reader.Events), reader.Where(onColumns...)))
	return r.send(ctx, statement, func(row tables.Row) {
		if count := row.Int(0); count > 0 {
			r.notify(warn(Unreadable, "Table %q has rows in this range (%d) whose JSON details are broken or incomplete. They count as lacking those fields. Check the rules that write them.",
				reader.Name, count))
		}
	})
}
