package counting

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// outcomes gets a question's tallies from a count of all events by how they ended, which a dashboard's panels share.
type outcomes struct {
	// own reads the question's events. read are those, and the others in its ratio's denominator.
	own        mapper.Reader
	read       event.Kinds
	conditions []filter.Condition
	isRatio    bool
}

// outcomeFields are the columns of that count. A class follows from the event and the reason.
var outcomeFields = []event.Field{event.Event, event.Reason, event.Action, event.Result}

const explainedEvents = event.Drops | event.Disconnected

func (o outcomes) has(field event.Field) bool {
	switch field {
	case event.Reason, event.Class:
		return explainedEvents.Has(o.own.Events)
	case event.Action, event.Result:
		return o.own.Events == event.Authorized
	}
	return field == event.Event
}

func (o outcomes) shared(groupBy []event.Field) *rollup.Shared {
	all := o.own.Of(event.All)
	inGo, inSQL := filter.Split(o.conditions, o.has)
	// Reading the details of every row would cost more than sharing saves.
	if slices.ContainsFunc(groupBy, func(field event.Field) bool { return !o.has(field) }) || slices.ContainsFunc(filter.FieldsOf(inSQL), event.Field.IsOutcome) || all.InDetails(event.Result) != 0 {
		return nil
	}
	columns := []sqlgen.Expr{all.EventColumn(), all.Of(explainedEvents).Value(event.Reason), all.Of(event.Authorized).Value(event.Action), all.Of(event.Authorized).Value(event.Result)}
	statement := func(cut mapper.Slices) sqlgen.Expr {
		rows := all.Select(cut.Window, all.Where(inSQL...), all.Projection(columns...))
		return cut.Aggregate(sqlgen.Columns(len(columns)), sqlgen.As(sqlgen.AsInteger("count(at_time)"), "counted"), sqlgen.Subquery(rows, "population"))
	}
	return &rollup.Shared{Sliced: fetch.Sliced{Table: all.Table, Statement: statement}, Decode: func(row db.Row) (db.Row, rollup.Tally) {
		labels := make(db.Row, len(groupBy))
		for i, field := range groupBy {
			labels[i] = outcomeOf(row, field)
		}
		return labels, o.tally(row, inGo)
	}}
}

func (o outcomes) tally(row db.Row, conditions []filter.Condition) rollup.Tally {
	kind, count := event.KindOf(string(cellOf(row, event.Event))), row.Int(len(outcomeFields))
	isRead, inNumerator := o.read.Has(kind), o.own.Events.Has(kind)
	for _, condition := range conditions {
		if value := outcomeOf(row, condition.Field); !condition.KeepsCell(answer.CellIf(value != nil, string(value))) {
			isRead, inNumerator = isRead && o.isRatio && condition.Field.IsOutcome(), false
		}
	}
	switch {
	case !isRead:
		return rollup.Tally{}
	case inNumerator:
		return rollup.Tally{Numerator: count}
	}
	return rollup.Tally{Remainder: count}
}

// outcomeOf reads a row of the count in the common vocabulary.
func outcomeOf(row db.Row, field event.Field) []byte {
	name, reason := cellOf(row, event.Event), cellOf(row, event.Reason)
	switch kind := event.KindOf(string(name)); {
	case field == event.Event:
		return event.UsualName(name)
	case field == event.Class && reason != nil && explainedEvents.Has(kind):
		return []byte(event.ClassOf(kind, string(reason)))
	case field == event.Class:
		return nil
	}
	return cellOf(row, field)
}

func cellOf(row db.Row, field event.Field) []byte { return row[slices.Index(outcomeFields, field)] }
