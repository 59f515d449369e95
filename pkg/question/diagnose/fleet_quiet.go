package diagnose

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// signsOfLife leaves out what happens to a client that is absent or locked out.
	signsOfLife = event.Connected | event.Authorized | event.Subscriptions | event.AboutPublisher | event.Acked
	// The findings about the whole fleet need so many clients, and count them in windows of this length.
	fewestOfFleet = 10
	fleetWindow   = 5 * timegrid.Minute
	perHour       = int(timegrid.Hour / fleetWindow)
)

// activity is whichever signs of life the table has.
var activity = query.Question{Events: signsOfLife, Requirements: query.Requirements{
	AnyTable: true,
	Lacks: func(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
		if len(r.OnProperties) > 0 {
			return "the fleet's activity is not counted by property. Filter by a field of the rows, such as username.", nil
		}
		return "", nil
	},
}}

var _ = register(Finding{
	Code: "fleetQuiet", Title: "Fleet gone quiet", Severity: event.Critical, rank: 104, reads: &activity, isOnRequest: true,
	Meaning: "Within an hour, the clients that are active in 5 minutes fell from 10 or more to under half, and they have stayed there.",
	advice:  "Look for a site, a carrier or a broker node that is down. If the fleet rests at this time, mute the alert then.",
	find:    findQuiet,
})

func findQuiet(ctx context.Context, r *search) (verdict, error) {
	newest := timegrid.Span{From: r.Past().To - fleetWindow, To: r.Past().To}
	hourBefore := newest.Widened(timegrid.Hour, -timegrid.Hour)
	now, err := r.countActive(ctx, timegrid.Whole(newest))
	if err != nil {
		return verdict{}, err
	}
	before, err := r.countActive(ctx, timegrid.Whole(hourBefore))
	if err != nil {
		return verdict{}, err
	}
	isQuiet := func(active, usual int64) bool { return usual >= fewestOfFleet && 2*active < usual }
	usual, when := before[0], hourBefore.From
	if history := r.Span.Widened(r.Lookback, 0).RoundedIn(fleetWindow); r.HasLookback && !isQuiet(now[0], usual) {
		history.To = min(history.To, timegrid.RoundDown(newest.To, fleetWindow))
		counts, err := r.countActive(ctx, timegrid.Aligned(history, fleetWindow))
		if err != nil {
			return verdict{}, err
		}
		// An older fall counts only from a level that had held for an hour, so that a burst does not set the standard for days.
		for i, most := len(counts)-1, now[0]; i >= 2*perHour-1 && !isQuiet(now[0], usual); i-- {
			most = max(most, counts[i])
			if level := slices.Min(counts[i-2*perHour+1 : i-perHour+1]); isQuiet(most, level) {
				usual, when = level, history.From+int64(i-perHour)*fleetWindow
			}
		}
	}
	found := newSuspects(r.few)
	if isQuiet(now[0], usual) {
		found.Add(suspect{weight: usual - now[0], evidence: fmt.Sprintf("%d clients were active in the last 5 minutes, against %d at %s.", now[0], usual, answer.InUTC(when))})
	}
	return found.verdict(), nil
}

// countActive counts the active clients in each slice of a grid.
func (r *search) countActive(ctx context.Context, grid timegrid.Grid) ([]int64, error) {
	if grid.Empty() {
		return nil, nil
	}
	rows, counts := r.Reader.Of(signsOfLife), make([]int64, grid.Length()/grid.Width)
	read := fetch.Sliced{Table: rows.Table, Longest: timegrid.Hour, Indivisible: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		signs := rows.Select(cut.Window, rows.Where(r.Conditions...), rows.Projection(rows.Value(event.ClientID)))
		return cut.Aggregate(nil, sqlgen.As(sqlgen.AsInteger("count(DISTINCT c1)"), "clients"), sqlgen.Subquery(signs, "signs"))
	}}
	return counts, r.Session.ReadSlices(ctx, read, []timegrid.Grid{grid}, func(start int64, row db.Row) error {
		counts[(start-grid.From)/grid.Width] = row.Int(0)
		return nil
	})
}
