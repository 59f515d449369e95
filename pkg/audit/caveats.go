package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// addCaveats says what any question's answer may have left out.
func (r *run) addCaveats(ctx context.Context, passedOver bool) error {
	table := r.reader.Table
	if oldest := r.now - table.TTL.Milliseconds(); table.TTL > 0 && r.span.From < oldest {
		r.notify(warn(BeyondRetention, "Table %q has deleted its rows from before %s. Shorten the time range, or raise the table's TTL to keep more in future.",
			table.Name, inUTC(oldest)))
	}
	if table.Layout.ChosenTopics && (!r.matched || passedOver) {
		r.notify(warn(ChosenTopics, "Table %q (%s layout) records chosen topics only, so messages on other topics are not seen. Check which topics the broker's rules select.",
			table.Name, table.Layout.Name))
	}
	if slices.Contains(r.fields(), event.Payload) {
		r.notify(inform(Truncated, "Only the first %d characters of each payload are read.", r.reader.PayloadLength))
	}
	for _, condition := range slices.Concat(r.conditions, r.onResult) {
		if condition.Field == event.MessageID && condition.Op == filter.Equal {
			if _, err := messageIDs(condition); err != nil {
				r.notify(warn(UnknownValue, "The filter on msg_id may match nothing: %v.", err))
			}
		}
		known := r.possibleValues(condition.Field)
		if known != nil && condition.Op == filter.Equal && !slices.ContainsFunc(known, condition.Keeps) {
			r.notify(warn(UnknownValue, "No row can have %s %q: choose one of %s.", condition.Field, condition.Texts[len(condition.Texts)-1], strings.Join(known, ", ")))
		}
	}
	return r.countUnreadable(ctx)
}

// possibleValues is nil unless the field has a closed set of values.
func (r *run) possibleValues(field event.Field) []string {
	if field == event.Class && !r.question.owns(field) {
		return event.ClassesOf(r.reader.Has(field))
	}
	return r.question.Values(field)
}

// countUnreadable looks for rows whose JSON details are broken, since they pass no filter and belong to no group.
func (r *run) countUnreadable(ctx context.Context) error {
	reader := r.reader.Of(r.reader.Events | r.question.joins | r.denominatorEvents())
	unreadable := reader.Unreadable(slices.Concat(r.fieldsRead(), r.question.joinsNeed, r.question.alsoReads))
	if unreadable == sqlgen.False {
		return nil
	}
	onColumns, _ := partition(r.conditions, func(c filter.Condition) bool {
		return reader.Unreadable([]event.Field{c.Field}) == sqlgen.False
	})
	broken, err := r.totals().merge(ctx, rollup{population: selection(reader, sqlgen.And(reader.Where(onColumns...), unreadable), sqlgen.True)}, true)
	if err != nil {
		return err
	}
	count := broken.all().counted
	r.notify(noticeIf(count, warn(Unreadable,
		"Table %q has rows in this range (%d) whose JSON details are broken or incomplete. They count as lacking those fields. Check the rules that write them.",
		reader.Name, count))...)
	return nil
}

// totals is a run on the same table and range, for numbers that this run needs besides its own.
func (r *run) totals() *run {
	other := &run{plan: r.plan, attempt: r.attempt}
	other.view, other.buckets = Totals, slice.Buckets{}
	return other
}
