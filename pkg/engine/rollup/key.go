package rollup

import (
	"bytes"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
)

// A group's key is its labels in one text. Keys sort as the labels do.
const (
	labelEnd   = "\x00\x01"
	escapedNUL = "\x00\xff"
)

func appendLabel(key, label []byte) []byte {
	if bytes.IndexByte(label, 0) >= 0 {
		label = bytes.ReplaceAll(label, []byte{0}, []byte(escapedNUL))
	}
	return append(append(key, label...), labelEnd...)
}

// AppendKey is KeyOf for a row's cells.
func AppendKey(key []byte, cells db.Row) []byte {
	for _, cell := range cells {
		if cell == nil || bytes.IndexByte(cell, '(') >= 0 {
			cell = []byte(answer.Labels(db.Row{cell})[0])
		}
		key = appendLabel(key, cell)
	}
	return key
}

// LabelsOf undoes KeyOf.
func LabelsOf(key []byte) []string {
	labels := strings.Split(string(key), labelEnd)
	for i, label := range labels {
		labels[i] = strings.ReplaceAll(label, escapedNUL, "\x00")
	}
	return labels[:len(labels)-1]
}

// cellsOf undoes answer.Labels.
func cellsOf(labels []string) db.Row {
	cells := make(db.Row, len(labels))
	for i, label := range labels {
		if label != answer.NoValue {
			cells[i] = []byte(answer.Unlabel(label))
		}
	}
	return cells
}
