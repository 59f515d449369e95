package bench

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// The state cannot be built without receiving its rows. So its floor, unlike a dashboard's, hands every row to the client.

// connectionRows reads all the connection events.
func (b *bench) connectionRows() (statements []sqlgen.Expr) {
	from, columns := table, sqlgen.Expr(`, event, clientid, peername, connected_at, reason, topic, qos, username, node, sockname,
keepalive, clean_start, expiry_interval, client_attrs`)
	if b.fleet.IsStormy() {
		columns += ", proto_ver"
	}
	if companionDays[b.name] > 0 {
		from += fleet.CompanionSuffix
	}
	const kinds = "event IN ('client.connected', 'client.disconnected', 'session.subscribed', 'session.unsubscribed')"
	for _, part := range partsOf(b.fleet, timegrid.RoundUp(b.end, timegrid.Hour)) {
		statements = append(statements, expand(sqlgen.Format("SELECT $millis%s FROM %s WHERE $range AND "+kinds, columns, from), part))
	}
	return statements
}

// partsOf cuts a fleet's history into days, and its arrivals and storm into parts of about 250,000 connection rows.
// Reading those on all connections is about twice as quick as one statement.
func partsOf(f fleet.Fleet, end int64) (parts []timegrid.Span) {
	length := 30 * timegrid.Second * fleet.Million / int64(f.Devices)
	whole, busy := timegrid.Span{From: f.Start, To: end}, []timegrid.Span{f.Arrivals(), f.Storm}
	for _, span := range busy {
		for span = span.Within(whole); !span.Empty(); span.From += length {
			parts = append(parts, timegrid.Span{From: span.From, To: min(span.From+length, span.To)})
		}
	}
	for _, calm := range timegrid.Without([]timegrid.Span{whole}, busy) {
		parts = append(parts, fleet.Days(calm)...)
	}
	return parts
}

// isActivity holds for the fleets' other rows that only a connected client causes.
const isActivity sqlgen.Expr = "event IN ('client.check_authz_complete', 'message.dropped', 'message.acked')"

// activityRows reads each client's first and last activity in each day, from a day before the range.
func activityRows(span timegrid.Span) (statements []sqlgen.Expr) {
	for _, day := range fleet.Days(span.Widened(timegrid.Day, 0)) {
		statements = append(statements, expand(sqlgen.Format("SELECT clientid, %s, %s"+inRange+isActivity+" GROUP BY clientid", millis(`min("timestamp")`), millis(`max("timestamp")`)), day))
	}
	return statements
}

// read counts the statements' rows, and does nothing else with them.
func (b baseline) read(ctx context.Context, statements []sqlgen.Expr) (load, error) {
	var rows atomic.Int64
	found, err := loadAll(db.Urgent(ctx), len(statements), func(ctx context.Context, i int) (numbers, error) {
		own := int64(0)
		err := b.db.Query(ctx, statements[i], func(db.Row) { own++ })
		rows.Add(own)
		return nil, err
	})
	if found.rows = float64(rows.Load()); err == nil && found.rows == 0 {
		err = errors.New("the floor's statements found no rows, so it measures nothing")
	}
	return found, err
}

// starter does some work in a process of its own, and gives that one's peak memory.
type starter func(ctx context.Context, settings map[string]any, work func(*process) error) (megabytes, error)

// timeAgainstRead does the work with default settings, and then reads the floor's rows.
func (b *bench) timeAgainstRead(ctx context.Context, floor []sqlgen.Expr, in starter, work func(*process) (load, error)) (timing, error) {
	t := timing{failures: failures{}}
	for range b.Runs {
		var run pair
		memory, err := in(ctx, nil, func(p *process) (err error) {
			run.ours, err = work(p)
			return err
		})
		if err != nil {
			return t, err
		}
		if run.theirs, err = b.sql.read(ctx, floor); err != nil {
			return t, err
		}
		t.firsts, t.memory, t.timeouts = append(t.firsts, run), max(t.memory, memory), max(t.timeouts, run.ours.timeouts)
	}
	return t, nil
}

func (t *printer) reportRead(work string, took timing) {
	t.printHeader("Work", "One read", "Its rows", "Plugin", "Times the read (range)", "Timeouts", "Statements", "Peak memory", "Failed panels")
	t.printRow(work, seconds(median(took.firsts, theirSeconds)), fmt.Sprintf("%.0f", took.firsts[0].theirs.rows), seconds(median(took.firsts, ourSeconds)),
		spread(took.firsts, timesTheirs), fmt.Sprint(took.timeouts), fmt.Sprint(median(took.firsts, func(p pair) float64 { return p.ours.statements })),
		took.memory.String(), took.failures.String())
}
