package presence

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// connectFields are those that a filter or a group can read from a session's connect.
func connectFields(field event.Field) bool {
	return field.Common() && field.Definition().On.Has(event.Connected) && !event.OneOf(event.Event, event.Time, event.SeverityField)(field)
}

// selection applies a query's filters and groups to sessions, and counts what it cannot tell of them.
type selection struct {
	*query.Run
	fleet *state.Fleet
	// ofRow and ofConnect hold the filters on a session's first row, and on its properties.
	ofRow, ofConnect *state.Projection
	// filtered reads what the filters need of that row, and needed also what the groups do.
	filtered, needed *state.Projection
	readsProperties  bool

	gaps gaps
}

// gaps counts the sessions that began before the table's first row, those of them that lack a field which the query
// reads, and the sessions or clients that have no properties. unended counts those whose length the measure needs and lacks.
type gaps struct{ unannounced, untold, unconnected, unended int64 }

func selectFrom(ctx context.Context, r *query.Run, request state.Request) (*selection, error) {
	if hidden := state.OwnActivity & r.Reader.OutOfScope &^ event.Ping; hidden != 0 {
		r.Notify(answer.Warn(answer.PartlyRecorded, "A client may have been active later than it seems: %s", coverage.MissingEvents(r.Reader.Table, hidden)).MisleadsIf(request.LastSeen))
	}
	_, onRow := r.ConditionsOn(event.ClientID)
	needed := fieldsOfRow(r, slices.Concat(filter.FieldsOf(onRow), r.GroupBy, r.Show))
	s := &selection{
		Run: r, ofRow: state.Project(onRow, nil, nil), ofConnect: state.Project(r.OnProperties, nil, nil), readsProperties: len(r.Properties()) > 0,
		filtered: state.Project(nil, fieldsOfRow(r, filter.FieldsOf(onRow)), nil), needed: state.Project(nil, needed, nil),
	}
	request.Activity, request.Origins = true, len(needed) > 0 || slices.Contains(r.Fields(), event.Username)
	var err error
	s.fleet, err = r.Fleet(ctx, request)
	return s, err
}

// fieldsOfRow gives those that a session's first row must have. A client need not have a username, or any one attribute.
func fieldsOfRow(r *query.Run, fields []event.Field) (stored []event.Field) {
	for _, field := range fields {
		if field != event.ClientID && field != event.Username && !field.IsProperty() && !r.Question.Owns(field) {
			stored = append(stored, state.Holder(field))
		}
	}
	return stored
}

func subjectOf(client *state.History, one *state.Session) state.Subject {
	return state.Subject{History: client, Row: one.Opened, Connect: one.Connect()}
}

// lacks reports whether a session without a connect is missing one of a projection's fields.
func lacks(fields *state.Projection, one *state.Session) bool {
	return one.Basis != state.Announced && slices.ContainsFunc(fields.Labels(state.Subject{Row: one.Opened}), func(cell []byte) bool { return cell == nil })
}

// keepsRow reports whether a session passes the filters on its first row.
func (s *selection) keepsRow(client *state.History, one *state.Session) bool {
	return !lacks(s.filtered, one) && s.ofRow.Keeps(state.Subject{History: client, Row: one.Opened})
}

// countUnannounced takes each session once.
func (s *selection) countUnannounced(client *state.History, one *state.Session) {
	if one.Basis == state.Announced || !one.Overlaps(s.Span) {
		return
	}
	if lacks(s.needed, one) {
		s.gaps.untold++
	}
	if !one.Began() && s.keepsRow(client, one) {
		s.gaps.unannounced++
	}
}

func (s *selection) notifyOfGaps() {
	s.Notify(
		answer.Inform(answer.NoConnect, "Some clients (%d) were active with no connect in table %q, so they connected before its first row. "+
			"Any others that did so, and have been silent for a day, are not seen. %s", s.gaps.unannounced, s.Reader.Name, answer.KeepConnections).
			If(s.gaps.unannounced > 0),
		answer.Warn(answer.PartlyRecorded, "Some sessions (%d) have no connect in the table, and their other rows lack a field that the query reads. "+
			"They pass no filter on it, and are grouped as %s.", s.gaps.untold, answer.NoValue).If(s.gaps.untold > 0),
		answer.Inform(answer.Unmeasured, "Some sessions (%d) are left out, as their connect or their disconnect is not in the table, and so their length is not known.", s.gaps.unended).
			If(s.gaps.unended > 0),
		answer.Unconnected(s.Question.Name, s.gaps.unconnected, event.ClientID))
}

// lacksOwnFields refuses a filter or an order on a column that the table gives no way to fill.
func lacksOwnFields(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	sources := map[event.Field]event.Field{event.Reason: event.Reason, event.Class: event.Reason, event.Takeovers: event.Reason, event.Addresses: event.Peername}
	for _, own := range append(filter.FieldsOf(r.OnResult), r.SortBy) {
		if source := sources[own]; source != "" && !records(r, source) {
			return coverage.MissingField(r.Reader.Table, source, event.Disconnected), nil
		}
	}
	return "", nil
}

func records(r *query.Run, field event.Field) bool {
	return r.Reader.Of(event.Disconnected).AvailableOn(field) != 0
}

// keepsCells applies the filters on an answer's own columns.
func keepsCells(conditions []filter.Condition, cell func(event.Field) any) bool {
	for i := range conditions {
		if !conditions[i].KeepsCell(cell(conditions[i].Field)) {
			return false
		}
	}
	return true
}

func keepaliveOf(one *state.Session) any {
	seconds, known := one.Opened.Number(event.Keepalive)
	return answer.CellIf(known && one.Basis == state.Announced, seconds)
}
