package query

import (
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// AddCaveats says what any question's answer may have left out. passedOver is set if a table that records every topic
// was tried before this one.
func (r *Run) AddCaveats(ctx context.Context, passedOver bool) error {
	table, oldest := r.Reader.Table, r.Session.Now-r.Reader.TTL.Milliseconds()
	r.Notify(
		answer.Warn(answer.BeyondRetention, "Table %q has deleted its rows from before %s. Shorten the time range, or raise the table's TTL to keep more in future.",
			table.Name, answer.InUTC(oldest)).If(table.TTL > 0 && r.Span.From < oldest),
		answer.Warn(answer.ChosenTopics, "Table %q (%s layout) records chosen topics only, so messages on other topics are not seen. Check which topics the broker's rules select.",
			table.Name, table.Layout.Name).If(table.Layout.ChosenTopics && (!r.Result.Matched || passedOver)),
		answer.Inform(answer.Truncated, "Only the first %d characters of each payload are read.", r.Reader.PayloadLength).If(slices.Contains(r.Fields(), event.Payload)))
	for _, condition := range slices.Concat(r.Conditions, r.OnResult) {
		if condition.Op != filter.Equal {
			continue
		}
		if _, err := MessageIDs(condition); err != nil && condition.Field == event.MessageID {
			r.Notify(answer.Warn(answer.UnknownValue, "The filter on msg_id may match nothing: %v.", err))
		}
		known := r.Question.Values(condition.Field)
		if condition.Field == event.Class && !r.Question.Owns(event.Class) {
			known = event.ClassesOf(r.Reader.EmittedOn(event.Class))
		}
		if known != nil && len(condition.Texts) > 0 && !slices.ContainsFunc(known, condition.Keeps) {
			r.Notify(answer.Warn(answer.UnknownValue, "No row can have %s %q: choose one of %s.", condition.Field, condition.Texts[len(condition.Texts)-1], strings.Join(known, ", ")))
		}
	}
	return r.countUnreadable(ctx)
}

// MessageIDs gives a condition's values as message ids, in order and each once.
func MessageIDs(condition filter.Condition) (ids []string, err error) {
	ids = make([]string, len(condition.Texts))
	for i, text := range condition.Texts {
		if ids[i], err = event.ParseMessageID(text); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// countUnreadable looks for rows whose JSON details are broken, since they pass no filter and belong to no group.
func (r *Run) countUnreadable(ctx context.Context) error {
	reader := r.Reader.Of(r.Reader.Events | r.Question.Joins | r.DenominatorEvents())
	unreadable := reader.Unreadable(slices.Concat(r.fieldsRead(), r.Question.JoinsNeed, r.Question.AlsoReads))
	if unreadable == sqlgen.False {
		return nil
	}
	onColumns, _ := filter.Split(r.Conditions, func(field event.Field) bool { return reader.Unreadable([]event.Field{field}) == sqlgen.False })
	broken, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(reader, sqlgen.And(reader.Where(onColumns...), unreadable), sqlgen.True)}, r.Span)
	count := broken.All().Numerator
	r.Notify(answer.Warn(answer.Unreadable,
		"Table %q has rows in this range (%d) whose JSON details are broken or incomplete. They count as lacking those fields. Check the rules that write them.",
		reader.Name, count).If(count > 0))
	return err
}
