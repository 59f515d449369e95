package rollup

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// The broker may send a batch of rows twice. A row repeats another if they have the same event, client and millisecond,
// and the same message or, where there is none, the same connection.

func identityOf(reader mapper.Reader) sqlgen.Expr {
	return sqlgen.Case(sqlgen.When{If: reader.Is(event.Messages), Then: reader.Value(event.MessageID)}, sqlgen.When{If: sqlgen.True, Then: reader.Value(event.Peername)})
}

// SelectionOnce is Selection of message events, without the rows that repeat another.
func SelectionOnce(reader mapper.Reader, where, inNumerator sqlgen.Expr) Population {
	if reader.Lacks(event.MessageID) != 0 {
		return Selection(reader, where, inNumerator)
	}
	message := reader.Value(event.MessageID)
	place := sqlgen.Format("row_number() OVER (PARTITION BY %s, %s, %s ORDER BY %s)", reader.Millis(), message, reader.Value(event.ClientID), reader.Millis())
	return Population{Reader: reader, Listed: InNumerator, Longest: timegrid.Hour, Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		rows := reader.Select(window, where, reader.Projection(columns...), sqlgen.As(inNumerator, "counts"), sqlgen.As(message, "message"), sqlgen.As(place, "place"))
		return sqlgen.Format("SELECT %s, %s\nFROM %s\nWHERE place = 1 OR message IS NULL", mapper.Projected(columns), Flags("counts", sqlgen.Unless("counts"), sqlgen.False), sqlgen.Subquery(rows, "copies"))
	}}
}

// Repeats has a row for each of the reader's rows that is repeated. Its sample is how often.
func Repeats(reader mapper.Reader, where sqlgen.Expr) Population {
	return Population{Reader: reader, Listed: InNumerator, Longest: timegrid.Hour, Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		rows := reader.Select(window, where, reader.Projection(columns...), sqlgen.As(reader.EventColumn(), "spelling"),
			sqlgen.As(reader.Value(event.ClientID), "client"), sqlgen.As(identityOf(reader), "identity_text"))
		keys := mapper.Projected(columns)
		copies := sqlgen.Format("SELECT %s, spelling, client, identity_text, count(at_ms) AS copies\nFROM %s\nWHERE identity_text IS NOT NULL\nGROUP BY %s, spelling, client, identity_text",
			keys, sqlgen.Subquery(rows, "all_rows"), keys)
		return sqlgen.Format("SELECT %s, %s, %s\nFROM %s\nWHERE copies > 1", keys, sqlgen.As(sqlgen.AsInteger("copies - 1"), Sample), Flags(sqlgen.True, sqlgen.False, sqlgen.False), sqlgen.Subquery(copies, "counted"))
	}}
}
