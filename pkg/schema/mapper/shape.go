package mapper

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// shapeBranches is event.ShapeOf in SQL. Only a row about a subscriber names a second client.
func (r Reader) shapeBranches() (branches []sqlgen.When) {
	for _, kinds := range []event.Kinds{r.Events & event.AboutSubscriber, r.Events &^ event.AboutSubscriber} {
		rows := r.Of(kinds)
		if rows.sources(event.Topic) == nil {
			continue
		}
		var names []shapeName
		add := func(field event.Field, level string) {
			if value := rows.Value(field); rows.AvailableOn(field) != 0 && !slices.Contains(names, shapeName{value, level}) {
				names = append(names, shapeName{value, level})
			}
		}
		isSent := kinds&event.AboutSubscriber != 0
		if add(event.ClientID, event.ClientLevel); isSent {
			add(event.Publisher, event.ClientLevel)
		}
		if add(event.Username, event.UserLevel); isSent {
			add(event.PublisherUsername, event.UserLevel)
		}
		branches = append(branches, sqlgen.When{If: r.only(kinds), Then: shapeOf(rows.Value(event.Topic), names)})
	}
	return branches
}

// shapeName is a client's id or username, and what takes its place.
type shapeName struct {
	value sqlgen.Expr
	level string
}

// edge marks both ends of a level. MQTT asks clients to keep control characters out of topics.
const edge sqlgen.Expr = "chr(1)"

// shapeOf first replaces the names wherever they stand, which takes half the time of going by levels. It goes by levels
// only where that has left a serial, or may have replaced something other than one whole level.
func shapeOf(topic sqlgen.Expr, names []shapeName) sqlgen.Expr {
	quick, exact := topic, sqlgen.Format("%s || replace(%s, '/', %s || '/' || %s) || %s", edge, topic, edge, edge, edge)
	var doubts []sqlgen.Expr
	for _, name := range names {
		if name.level == event.UserLevel { // A device may have been set up with a template that was never filled in.
			doubts = append(doubts, name.value+" = "+sqlgen.Literal(event.ClientLevel))
		}
		level := sqlgen.Case(
			sqlgen.When{If: name.value + " NOT IN ('', '/')", Then: sqlgen.Format("%s || %s || %s", edge, name.value, edge)},
			sqlgen.When{If: sqlgen.True, Then: "repeat(" + edge + ", 3)"})
		exact = sqlgen.Format("replace(%s, %s, %s)", exact, level, sqlgen.Literal(name.level))
		oneLevel := sqlgen.Case(sqlgen.When{If: name.value + " <> '' AND " + name.value + " NOT LIKE '%/%'", Then: name.value}, sqlgen.When{If: sqlgen.True, Then: "repeat(" + edge + ", 3)"})
		quick = sqlgen.Format("replace(%s, %s, %s)", quick, oneLevel, sqlgen.Literal(name.level))
	}
	exact = sqlgen.Format("replace(regexp_replace(%s, %s || %s || %s, %s, 'g'), %s, '')", exact, edge, sqlgen.Literal(event.Serial), edge, sqlgen.Literal(event.SerialLevel), edge)
	isInDoubt := quick + " ~ " + sqlgen.Literal(`[^/][{]|[}][^/]|(?:^|/)`+event.Serial+`(?:/|$)`)
	return sqlgen.Case(sqlgen.When{If: sqlgen.Or(append(doubts, isInDoubt)...), Then: exact}, sqlgen.When{If: sqlgen.True, Then: quick})
}
