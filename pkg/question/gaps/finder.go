package gaps

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mostRows bounds the statement that has a row for each client and each gap. They are not held.
const mostRows = 50_000_000

// gap is the time after a report in which others were missed.
type gap struct {
	state.Report
	// end is state.Never if there is no later report by the range's end.
	end, missed int64
	// left is the session whose end was the first in the gap, or nil if there is none or it has not been looked for.
	left *state.Session
	// properties is nil unless the query reads some.
	properties *state.Resolved
	// shown has the further columns of a gap that is listed.
	shown db.Row
}

func (g *gap) cell(field event.Field) any {
	switch field {
	case event.Time:
		return answer.Instant(g.At)
	case event.End:
		return answer.CellIf(g.end != state.Never, answer.Instant(g.end))
	case event.ClientID:
		return string(g.Client)
	case event.Missed:
		return g.missed
	}
	switch {
	case g.left == nil:
		return nil
	case field == event.DisconnectedAt:
		return answer.Instant(g.left.End)
	case g.left.Reason() == "":
		return nil
	case field == event.Reason:
		return g.left.Reason()
	case field == event.Class:
		return g.left.Class()
	}
	return answer.MeaningOf(event.Disconnected, g.left.Reason())
}

// findDisconnect takes the history of the gap's client.
func (g *gap) findDisconnect(of *state.History) {
	g.left = nil
	// A session that another had replaced by the time of the report is not the one that made it.
	first, _ := slices.BinarySearchFunc(of.Sessions, g.At, func(one state.Session, at int64) int {
		if one.Next <= at {
			return -1
		}
		return 1
	})
	for i := first; i < len(of.Sessions) && of.Sessions[i].Start < g.end && g.left == nil; i++ {
		if one := &of.Sessions[i]; g.At <= one.End && one.End < g.end {
			g.left = one
		}
	}
}

// finder finds one query's gaps.
type finder struct {
	*query.Run
	reports state.Reports
	// ofRows and ofClients are the grouped, shown or compared fields that are read from the report before a gap, and from its client's connect.
	ofRows, ofClients []event.Field
}

func newFinder(r *query.Run) *finder {
	f := &finder{Run: r}
	fields := slices.Concat(r.GroupBy, r.Show)
	for _, condition := range r.OnProperties {
		fields = append(fields, slices.DeleteFunc(condition.Operands(), event.Field.IsProperty)...)
	}
	for _, field := range fields {
		if field.IsProperty() {
			f.ofClients = append(f.ofClients, field)
		} else if field != event.ClientID && !r.Question.Owns(field) {
			f.ofRows = append(f.ofRows, field)
		}
	}
	f.reports = state.Reports{Labels: len(f.ofRows), Rows: func(window mapper.Window) sqlgen.Expr {
		return f.selectReports(window, sqlgen.Each(f.ofRows, f.Reader.Value))
	}}
	f.reports.Clients, _ = r.ConditionsOn(event.ClientID)
	return f
}

// selectReports has the client as c1, and then the labels. It leaves out wills, which the broker publishes in the name of a
// client that has gone.
func (f *finder) selectReports(window mapper.Window, labels []sqlgen.Expr) sqlgen.Expr {
	rows := f.Reader
	columns := append([]sqlgen.Expr{rows.Value(event.ClientID)}, labels...)
	where := sqlgen.And(f.Where(f.Question.Only...), columns[0]+" IS NOT NULL")
	if rows.Events != event.Authorized {
		return rows.Select(window, sqlgen.And(where, sqlgen.Unless(rows.IsWill())), rows.Projection(columns...))
	}
	checks := rows.Select(window, where, rows.Projection(columns...), sqlgen.As(state.CheckKey(rows), "check_key"))
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", mapper.Projected(columns),
		state.WithAbsences(rows, window, rows.Of(event.Connections).Where(f.reports.Clients...), checks), sqlgen.Unless(state.IsWillCheck))
}

func (f *finder) readsProperties() bool { return len(f.ofClients)+len(f.OnProperties) > 0 }

// missedBy counts the reports that fell due after one at a time, up to and at another.
func (f *finder) missedBy(report, until int64) int64 { return max((until-report-f.Every/2)/f.Every, 0) }

// firsts has the time of each client's first report in the range.
type firsts struct {
	clients intern.Table
	times   []int64
}

func (f *firsts) of(client []byte) int64 {
	if number := f.clients.Find(client); number > 0 {
		return f.times[number-1]
	}
	return state.Never
}

// each hands over the gaps that touch the range. One is valid only during the call. Those that began before the range
// come last, unless enough then says that they are not needed.
func (f *finder) each(ctx context.Context, visit func(*gap), enough func() bool) error {
	if f.Past().Empty() {
		return nil
	}
	first, err := f.eachBegunInRange(ctx, visit)
	if err != nil || enough() {
		return err
	}
	before := timegrid.Span{To: f.Span.From}
	if f.HasLookback {
		before.From = f.Span.From - f.Lookback
	}
	last, err := f.State().LastReports(ctx, f.reports, before)
	if err != nil {
		return err
	}
	oldest := f.Span.From
	if f.readsProperties() || picksByDisconnect(f.Run) {
		for one := range last {
			oldest = min(oldest, one.At)
		}
	}
	take, err := f.judge(ctx, oldest, visit)
	if err != nil {
		return err
	}
	for one := range last {
		if ctx.Err() != nil {
			break
		}
		take(one, first.of(one.Client))
	}
	return ctx.Err()
}

func (f *finder) eachBegunInRange(ctx context.Context, visit func(*gap)) (*firsts, error) {
	take, err := f.judge(ctx, f.Span.From, visit)
	if err != nil {
		return nil, err
	}
	// No gap lies within one period, so a first and a last report stand for each.
	labels := sqlgen.Named(f.reports.LabelsOfNewest(), "label")
	slots := sqlgen.Format("SELECT c1 AS client, (at_ms - %s) / %s AS slot, %s\nFROM %s\nGROUP BY 1, 2", sqlgen.Int(f.Span.From), sqlgen.Int(f.Every),
		sqlgen.List(append([]sqlgen.Expr{"min(at_ms) AS first_ms", "max(at_ms) AS last_ms"}, labels...)...), sqlgen.Subquery(f.reports.Rows(mapper.Fixed(f.Past())), "reports"))
	// One window over all clients is quicker than one for each.
	order := " OVER (ORDER BY " + sqlgen.Bytewise("client") + ", slot)"
	followed := sqlgen.Format("SELECT slots.*, %s AS end_ms, %s AS is_later\nFROM %s",
		sqlgen.ValueIf("lead(client)"+order+" = client", "lead(first_ms)"+order), sqlgen.OneIf("lag(client)"+order+" = client"), sqlgen.Subquery(slots, "slots"))

	var out db.Output
	client, _, isLater, firstAt, lastAt, end := out.Add("client"), out.Add("slot"), out.Add("is_later"), out.Add("first_ms"), out.Add("last_ms"), out.Add("end_ms")
	cells := out.AddAll(sqlgen.Each(sqlgen.Columns(len(labels)), func(name sqlgen.Expr) sqlgen.Expr { return "label" + name[1:] })...)
	statement := sqlgen.Format("SELECT %s\nFROM %s\nWHERE is_later = 0 OR COALESCE(end_ms, %s) - last_ms >= %s\nLIMIT %s",
		out.List(), sqlgen.Subquery(followed, "followed"), sqlgen.Int(f.Past().To), sqlgen.Int(f.Every+f.Every/2), sqlgen.Int(mostRows+1))
	first := &firsts{}
	return first, f.Session.SendMany(ctx, statement, mostRows, func(row db.Row) {
		if row.Int(isLater) == 0 && int(first.clients.Number(row[client])) > len(first.times) {
			first.times = append(first.times, row.Int(firstAt))
		}
		next := int64(state.Never)
		if row[end] != nil {
			next = row.Int(end)
		}
		take(state.Report{Client: row[client], At: row.Int(lastAt), Labels: cells.Of(row)}, next)
	})
}

// judge gives a function that takes a report from some time on, and the time of the next. It hands over the gap between
// them, if there is one and it passes the filters on its own columns.
func (f *finder) judge(ctx context.Context, since int64, visit func(*gap)) (_ func(report state.Report, next int64), err error) {
	span := timegrid.Span{From: since, To: f.Past().To}
	var resolver *state.Resolver
	if f.readsProperties() {
		resolver, err = f.Join().For(f.Reader.Events, f.ofClients...).Open(ctx, span)
	}
	var fleet *state.Fleet
	if err == nil && picksByDisconnect(f.Run) {
		fleet, err = f.State().Open(ctx, state.Request{Span: span, Clients: f.reports.Clients})
	}
	var one gap
	cell := func(field event.Field) []byte {
		if field == event.Publisher {
			return one.Client
		}
		return f.labelOf(&one, field)
	}
	history, looked := &state.History{}, []byte(nil)
	return func(report state.Report, next int64) {
		if one = (gap{Report: report, end: next, missed: f.missedBy(report.At, min(next, span.To-1))}); one.missed == 0 {
			return
		}
		if fleet != nil {
			// A client's gaps come one after another.
			if looked == nil || !slices.Equal(looked, report.Client) {
				looked = append([]byte{}, report.Client...)
				fleet.Lookup(looked, history)
			}
			one.findDisconnect(history)
		}
		for i := range f.OnResult {
			if !f.OnResult[i].KeepsCell(one.cell(f.OnResult[i].Field)) {
				return
			}
		}
		if resolver != nil {
			one.properties = resolver.Of(report.At, cell) // A gap has those that its client had at the report before it.
		}
		visit(&one)
	}, err
}

// isKept reports whether the gap passes the filters on properties.
func (g *gap) isKept() bool { return g.properties == nil || g.properties.Kept }
