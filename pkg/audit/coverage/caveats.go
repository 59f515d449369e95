package coverage

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// AddCaveats says what any question's answer may have left out. passedOver is set if a table that records every topic
// was tried before this one.
func AddCaveats(ctx context.Context, r *query.Run, passedOver bool) error {
	if AddStandingCaveats(r); r.Question.AnyTable {
		return checkChosenTopics(ctx, r, passedOver)
	}
	if err := countUnreadable(ctx, r); err != nil {
		return err
	}
	if err := checkProperties(ctx, r); err != nil {
		return err
	}
	checkTopics := func(ctx context.Context, r *query.Run) error { return checkChosenTopics(ctx, r, passedOver) }
	return explainZeros(ctx, r, checkTopics, checkReach, CheckSubjects, checkValues, checkEventNames)
}

// AddStandingCaveats adds those that follow from the table and the settings, whatever the rows are.
func AddStandingCaveats(r *query.Run) {
	table, retention := r.Reader.Table, r.Reader.Retention(ProbeOf(r).Events)
	oldest := r.Session.Now - retention.Milliseconds()
	isCut := retention > 0 && r.Span.From < oldest
	if r.Notify(r.Ignored...); isCut && !r.Question.AnyTable {
		r.Result.KeptSince = oldest
	}
	r.Notify(
		answer.Warn(answer.BeyondRetention, "Table %q has deleted its rows from before %s. Shorten the time range, or raise the table's TTL to keep more in future.",
			table.Name, answer.InUTC(oldest)).MisleadsIf(!r.Question.AnyTable).If(isCut),
		answer.Warn(answer.Overwrites, "Table %q is not in append mode, so rows with the same key and millisecond overwrite each other and counts come out low. %s",
			table.Name, HowToAppend(table)).MisleadsIf(!r.Question.AnyTable).If(table.Overwrites),
		answer.Inform(answer.Truncated, "Only the first %d characters of each payload are read.", r.Reader.PayloadLength).If(slices.Contains(r.Fields(), event.Payload)))
	if r.Question.AnyTable {
		return
	}
	// The scope's own clients have all their deliveries. Those of their messages to others are what may be hidden.
	readsPublisher := slices.ContainsFunc(r.Fields(), func(field event.Field) bool {
		return field.Owner() == event.Publisher || event.OneOf(event.Publisher, event.PublisherUsername, event.MessageID)(field)
	})
	r.Notify(answer.Warn(answer.Scoped, "This data source's Scope reads one end of a message, so it may hide what happened at the other: deliveries, acks and losses. "+
		"A scope on user or client keeps both ends, where the table records both.").MisleadsIf(readsPublisher || r.AskedEvents() == event.Published).
		If(table.CutsMessages && (r.AskedEvents()|r.Question.Joins)&event.AboutSubscriber != 0))
}

// ExplainUnrecorded looks for the causes that are not the rule's choice of events: their names, and the scope.
func ExplainUnrecorded(ctx context.Context, r *query.Run) error {
	if r.Reader.IsScoped() {
		return explainZeros(ctx, r, checkReach)
	}
	return explainZeros(ctx, r, checkEventNames)
}

// explainZeros looks for other causes of a zero than that nothing happened. That may read more than the answer did, so
// it gets half of the time that is left. Whatever goes wrong with it, the answer stands.
func explainZeros(ctx context.Context, r *query.Run, checks ...func(context.Context, *query.Run) error) error {
	limited, cancel := fetch.WithShareOfTime(ctx, 0.5)
	defer cancel()
	for _, check := range checks {
		switch err := check(limited, r); {
		case err == nil:
		case ctx.Err() != nil:
			return err
		case limited.Err() != nil:
			r.Notify(answer.Inform(answer.PartlySearched, "There was no time to check the table's first row, its event names and the filters' values. Shorten the time range to have them checked."))
			return nil
		default:
			r.Notify(answer.Inform(answer.PartlySearched, "The answer is whole, but not all of the table's first row, its event names and the filters' values could be checked. %s", answer.Sentence(err)))
		}
	}
	return nil
}

// checkReach says so if the answer has zeros for a time before the table's first row.
func checkReach(ctx context.Context, r *query.Run) error {
	// needed is the time before which the table must have a row for no number to stand for unrecorded time.
	needed := r.Span.To
	switch {
	case r.View == answer.Series && len(r.Result.Times) > 1:
		needed = r.Result.Times[1].UnixMilli()
	case r.Measure.Per == rollup.PerSecond:
		needed = r.Span.From + max(r.Span.Length()/10, 1)
	case r.IsOtherMonth: // No graph beside it shows where its rows begin.
		needed = r.Span.From + timegrid.Day
	case !r.Result.IsBlank():
		return nil
	}
	if early, err := ProbeOf(r).HasRowBefore(ctx, needed); early || err != nil {
		return err
	}
	first, err := r.Session.FirstRow(ctx, ProbeOf(r).reach())
	r.Result.BeforeFirstRow = err == nil && first >= r.Span.To && r.Result.IsBlank()
	if err == nil && r.IsOtherMonth && r.Span.Holds(first) {
		r.Result.KeptSince = max(r.Result.KeptSince, first)
	}
	switch {
	case fetch.IsOutOfMemory(err):
		r.Notify(NoRows(r.Reader.Table, "before "+answer.InUTC(needed)))
	case err != nil:
		return err
	case first == timegrid.AllTime.To:
		r.Notify(NoRows(r.Reader.Table, "at all"))
	default:
		r.Notify(answer.Notice{Code: answer.NoRows, Warning: first >= r.Span.To, Text: fmt.Sprintf(
			"The first row that table %q shows is from %s. The time before it is not recorded, and counts as empty.", r.Reader.Name, answer.InUTC(first))})
	}
	return nil
}

// checkEventNames explains a blank answer by the events that the table calls something else.
func checkEventNames(ctx context.Context, r *query.Run) error {
	// A comparison can give 0 from rows that were understood, and a list of values reads events of any name.
	if !r.Result.IsBlank() || r.Baseline != "" && r.Result.Matched || r.Field != "" && !r.View.Aggregates() {
		return nil
	}
	names, err := UnknownEvents(ctx, r)
	hasOwn := true
	if names != nil && err == nil && !r.Reader.Events.Has(event.Unknown) {
		hasOwn, err = ProbeOf(r).HasRow(ctx, r.Reader.Is(r.Reader.Events))
	}
	r.Notify(answer.Warn(answer.UnknownEvents, "Table %q has events in this range whose names are not known: %s. Only the events question counts them. "+
		"Have the broker's rule write EMQX's own names, such as client.disconnected, or give those for them %s.", r.Reader.Name, answer.Listed(names), mapping.Place).MisleadsIf(!hasOwn).If(names != nil))
	return err
}

// UnknownEvents gives, in quotes, the range's event names that are not known. It warns of rows that name no event.
func UnknownEvents(ctx context.Context, r *query.Run) (names []string, _ error) {
	spec := rollup.Spec{Population: rollup.Selection(r.Reader.Of(event.Unknown), sqlgen.True, sqlgen.True), GroupBy: []event.Field{event.Event}}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	for group := range groups.Each() {
		if group.Labels[0] != answer.NoValue {
			names = append(names, strconv.Quote(group.Labels[0]))
			continue
		}
		r.Notify(answer.Warn(answer.UnknownEvents, "Table %q has %s in this range whose event is NULL, which only the events question counts. %s",
			r.Reader.Name, answer.Plural(group.Total.Numerator, "row"), HowToNameEvents(r.Reader.Table)).MisleadsIf(!r.Question.AnyTable))
	}
	slices.Sort(names)
	return names, err
}

// countUnreadable looks for rows whose JSON details are broken, since they pass no filter and belong to no group.
func countUnreadable(ctx context.Context, r *query.Run) error {
	reader := r.Reader.Of(r.Reader.Events | r.Question.Joins | r.DenominatorEvents())
	unreadable := reader.Unreadable(slices.Concat(r.FieldsRead(), r.Question.JoinsNeed, r.Question.AlsoReads))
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
