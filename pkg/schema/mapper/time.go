package mapper

import (
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Time is the bare time column, which is what the engine can prune and sort by.
func (t Table) Time() sqlgen.Expr { return sqlgen.Identifier(t.TimeColumn) }

// CountsTime reports whether the time column is a number: of TimeUnit, since 1970.
func (t Table) CountsTime() bool { return t.Columns[t.TimeColumn].IsNumeric() }

// Millis is a row's time in epoch milliseconds.
func (t Table) Millis() sqlgen.Expr {
	if t.CountsTime() {
		return sqlgen.Rescaled(t.Time(), t.TimeUnit, time.Millisecond)
	}
	return sqlgen.EpochMillis(t.Time(), t.TimeUnit)
}

// timestamp is a row's time as one, however the table keeps it.
func (t Table) timestamp() sqlgen.Expr {
	if t.CountsTime() {
		return sqlgen.FromMillis(t.Millis())
	}
	return t.Time()
}

// Bound is the first value of the time column that is not before some epoch milliseconds.
func (t Table) Bound(millis int64) sqlgen.Expr {
	// GreptimeDB compares in the coarser unit, which would round a bound down on a table of seconds.
	millis = timegrid.RoundUp(millis, max(t.TimeUnit.Milliseconds(), 1))
	at := time.UnixMilli(min(max(millis, timegrid.AllTime.From), timegrid.AllTime.To))
	if t.CountsTime() {
		return sqlgen.Int(at.UnixNano() / int64(t.TimeUnit))
	}
	return sqlgen.Timestamp(at)
}

// During holds for the rows of a span.
func (t Table) During(span timegrid.Span) sqlgen.Expr {
	if span == timegrid.AllTime {
		return sqlgen.True
	}
	return sqlgen.Format("%s >= %s AND %s < %s", t.Time(), t.Bound(span.From), t.Time(), t.Bound(span.To))
}

// DuringAny holds for the rows of any of the spans.
func (t Table) DuringAny(spans []timegrid.Span) sqlgen.Expr {
	return sqlgen.Alternatives(sqlgen.Each(timegrid.Union(spans, 0), t.During)...)
}

// A count since 1970 shows its unit. From 2001 on, and for longer than any table is kept, no count in one unit is also
// one in another.
const earliestCounted = 1_000_000_000 * time.Second

// CountedUnits are those in which a time may be counted, the finest first.
var CountedUnits = []time.Duration{time.Nanosecond, time.Microsecond, time.Millisecond, time.Second}

// CountsOf gives the first count of a unit that is taken for a time, and the one after the last.
func CountsOf(unit time.Duration) (from, to int64) {
	return int64(earliestCounted / unit), time.UnixMilli(timegrid.AllTime.To).UnixNano() / int64(unit)
}

// millisOfCount reads a count since 1970 in whichever unit it is. It is NULL if it is too small to be one.
func millisOfCount(count sqlgen.Expr) sqlgen.Expr {
	var branches []sqlgen.When
	for _, unit := range CountedUnits {
		branches = append(branches, sqlgen.When{If: count + " >= " + sqlgen.Int(earliestCounted/unit), Then: sqlgen.Rescaled(count, unit, time.Millisecond)})
	}
	return sqlgen.Case(branches...)
}
