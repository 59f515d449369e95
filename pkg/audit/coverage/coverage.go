package coverage

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Coverage is how much of a query one table records. It keeps "not recorded" from being shown as zero.
type Coverage struct {
	*query.Run
	// Unrecorded is set if the table cannot answer, and OutOfScope if that is because it cannot apply the data source's
	// scope. The first notice then says why.
	Unrecorded, OutOfScope bool
	Notices                []answer.Notice
	// held are the events asked about that the table records.
	held event.Kinds
}

// Complete reports whether the table records all that the query needs.
func (c Coverage) Complete() bool {
	return !slices.ContainsFunc(c.Notices, func(n answer.Notice) bool { return n.Warning })
}

const notRecorded = "Not recorded: "

func (c Coverage) unrecordedBecause(text string) Coverage {
	c.Unrecorded, c.Notices = true, []answer.Notice{answer.Warn(answer.NotRecorded, notRecorded+"%s", text)}
	return c
}

func (c *Coverage) partly(when bool, format string, args ...any) {
	c.Notices = append(c.Notices, answer.Warn(answer.PartlyRecorded, format, args...).If(when))
}

// Of finds what the run's table records of its query or, if it has none of the events, of the stand-in. The run that
// it gives has the ad hoc filters that the table can apply.
func Of(ctx context.Context, r query.Run) (Coverage, error) {
	own, err := direct(ctx, r)
	original := r.Question
	if err != nil || original.StandIn == nil || own.held != 0 {
		return own, err
	}
	r.Query = r.StandingIn()
	substitute, err := direct(ctx, r)
	if err != nil || substitute.Unrecorded {
		return own, err
	}
	substitute.Notices = append(substitute.Notices, answer.Warn(answer.Substituted, "Table %q %s %s", r.Reader.Name, original.StandIn.Notice, HowToRecord[original.Events]))
	return substitute, nil
}

// applyAdHoc gives a notice for each filter that another table might apply.
func applyAdHoc(r *query.Run) (unapplied []answer.Notice) {
	const notApplied = "The ad hoc filter on %s is not applied: "
	r.Ignored = slices.Clone(r.Ignored)
	isLacking := func(field event.Field) bool {
		return r.Reader.AvailableOn(field) == 0 && (!r.Question.Owns(field.Owner()) || r.Reader.StoredOn(field) == 0)
	}
	for _, condition := range r.AdHoc {
		fields := condition.Fields()
		switch field := fields[max(slices.IndexFunc(fields, isLacking), 0)]; {
		case !isLacking(field):
			r.AddConditions(condition)
		case r.Reader.EmittedOn(field) == 0:
			r.Ignored = append(r.Ignored, answer.Warn(answer.FilterIgnored, notApplied+"EMQX gives no such field to this question's events.", field))
		default:
			unapplied = append(unapplied, answer.Warn(answer.FilterIgnored, notApplied+"table %q does not keep it for this question's events.", field, r.Reader.Name))
		}
	}
	r.AdHoc = nil
	return unapplied
}

func direct(ctx context.Context, r query.Run) (c Coverage, err error) {
	shown := r.Show
	r.Reader.Events, r.Show = r.Question.Events, nil
	c = Coverage{Run: &r, Notices: applyAdHoc(&r)}
	if named, _ := r.NamedEvents(); r.Reader.Events.Has(event.Unknown) {
		r.Reader.Events |= named // A question about any event takes in pings when they are named.
	}
	if c, err = c.withEvents(ctx); err != nil || c.Unrecorded {
		return c, err
	}
	for _, property := range r.Properties() {
		if missing, err := c.lacksProperty(ctx, property); err != nil || missing != "" {
			return c.unrecordedBecause(missing), err
		}
	}
	for _, field := range r.FieldsRead() {
		written, err := ProbeOf(&r).IsWritten(ctx, field)
		if c = c.withField(field, written); err != nil || c.Unrecorded {
			return c, err
		}
	}
	if missing, err := c.lacksRoutine(ctx); err != nil || missing != "" {
		return c.unrecordedBecause(missing), err
	}
	if r.Question.Lacks != nil {
		if missing, err := r.Question.Lacks(ctx, &r, c.held); err != nil || missing != "" {
			return c.unrecordedBecause(missing), err
		}
	}
	if c, err = c.withShown(ctx, shown); err != nil {
		return c, err
	}
	return c.withTopics(ctx)
}

// withEvents adds what the table lacks of the events that the query reads.
func (c Coverage) withEvents(ctx context.Context) (_ Coverage, err error) {
	table, asked, joined := c.Reader.Table, c.AskedEvents(), c.Reader.Of(c.Question.Joins)
	if c.Question.AnyTable && table.Holds() != 0 {
		asked = table.Holds() &^ table.Layout.Optional
	}
	c.held = asked & table.Holds()
	hidden := (asked | joined.Events) & table.OutOfScope
	if table.Holds() == 0 {
		hidden = table.OutOfScope
	}
	if hidden != 0 && (c.held == 0 || hidden&joined.Events != 0) {
		if table.Excluded.Has(hidden) {
			return c.unrecordedBecause(MissingEvents(table, hidden)), nil
		}
		c.Unrecorded, c.OutOfScope, c.Notices = true, true, []answer.Notice{answer.Warn(answer.NotRecorded, "%s", MissingEvents(table, hidden))}
		return c, nil
	}
	if c.Question.AnyTable {
		return c, nil
	}
	needed, decisive := joined.Events, c.decisiveEvents()
	if c.Measure.Per == rollup.PerWhole {
		needed |= c.Question.AlsoInWhole
	}
	recorded, err := ProbeOf(c.Run).Recorded(ctx, asked|needed, decisive|needed)
	if err == nil && recorded&asked == 0 && !decisive.Has(asked) {
		recorded, err = ProbeOf(c.Run).Recorded(ctx, asked|needed, event.All)
	}
	if c.held = recorded & asked; err != nil || c.held == 0 {
		return c.unrecordedBecause(MissingEvents(table, asked)), err
	}
	if asked.Has(event.Delivered) && !c.held.Has(event.Delivered) {
		needed &^= event.Acked // An ack says something only of a delivery.
	}
	if !recorded.Has(needed) {
		return c.unrecordedBecause(MissingEvents(table, needed&^recorded)), nil
	}
	for _, field := range c.Question.JoinsNeed {
		if lacking := joined.Lacks(field); lacking != 0 {
			return c.unrecordedBecause(MissingField(table, field, lacking)), nil
		}
	}
	for _, field := range c.Question.Prefers {
		lacking := c.Reader.Of(c.held | joined.Events).Lacks(field)
		c.partly(lacking != 0, "Partly recorded: %s", MissingField(table, field, lacking))
	}
	hidden = c.DenominatorEvents() & table.OutOfScope &^ (asked | event.Incidental)
	c.partly(hidden != 0, "Left out of the denominator: %s", MissingEvents(table, hidden))
	leftOut := asked &^ c.held
	if asked == event.Logins && c.held == event.Connack {
		leftOut = 0 // Every attempt has a connack.
	}
	c.Notices = append(c.Notices, answer.Warn(answer.PartlyRecorded, "Left out: %s", MissingEvents(table, leftOut)).MisleadsIf(leftOut&decisive != 0).If(leftOut != 0))
	return c, nil
}

// decisiveEvents are those without which the query's number is wrong. A question about many kinds of event counts those
// that there are, and authentication rows stand in for connacks.
func (c Coverage) decisiveEvents() event.Kinds {
	named, _ := c.NamedEvents()
	if c.Question.Events&event.Logins != 0 {
		return named
	}
	return c.AskedEvents()
}

// lacksRoutine says why a table cannot give a whole, or is blank. Its rule may select only the bad news.
func (c Coverage) lacksRoutine(ctx context.Context) (string, error) {
	probe, table := ProbeOf(c.Run), c.Reader.Table
	if c.Measure.Per == rollup.PerActiveClient {
		active := event.Connected | event.Published | event.Delivered
		if recorded, err := probe.Recorded(ctx, active, 0); recorded == 0 && table.Holds()&active != 0 {
			return MissingEvents(table, active&table.Holds()), err
		}
	}
	routine, what := filter.Is(event.Result, event.Allow), "allowed check"
	countsRoutine := slices.ContainsFunc(c.Question.Only, func(only filter.Condition) bool { return only.Field == event.Result && only.Keeps(event.Allow) })
	switch {
	case c.Measure.Per != rollup.PerWhole && !countsRoutine:
		return "", nil
	case event.Logins.Has(c.held):
		routine, what = filter.Is(event.Reason, event.AcceptedCodes()...), "accepted login"
	case c.held != event.Authorized:
		return "", nil
	}
	probe.Table = table.Unscoped()
	rows := mapper.Reader{Table: probe.Table, Events: c.held}
	found, err := probe.HasRow(ctx, sqlgen.And(rows.Is(c.held), rows.Where(routine)))
	if found || err != nil {
		return "", err
	}
	if found, err = probe.HasRow(ctx, rows.Is(c.held)); !found {
		return "", err
	}
	return fmt.Sprintf("table %q has never had an %s, so its rule selects only those that were refused. Take that condition out of the rule's WHERE.", table.Name, what), nil
}

// withField adds what the table lacks of a field that the query reads.
func (c Coverage) withField(field event.Field, written bool) Coverage {
	table, emitted := c.Reader.Table, c.Reader.EmittedOn(field)&c.held
	switch {
	case c.held == event.Unknown && table.StoredOn(field) != 0:
		return c // Nothing is known of an unknown event's fields.
	case c.Question.Owns(field.Owner()):
		return c // The question itself finds the client whose property it is.
	case emitted == 0:
		return c.unrecordedBecause(fmt.Sprintf("table %q has no %s on %s events, because EMQX gives them none. Remove %s from the query, or ask about other events.",
			table.Name, field, c.held, field))
	case !written:
		return c.unrecordedBecause(NeverWritten(table, field))
	case c.Reader.AvailableOn(field)&c.held == 0:
		return c.unrecordedBecause(MissingField(table, field, emitted))
	}
	lacking := c.Reader.Lacks(field) & c.held
	// Where there are connacks, no authentication row counts.
	isCounted := c.Question.Events != event.Logins || lacking != event.Authenticated
	c.Notices = append(c.Notices, answer.Warn(answer.PartlyRecorded, "Partly recorded: %s", MissingField(table, field, lacking)).MisleadsIf(isCounted).If(lacking != 0))
	lacking = c.Reader.Of(c.DenominatorEvents() & table.Holds() &^ (c.held | event.Incidental)).Lacks(field)
	c.partly(lacking != 0 && !c.NumeratorOnly(field), "The denominator is partly recorded: %s", MissingField(table, field, lacking))
	c.Notices = append(c.Notices, answer.Inform(answer.PartlyRecorded, "EMQX gives no %s to %s events, so they count as lacking it.", field, c.held&^emitted).
		If(emitted != c.held && c.Field == "" && slices.Contains(c.Fields(), field)).SaidIf(c.held&^emitted&^event.Alarms != 0))
	return c
}
