package frames

import (
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/event"
)

var fieldTypes = map[event.Type]data.FieldType{
	event.Text:    data.FieldTypeNullableString,
	event.Number:  data.FieldTypeNullableInt64,
	event.Boolean: data.FieldTypeNullableBool,
	event.Instant: data.FieldTypeNullableTime,
}

func rows(table *audit.Table) *data.Frame {
	frame := data.NewFrame("")
	for i, column := range table.Columns {
		fieldType := fieldTypes[column.Type]
		if column.Name == string(event.Time) {
			fieldType = data.FieldTypeTime
		}
		field := data.NewFieldFromFieldType(fieldType, len(table.Rows))
		field.Name, field.Config = column.Name, &data.FieldConfig{Description: column.Meaning}
		for row, cells := range table.Rows {
			if cells[i] != nil {
				field.SetConcrete(row, cells[i])
			}
		}
		frame.Fields = append(frame.Fields, field)
	}
	return frame
}
