package frames

import (
	"slices"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var fieldTypes = map[event.Type]data.FieldType{
	event.Text:    data.FieldTypeNullableString,
	event.Number:  data.FieldTypeNullableInt64,
	event.Boolean: data.FieldTypeNullableBool,
	event.Instant: data.FieldTypeNullableTime,
}

// units has none for a count: one such as "short" would round it.
var units = map[event.Unit]string{
	event.PerSecond: "suffix:/s", event.Fraction: "percentunit", event.Seconds: "s", event.Milliseconds: "ms", event.Bytes: "bytes",
}

func rows(table *answer.Table) *data.Frame {
	frame := data.NewFrame("")
	for i, column := range table.Columns {
		definition := column.Definition()
		fieldType := fieldTypes[definition.Type]
		switch {
		case column == event.Time:
			fieldType = data.FieldTypeTime
		case definition.Decimal:
			fieldType = data.FieldTypeNullableFloat64
		}
		field := data.NewFieldFromFieldType(fieldType, len(table.Rows))
		field.Name = string(column)
		field.Config = &data.FieldConfig{DisplayNameFromDS: titleAmong(table.Columns, i), Description: definition.Meaning, Unit: units[definition.Unit]}
		for row, cells := range table.Rows {
			if cells[i] != nil {
				field.SetConcrete(row, cells[i])
			}
		}
		frame.Fields = append(frame.Fields, field)
	}
	return frame
}

// titleAmong is that of the column at an index. Grafana's table tells columns apart by their titles.
func titleAmong(columns []event.Field, i int) string {
	title := columns[i].Title()
	if slices.ContainsFunc(columns[:i], func(other event.Field) bool { return other.Title() == title }) {
		return string(columns[i])
	}
	return title
}
