package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// coverage is how much of a query one table records. It keeps "not recorded" from being shown as zero.
type coverage struct {
	plan
	// held are the events asked about that the table records.
	held       event.Kinds
	unrecorded bool
	notices    []Notice
}

func (c coverage) complete() bool {
	return !slices.ContainsFunc(c.notices, func(n Notice) bool { return n.Warning })
}

func (c coverage) unrecordedBecause(text string) coverage {
	c.unrecorded, c.notices = true, []Notice{warn(NotRecorded, "Not recorded: %s", text)}
	return c
}

// namedEvents are those that an = filter asks for.
func (q query) namedEvents() event.Kinds {
	var named event.Kinds
	for _, condition := range q.conditions {
		if condition.Field == event.Event && condition.Op == filter.Equal {
			named |= scan.KindsKept(condition)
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
	found := coverage{plan: p, held: asked & table.Layout.Holds}
	for kind := range (found.held & table.Layout.Optional).Each() {
		present, err := r.hasRow(ctx, table, table.Is(kind))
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
	if found.held != asked {
		found.notices = append(found.notices, warn(PartlyRecorded, "Left out: %s", missingEvents(table, asked&^found.held)))
	}

	for _, field := range p.fieldsRead() {
		has, carried := p.reader.Has(field)&found.held, p.reader.Carries(field)&found.held
		if found.held == event.Unknown && table.Stores(field) != 0 {
			continue // Nothing is known of an unknown event's fields.
		}
		written, err := r.isWritten(ctx, table, field)
		switch {
		case err != nil:
			return coverage{}, err
		case has == 0:
			return found.unrecordedBecause(fmt.Sprintf("table %q has no %s on %s events, because EMQX gives them none. Remove %s from the query, or ask about other events.",
				table.Name, field, found.held, field)), nil
		case !written:
			return found.unrecordedBecause(fmt.Sprintf("%s is empty on every row of table %q. Add it to the broker's rule and to the action's write syntax.", field, table.Name)), nil
		case carried == 0:
			return found.unrecordedBecause(missingField(table, field, has)), nil
		case carried != has:
			found.notices = append(found.notices, warn(PartlyRecorded, "Partly recorded: %s", missingField(table, field, has&^carried)))
		}
		if has != found.held && p.field == "" {
			found.notices = append(found.notices, inform(PartlyRecorded, "EMQX gives no %s to %s events, so they count as lacking it.", field, found.held&^has))
		}
	}
	return found, nil
}

// isWritten checks a column that a rule may leave empty. Any other is taken to be written.
func (r *run) isWritten(ctx context.Context, table scan.Table, field event.Field) (bool, error) {
	sources := table.Sources(field)
	if optional := slices.IndexFunc(sources, func(s layout.Source) bool { return s.Optional }); optional >= 0 {
		return r.hasRow(ctx, table, sqlgen.Identifier(sources[optional].Column)+" IS NOT NULL")
	}
	return true, nil
}

// absenceLife is how long a fruitless search of a whole table, which reads all of it, is not repeated.
const absenceLife = 10 * time.Minute

// hasRow reports whether any row of the table meets the condition. The query's own range is always searched, so a
// remembered absence never hides a row that would count.
func (r *run) hasRow(ctx context.Context, table scan.Table, condition sqlgen.Expr) (bool, error) {
	search := func(where sqlgen.Expr) (found bool, err error) {
		statement := sqlgen.Format("SELECT 1 AS found FROM %s WHERE %s LIMIT 1", table.Identifier(), where).Render()
		r.searches = append(r.searches, statement)
		err = r.auditor.db.Query(ctx, statement, func(tables.Row) { found = true })
		return found, err
	}
	key := table.Identifier() + condition
	found, err := search(sqlgen.And(table.During(r.span), condition))
	if found {
		r.auditor.lastAbsent.Delete(key)
	}
	last, _ := r.auditor.lastAbsent.Load(key)
	if searchedAt, ok := last.(int64); found || err != nil || ok && r.now-searchedAt < absenceLife.Milliseconds() {
		return found, err
	}
	if found, err = search(condition); err == nil && !found {
		r.auditor.lastAbsent.Store(key, r.now)
	}
	return found, err
}

var howToRecord = map[event.Kinds]string{
	event.Published: `To record publishes, use a full-link table and add a topic filter such as "#" to the FROM of its rule.`,
	event.Connack:   "To record connacks, have a rule select $events/client/connack; on EMQX 6, also set rule_engine.limit_selects_in_namespace = false.",
	event.Ping:      "To record pings, use EMQX 6.1 or later and a full-link rule that selects $events/client/ping.",
}

const useFullLink = "To record that, write the broker's events to a table in the full-link layout."

func missingEvents(table scan.Table, missing event.Kinds) string {
	sentences := []string{fmt.Sprintf("table %q (%s layout) holds no %s events.", table.Name, table.Layout.Name, missing)}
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
	advice := useFullLink
	if columns := table.MissingColumns(field); columns != nil {
		advice = fmt.Sprintf("It has no column %s. Add that to the table and to the action's write syntax; a table that the broker created gains it with the first event that has it.",
			strings.Join(columns, " or "))
	}
	return fmt.Sprintf("table %q (%s layout) has no %s on %s events. %s", table.Name, table.Layout.Name, field, on, advice)
}
