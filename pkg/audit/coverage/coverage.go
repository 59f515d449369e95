package coverage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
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

func (c Coverage) unrecordedBecause(text string) Coverage {
	if c.Reader.IsScoped() {
		text += " Only the rows in this data source's scope were searched."
	}
	c.Unrecorded, c.Notices = true, []answer.Notice{answer.Warn(answer.NotRecorded, "Not recorded: %s", text)}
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
	for _, condition := range r.AdHoc {
		switch field := condition.Field; {
		case r.Reader.AvailableOn(field) != 0:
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
	r.Reader.Events = r.Question.Events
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
	if r.Question.Lacks != nil {
		if missing, err := r.Question.Lacks(ctx, &r, c.held); err != nil || missing != "" {
			return c.unrecordedBecause(missing), err
		}
	}
	return c, nil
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
		c.Unrecorded, c.OutOfScope, c.Notices = true, true, []answer.Notice{answer.Warn(answer.NotRecorded, "%s", MissingEvents(table, hidden))}
		return c, nil
	}
	if !c.Question.AnyTable {
		c.held, err = c.written(ctx, c.held)
	}
	if err != nil || c.held == 0 {
		return c.unrecordedBecause(MissingEvents(table, asked)), err
	}
	for kind := range joined.Events.Each() {
		if held, err := c.written(ctx, kind&table.Holds()); err != nil || held == 0 {
			return c.unrecordedBecause(MissingEvents(table, cmp.Or(joined.Events&^table.Holds(), kind))), err
		}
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
	c.partly(c.held != asked, "Left out: %s", MissingEvents(table, asked&^c.held))
	return c, nil
}

// written leaves out the optional events of which the table has no row.
func (c Coverage) written(ctx context.Context, kinds event.Kinds) (event.Kinds, error) {
	optional := kinds & c.Reader.Optional()
	// Beside an event that is always held, a missing one costs a notice and no number.
	isWritten := ProbeOf(c.Run).SeemsToHave
	if optional == kinds {
		isWritten = func(ctx context.Context, kind event.Kinds) (bool, error) {
			return ProbeOf(c.Run).HasRow(ctx, c.Reader.Is(kind))
		}
	}
	for kind := range optional.Each() {
		if present, err := isWritten(ctx, kind); err != nil {
			return 0, err
		} else if !present {
			kinds &^= kind
		}
	}
	return kinds, nil
}

// withField adds what the table lacks of a field that the query reads.
func (c Coverage) withField(field event.Field, written bool) Coverage {
	table, emitted := c.Reader.Table, c.Reader.EmittedOn(field)&c.held
	switch {
	case c.held == event.Unknown && table.StoredOn(field) != 0:
		return c // Nothing is known of an unknown event's fields.
	case emitted == 0:
		return c.unrecordedBecause(fmt.Sprintf("table %q has no %s on %s events, because EMQX gives them none. Remove %s from the query, or ask about other events.",
			table.Name, field, c.held, field))
	case !written:
		return c.unrecordedBecause(NeverWritten(table, field))
	case c.Reader.AvailableOn(field)&c.held == 0:
		return c.unrecordedBecause(MissingField(table, field, emitted))
	}
	lacking := c.Reader.Lacks(field) & c.held
	c.partly(lacking != 0, "Partly recorded: %s", MissingField(table, field, lacking))
	lacking = c.Reader.Of(c.DenominatorEvents() & table.Holds() &^ (c.held | event.Incidental)).Lacks(field)
	c.partly(lacking != 0 && !c.NumeratorOnly(field), "The denominator is partly recorded: %s", MissingField(table, field, lacking))
	c.Notices = append(c.Notices, answer.Inform(answer.PartlyRecorded, "EMQX gives no %s to %s events, so they count as lacking it.", field, c.held&^emitted).
		If(emitted != c.held && c.Field == "" && slices.Contains(c.Fields(), field)).SaidIf(c.held&^emitted&^event.Alarms != 0))
	return c
}
