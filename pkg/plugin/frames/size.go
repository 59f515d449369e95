package frames

import (
	"encoding/json"

	"github.com/grafana/grafana-plugin-sdk-go/data"
)

// What a cell costs beyond its text, and a field beyond its cells and labels.
const (
	cellBytes  = 16
	fieldBytes = 256
)

// Size is the bytes that frames count as. It leaves out the SQL, whose length depends on what was cached.
func Size(frames data.Frames) int64 {
	size := 0
	for _, frame := range frames {
		for _, field := range frame.Fields {
			size += fieldBytes + field.Len()*cellBytes + textBytes(field)
			for _, label := range field.Labels {
				size += len(label)
			}
		}
	}
	return int64(size)
}

func textBytes(field *data.Field) (size int) {
	if kind := field.Type().NonNullableType(); kind != data.FieldTypeString && kind != data.FieldTypeJSON {
		return 0
	}
	for i := range field.Len() {
		switch cell, _ := field.ConcreteAt(i); cell := cell.(type) {
		case string:
			size += len(cell)
		case json.RawMessage:
			size += len(cell)
		}
	}
	return size
}
