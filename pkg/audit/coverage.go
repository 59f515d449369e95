package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
)

// coverage is how much of a query one table records. It keeps "not recorded" from being shown as zero.
type coverage struct {
	plan
	// held are the events asked about that the table records.
	held       event.Kinds
	unrecorded bool
	// outOfScope is set if it is unrecorded because the table cannot apply the data source's scope.
	outOfScope bool
	notices    []Notice
}

func (c coverage) complete() bool {
	return !slices.ContainsFunc(c.notices, func(n Notice) bool { return n.Warning })
}

func (c coverage) unrecordedBecause(text string) coverage {
	c.unrecorded, c.notices = true, []Notice{warn(NotRecorded, "Not recorded: %s", text)}
	return c
}

// namedEvents are those that an = filter lists, or that another filter singles out.
func (q query) namedEvents() event.Kinds {
	var named event.Kinds
	for _, condition := range q.conditions {
		if condition.Field != event.Event {
			continue
		}
		if kept := scan.KindsKept(condition); condition.Op == filter.Equal || len(kept.Names()) == 1 {
			named |= kept
		}
	}
	return named
}

// askedEvents are the events whose absence from a table would make the answer less than was asked for.
func (q query) askedEvents() event.Kinds {
	asked, named := q.question.Events&^event.Unknown, q.namedEvents()
	if q.question.Events.Has(event.Unknown) {
		asked |= named
	}
	for _, condition := range q.conditions {
		if condition.Field == event.Event {
			asked &= scan.KindsKept(condition)
		}
	}
	switch expected := asked &^ (event.Incidental &^ named); {
	case expected != 0:
		return expected
	case asked != 0:
		return asked
	case q.question.Events.Has(event.Unknown):
		return event.Unknown
	}
	return q.question.Events
}

func (r *run) coverage(ctx context.Context, p plan) (coverage, error) {
	table, asked := p.reader.Table, p.askedEvents()
	if p.question.anyTable && table.Holds() != 0 {
		asked = table.Holds() &^ table.Layout.Optional
	}
	found := coverage{plan: p, held: asked & table.Holds(), notices: slices.Clone(p.unapplied)}
	hidden := (asked | p.question.joins) & table.OutOfScope
	if table.Holds() == 0 {
		hidden = table.OutOfScope
	}
	if hidden != 0 && (found.held == 0 || hidden&p.question.joins != 0) {
		found.unrecorded, found.outOfScope, found.notices = true, true, []Notice{warn(NotRecorded, "%s", missingEvents(table, hidden))}
		return found, nil
	}
	// Beside an event that is always held, a missing one costs a notice and no number.
	decisive := found.held&^table.Layout.Optional == 0
	for kind := range (found.held & table.Layout.Optional).Each() {
		var present bool
		var err error
		if decisive {
			present, err = r.hasRow(ctx, table, table.Is(kind))
		} else {
			present, err = r.seemsToHaveRow(ctx, table, kind)
		}
		if err != nil {
			return coverage{}, err
		}
		if !present {
			found.held &^= kind
		}
	}
	if found.held == 0 {
		return found.unrecordedBecause(missingEvents(table, asked)), nil
	}
	if missing := missingJoin(p); missing != "" {
		return found.unrecordedBecause(missing), nil
	}
	if hidden := p.denominatorEvents() & table.OutOfScope &^ (asked | event.Incidental); hidden != 0 {
		found.notices = append(found.notices, warn(PartlyRecorded, "Left out of the denominator: %s", missingEvents(table, hidden)))
	}
	if found.held != asked {
		found.notices = append(found.notices, warn(PartlyRecorded, "Left out: %s", missingEvents(table, asked&^found.held)))
	}

	for _, field := range p.fieldsRead() {
		written, err := r.isWritten(ctx, table, field)
		if err != nil {
			return coverage{}, err
		}
		if found = found.withField(field, written); found.unrecorded {
			return found, nil
		}
	}
	if p.question.lacks != nil {
		if missing, err := p.question.lacks(r, ctx, found); err != nil || missing != "" {
			return found.unrecordedBecause(missing), err
		}
	}
	return found, nil
}

// missingJoin says what the table lacks of the events that the question joins in, or is blank.
func missingJoin(p plan) string {
	joined := p.reader.Of(p.question.joins)
	if missing := joined.Events &^ joined.Holds(); missing != 0 {
		return missingEvents(joined.Table, missing)
	}
	for _, field := range p.question.joinsNeed {
		if lacking := joined.Lacks(field); lacking != 0 {
			return missingField(joined.Table, field, lacking)
		}
	}
	return ""
}

// withField adds what the table lacks of a field that the query reads.
func (c coverage) withField(field event.Field, written bool) coverage {
	table := c.reader.Table
	has := c.reader.Has(field) & c.held
	switch {
	case c.held == event.Unknown && table.Stores(field) != 0:
		return c // Nothing is known of an unknown event's fields.
	case has == 0:
		return c.unrecordedBecause(fmt.Sprintf("table %q has no %s on %s events, because EMQX gives them none. Remove %s from the query, or ask about other events.",
			table.Name, field, c.held, field))
	case !written:
		return c.unrecordedBecause(neverWritten(table, field))
	case c.reader.Carries(field)&c.held == 0:
		return c.unrecordedBecause(missingField(table, field, has))
	}
	if lacking := c.reader.Lacks(field) & c.held; lacking != 0 {
		c.notices = append(c.notices, warn(PartlyRecorded, "Partly recorded: %s", missingField(table, field, lacking)))
	}
	dividedBy := c.denominatorEvents() & table.Holds() &^ (c.held | event.Incidental)
	if lacking := c.reader.Of(dividedBy).Lacks(field); lacking != 0 && !c.onNumeratorOnly(field) {
		c.notices = append(c.notices, warn(PartlyRecorded, "The denominator is partly recorded: %s", missingField(table, field, lacking)))
	}
	if has != c.held && c.field == "" && slices.Contains(c.fields(), field) {
		c.notices = append(c.notices, inform(PartlyRecorded, "EMQX gives no %s to %s events, so they count as lacking it.", field, c.held&^has))
	}
	return c
}

var howToRecord = map[event.Kinds]string{
	event.Published: `To record publishes, use a full-link table and add a topic filter such as "#" to the FROM of its rule.`,
	event.Connack:   "To record connacks, have a rule select $events/client/connack; on EMQX 6, also set rule_engine.limit_selects_in_namespace = false.",
	event.Ping:      "To record pings, use EMQX 6.1 or later and a full-link rule that selects $events/client/ping.",
}

var fieldAdvice = map[event.Field]string{
	event.DeviceTime: " Devices must put their own clock in the payload, and the publish rule of the traces layout must copy it to publish_at.",
}

const useFullLink = "To record that, write the broker's events to a table in the full-link layout."

func missingEvents(table scan.Table, missing event.Kinds) string {
	var sentences []string
	if hidden := missing & table.OutOfScope; hidden != 0 {
		sentences = append(sentences, fmt.Sprintf("table %q cannot apply the data source's scope to %s events, which lack a field that the scope names. "+
			"Choose another table, or have the scope name a field that they have, such as clientid.", table.Name, hidden))
	}
	if missing &^= table.OutOfScope; missing != 0 || sentences == nil {
		sentences = append(sentences, fmt.Sprintf("table %q (%s layout) holds no %s events.", table.Name, table.Layout.Name, missing))
	}
	for kind := range missing.Each() {
		advice, ok := howToRecord[kind]
		if !ok || kind != event.Published && !table.Layout.Holds.Has(kind) {
			advice = useFullLink
		}
		if !slices.Contains(sentences, advice) {
			sentences = append(sentences, advice)
		}
	}
	return strings.Join(sentences, " ")
}

func missingField(table scan.Table, field event.Field, on event.Kinds) string {
	advice := cmp.Or(strings.TrimSpace(fieldAdvice[field]), useFullLink)
	if columns := table.MissingColumns(field); columns != nil {
		advice = fmt.Sprintf("It has no column %s. Add that to the table and to the action's write syntax; a table that the broker created gains it with the first event that has it.",
			strings.Join(columns, " or "))
	}
	return fmt.Sprintf("table %q (%s layout) has no %s on %s events. %s", table.Name, table.Layout.Name, field, on, advice)
}

func neverWritten(table scan.Table, field event.Field) string {
	return fmt.Sprintf("%s is empty on every row of table %q. Add it to the broker's rule and to the action's write syntax.%s", field, table.Name, fieldAdvice[field])
}
