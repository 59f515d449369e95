package mapper

import (
	"regexp"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

// isNeverANumber holds for the fields that EMQX writes as words. A serial number called id is no message's id.
var isNeverANumber = event.OneOf(event.MessageID, event.Reason, event.Action, event.Result, event.Topic, event.Peername, event.Sockname, event.Attribute)

// CanHold reports whether a column of some type can be read as a stored field.
func CanHold(stored db.ColumnType, field event.Field) bool {
	if stored == db.TextColumn || stored == db.OtherColumn {
		return true
	}
	switch kind := field.Definition().Type; stored {
	case db.TimestampColumn:
		return kind == event.Instant
	case db.BooleanColumn:
		return kind == event.Boolean || field == event.Event || field == event.Payload
	default:
		return !isNeverANumber(field)
	}
}

var wholeNumber = regexp.MustCompile(`\A-?[0-9]{1,18}\z`)

// read gives a source's value as text or, for numbers and instants, as a whole number.
func (t Table) read(source layout.Source) sqlgen.Expr {
	kind := source.Field.Definition().Type
	if kind != event.Number && kind != event.Instant {
		return t.readText(source)
	}
	value := sqlgen.Identifier(source.Column)
	switch stored := t.Columns[source.Column]; {
	case source.Key != "":
		value = sqlgen.JSONInteger(t.Text(source.Column), source.Key)
	case stored == db.TimestampColumn:
		return sqlgen.EpochMillis(value, t.TimeUnits[source.Column])
	case stored == db.TextColumn:
		// A gateway's proto_ver is text such as 1.2, which would fail the cast and so the statement.
		value = sqlgen.ValueIf(sqlgen.Matches(value, wholeNumber), sqlgen.AsInteger(value))
	case stored != db.IntegerColumn:
		value = sqlgen.AsInteger(value) // A table that the broker created may hold numbers as floats.
	}
	switch {
	case source.Milliseconds:
		return sqlgen.Format("(%s / 1000)", value)
	case kind == event.Instant && t.Layout.IsMapped():
		return millisOfCount(value) // A user's own rule may have changed the unit.
	}
	return value
}

func (t Table) readText(source layout.Source) sqlgen.Expr {
	switch value := t.Text(source.Column); {
	case source.Key != "" && source.FreeText:
		return sqlgen.JSONString(value, source.Key)
	case source.Key != "":
		return sqlgen.JSONWord(value, source.Key)
	case source.NoPort:
		return withAnyPort(value)
	case source.Field.Definition().Type == event.Boolean && t.Columns[source.Column].IsNumeric():
		return sqlgen.Format("CASE WHEN %s = '0' THEN 'false' WHEN %s <> '0' THEN 'true' END", value, value)
	default:
		return value
	}
}

// Text is a column's value as text, which is the same on both engines.
func (t Table) Text(column string) sqlgen.Expr {
	switch value := sqlgen.Identifier(column); t.Columns[column] {
	case db.TextColumn:
		return value
	case db.NumberColumn:
		return sqlgen.AsNumeral(value)
	default:
		return sqlgen.AsText(value)
	}
}
