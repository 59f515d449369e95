package bench

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// baseline sends a statement for each panel, as Grafana's stock data source does.
type baseline struct{ db *db.DB }

const maxDataPoints = 1000

func millis(column sqlgen.Expr) sqlgen.Expr { return sqlgen.EpochMillis(column, time.Millisecond) }

func expand(statement sqlgen.Expr, span timegrid.Span) sqlgen.Expr {
	instant := func(at int64) sqlgen.Expr { return sqlgen.Timestamp(time.UnixMilli(at)) }
	during := func(span timegrid.Span) string {
		return string(sqlgen.Format(`"timestamp" >= %s AND "timestamp" < %s`, instant(span.From), instant(span.To)))
	}
	bucket := func(column sqlgen.Expr) string {
		step := sqlgen.Int(timegrid.StepFor(span, 0, maxDataPoints))
		return string(sqlgen.Format("%s / %s * %s", millis(column), step, step))
	}
	return sqlgen.Expr(strings.NewReplacer(
		"$range", during(span), "$weekBefore", during(span.Widened(7*timegrid.Day, -7*timegrid.Day)),
		"$lookbackRange", during(span.Widened(timegrid.Day, 0)), "$ackRange", during(span.Widened(timegrid.Minute, timegrid.Minute)), "$bucket", bucket(`"timestamp"`), "$startBucket", bucket("sent_at"),
		"$from", string(instant(span.From)), "$to", string(instant(span.To)), "$millis", string(millis(`"timestamp"`)),
	).Replace(string(statement)))
}

func (b baseline) load(ctx context.Context, panels []panel, span timegrid.Span) (load, error) {
	// An urgent statement may use every connection.
	ctx = db.Urgent(ctx)
	return loadAll(ctx, len(panels), func(ctx context.Context, i int) (numbers, error) {
		found := numbers{}
		isList := strings.Contains(string(panels[i].statement), "$millis")
		err := b.db.Query(ctx, expand(panels[i].statement, span), func(row db.Row) {
			if isList {
				found[string(row[0])]++
				return
			}
			var key []string
			for _, cell := range row[:len(row)-1] {
				key = append(key, string(cell))
			}
			value, _ := strconv.ParseFloat(string(row[len(row)-1]), 64) // A failure shows as a difference.
			found[strings.Join(key, " ")] = value
		})
		return found, err
	})
}
