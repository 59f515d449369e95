package presence

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// statements answers in the database. They use no join that a planner could make quadratic.
type statements struct {
	run
	properties properties
	// stamped is set if every connect and disconnect has its connected_at. One GROUP BY then pairs them.
	stamped bool
}

// Paired selects a row for each connection of the range and the look-back. Its columns include client, start_ms (NULL if
// unknown), connect_ms, closed_ms, end_reason, end_class, and end_wanted, which holds if the filters keep the disconnect.
func Paired(ctx context.Context, r *query.Run) (sqlgen.Expr, error) {
	held, err := run{r}.takeCensus(ctx)
	return statements{run: run{r}, stamped: held.unstamped == 0}.paired(), err
}

// labels are the names of the columns that hold labelFields.
func (s statements) labels() []sqlgen.Expr {
	return sqlgen.Each(sqlgen.Columns(len(s.labelFields())), func(name sqlgen.Expr) sqlgen.Expr { return "label_" + name })
}

// named selects aboutClient's columns as client, reading and the labels, which are text.
func (s statements) named(columns []sqlgen.Expr) sqlgen.Expr {
	items := append([]sqlgen.Expr{"client", "reading"}, s.labels()...)
	for i, value := range columns {
		if i > 1 {
			value = sqlgen.AsText(value)
		}
		items[i] = sqlgen.As(value, items[i])
	}
	return sqlgen.List(items...)
}

func (s statements) connections() sqlgen.Expr {
	reader, ends := s.Reader.Of(connections), s.Reader.Of(event.Disconnected)
	where, columns := s.aboutClient(reader)
	stamp, isEnd := reader.Value(event.ConnectedAt), reader.Is(event.Disconnected)
	ofClass := func(class string) sqlgen.Expr { return sqlgen.And(isEnd, ends.Where(filter.Is(event.Class, class))) }
	rows := reader.Select(mapper.Fixed(s.rangeWithLookback()), where, s.named(columns), sqlgen.As(reader.Millis(), "at_ms"), sqlgen.As(isEnd, "is_end"),
		sqlgen.Format("COALESCE(%s, '') AS peer", reader.Value(event.Peername)), sqlgen.As(sqlgen.ValueIf(stamp+" > 0", stamp), "stamp_ms"),
		sqlgen.As(s.Reader.Of(event.Connected).Value(event.Keepalive), "asked_keepalive"),
		sqlgen.Format("COALESCE(%s, '') AS why, COALESCE(%s, '') AS why_class", ends.Value(event.Reason), ends.Value(event.Class)),
		sqlgen.As(ofClass(event.Clean), "is_clean"), sqlgen.As(ofClass(event.Replaced), "is_takeover"))
	if s.stamped {
		return "SELECT connections.*, COALESCE(stamp_ms, at_ms) AS start_ms\nFROM " + sqlgen.Subquery(rows, "connections")
	}
	return withStarts(rows)
}

// withStarts is connectsBefore.startOf.
func withStarts(rows sqlgen.Expr) sqlgen.Expr {
	const (
		order     = "PARTITION BY client, peer ORDER BY anchor_ms, is_end, at_ms, why"
		upToHere  = "OVER (" + order + " ROWS UNBOUNDED PRECEDING)"
		connect   = "CASE WHEN NOT is_end THEN anchor_ms END"
		unstamped = "CASE WHEN NOT is_end AND stamp_ms IS NULL THEN at_ms END"
	)
	anchored := "SELECT connections.*, COALESCE(stamp_ms, at_ms) AS anchor_ms\nFROM " + sqlgen.Subquery(rows, "connections")
	near := "SELECT anchored.*, max(" + connect + ") " + upToHere + " AS latest_ms,\n" +
		"max(" + connect + ") OVER (" + order + " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS previous_ms,\n" +
		"sum(CASE WHEN is_end THEN -1 ELSE 1 END) " + upToHere + " AS still_open, max(" + unstamped + ") " + upToHere + " AS before_ms,\n" +
		"min(" + unstamped + ") OVER (PARTITION BY client, peer ORDER BY anchor_ms DESC, is_end DESC ROWS UNBOUNDED PRECEDING) AS after_ms\nFROM " + sqlgen.Subquery(anchored, "anchored")
	margin := sqlgen.Int(stampMargin)
	start := sqlgen.Case(
		sqlgen.When{If: "NOT is_end OR stamp_ms = latest_ms", Then: "anchor_ms"},
		sqlgen.When{If: "after_ms <= at_ms AND after_ms - stamp_ms <= " + margin + " AND after_ms - stamp_ms < stamp_ms - COALESCE(before_ms, 0)", Then: "after_ms"},
		sqlgen.When{If: "stamp_ms - before_ms <= " + margin, Then: "before_ms"},
		sqlgen.When{If: "stamp_ms IS NOT NULL", Then: "stamp_ms"},
		sqlgen.When{If: "(why = '' OR is_takeover) AND still_open > 0 AND at_ms - latest_ms <= " + margin, Then: "earlier_ms"},
		sqlgen.When{If: sqlgen.True, Then: "latest_ms"})
	nearer := "SELECT near.*, max(CASE WHEN NOT is_end THEN previous_ms END) " + upToHere + " AS earlier_ms\nFROM " + sqlgen.Subquery(near, "near")
	return sqlgen.Format("SELECT nearer.*, %s AS start_ms\nFROM %s", start, sqlgen.Subquery(nearer, "nearer"))
}

// paired is pair, with the counts that the clients question shows.
func (s statements) paired() sqlgen.Expr {
	least := func(of, value sqlgen.Expr) sqlgen.Expr { return "min(" + sqlgen.ValueIf(of, value) + ")" }
	// Behind a time of 16 digits, the first row's text is the least.
	ofFirstEnd := func(text sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("NULLIF(substr(%s, 17), '')", least("is_end", sqlgen.Bytewise(sqlgen.Format("(%s || %s)", sqlgen.AsText("at_ms + 1000000000000000"), text))))
	}
	connected, inRange := least("NOT is_end", "at_ms"), "at_ms >= "+sqlgen.Int(s.Span.From)
	items := []sqlgen.Expr{
		sqlgen.As(connected, "connect_ms"), sqlgen.As(least("is_end", "at_ms"), "closed_ms"), sqlgen.As(least("is_clean", "at_ms"), "clean_ms"),
		sqlgen.As(ofFirstEnd("why"), "end_reason"), sqlgen.As(ofFirstEnd("why_class"), "end_class"), sqlgen.As(isWanted(least("is_end", "reading")), "end_wanted"),
		sqlgen.As(least("NOT is_end", "asked_keepalive"), "asked_keepalive"), sqlgen.As("max("+sqlgen.ValueIf("NOT is_end OR is_clean", "at_ms")+")", "seen_ms"),
		sqlgen.As(sqlgen.CountIf("NOT is_end AND "+inRange), "connects"), sqlgen.As(sqlgen.CountIf("is_end AND "+inRange), "disconnects"),
		sqlgen.As(sqlgen.CountIf("is_takeover AND "+inRange), "takeovers"),
	}
	for _, name := range append(s.labels(), "reading") {
		items = append(items, sqlgen.Format("CASE WHEN %s IS NULL THEN %s ELSE %s END AS %s", connected, least("is_end", name), least("NOT is_end", name), name))
	}
	return sqlgen.Format("SELECT client, start_ms, peer,\n%s\nFROM %s\nGROUP BY client, start_ms, peer", sqlgen.Join(items, ",\n"), sqlgen.Subquery(s.connections(), "started"))
}

func isWanted(reading sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("(%s %% %s = 1)", reading, sqlgen.Int(missingFieldsCode))
}
