package presence

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// landmarks selects each client's landmarks and its first and last activity. If rows can differ in what the query
// reads, it also selects that of the earliest and the latest activity, as History.addActivity chooses them.
func (s statements) landmarks(extent reach) sqlgen.Expr {
	rows, keys := s.activityRows(mapper.Fixed(s.rangeWithLookback()), extent, connections)
	type mark struct{ name, aggregate, value sqlgen.Expr }
	of := func(shown sign, value sqlgen.Expr) sqlgen.Expr {
		return sqlgen.ValueIf("shows = "+sqlgen.Int(shown), value)
	}
	marks := []mark{
		{"first_ms", "min", of(ofConnection, "at_ms")},
		{"last_ms", "max", of(ofConnection, "at_ms")},
		{"first_connect_ms", "min", of(connect, "at_ms")},
		{"first_end_ms", "min", of(disconnect, "at_ms")},
		{"last_end_ms", "max", of(disconnect, "at_ms")},
		{"first_start_ms", "min", of(disconnect, "began_ms")},
		{"last_start_ms", "max", of(disconnect, "began_ms")},
		{"seen_ms", "max", sqlgen.ValueIf(sqlgen.And("shows < "+sqlgen.Int(connect), isOwnDoing(extent)), "at_ms")},
		{"wanted_logins", "max", of(login, sqlgen.OneIf(isWanted("c2")))},
	}
	aggregates := sqlgen.List(sqlgen.Each(marks, func(m mark) sqlgen.Expr { return sqlgen.Format("%s(%s) AS %s", m.aggregate, m.value, m.name) })...)
	if _, others := s.ConditionsOn(event.ClientID); others == nil && len(s.labelFields()) == 0 {
		return sqlgen.Format("SELECT c1 AS client, %s, 1 AS earliest_reading, 1 AS latest_reading\nFROM %s\nGROUP BY c1", aggregates, rows)
	}
	grouped := sqlgen.Format("SELECT %s, %s\nFROM %s\nGROUP BY %s", s.named(keys), aggregates, rows, sqlgen.List(keys...))
	items := sqlgen.Each(marks, func(m mark) sqlgen.Expr { return sqlgen.Format("%s(%s) AS %s", m.aggregate, m.name, m.name) })
	// A rank has 16 digits, and ends with the reading. The least text that starts with one is that of the chosen row.
	for _, choice := range [][2]sqlgen.Expr{{"earliest_", "first_ms"}, {"latest_", "90000000000000 - last_ms"}} {
		rank := sqlgen.Format("(1000000000000000 + reading / %s * %s + %s) * 4 + 3 - reading", sqlgen.Int(missingFieldsCode), sqlgen.AsInteger("100000000000000"), choice[1])
		items = append(items, sqlgen.Format("3 - min(%s) %% 4 AS %sreading", rank, choice[0]))
		for _, label := range s.labels() {
			text := sqlgen.Bytewise(sqlgen.Format("(%s || COALESCE('+' || %s, ''))", sqlgen.AsText(rank), label))
			items = append(items, sqlgen.Format("substr(NULLIF(substr(min(%s), 17), ''), 2) AS %s%s", text, choice[0], label))
		}
	}
	return sqlgen.Format("SELECT client,\n%s\nFROM %s\nGROUP BY client", sqlgen.Join(items, ",\n"), sqlgen.Subquery(grouped, "grouped"))
}

// activities is History.activeSession, with a row for each client. opened_ms is NULL where there is no such session.
func (s statements) activities(extent reach) sqlgen.Expr {
	margin := sqlgen.Int(willMargin)
	cameBack := sqlgen.Format("first_connect_ms IS NULL AND first_ms <= last_end_ms + %s AND last_ms > last_end_ms + %s", margin, margin)
	covered := sqlgen.Format("first_start_ms <= first_ms AND first_ms <= first_end_ms + %s OR last_start_ms <= first_ms AND first_ms <= last_end_ms + %s", margin, margin)
	unannounced := sqlgen.Unless("first_ms + " + margin + " >= first_connect_ms")
	items := []sqlgen.Expr{
		"client", "seen_ms", "wanted_logins", sqlgen.As(sqlgen.ValueIf(unannounced, "first_ms"), "unannounced_ms"),
		sqlgen.As(sqlgen.Case(sqlgen.When{If: cameBack, Then: "last_ms"}, sqlgen.When{If: sqlgen.And(unannounced, sqlgen.Unless(covered)), Then: "first_ms"}), "opened_ms"),
	}
	for _, name := range append(s.labels(), "reading") {
		items = append(items, sqlgen.Format("CASE WHEN %s THEN latest_%s ELSE earliest_%s END AS %s", cameBack, name, name, name))
	}
	return sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(items...), sqlgen.Subquery(s.landmarks(extent), "landmarks"))
}
