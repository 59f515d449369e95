package frames

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// bodyFields are what a log line shows without being opened. Every field is among its labels.
var bodyFields = []event.Field{
	event.ClientID, event.Reason, event.Action, event.Result, event.Topic, event.QoS, event.Publisher, event.Peername, event.Payload,
}

func logs(table *answer.Table) *data.Frame {
	frame := data.NewFrame("",
		data.NewField("timestamp", nil, []time.Time{}),
		data.NewField("body", nil, []string{}),
		data.NewField("severity", nil, []string{}),
		data.NewField("id", nil, []string{}),
		data.NewField("labels", nil, []json.RawMessage{}),
	)
	seen := map[string]int{}
	for _, cells := range table.Rows {
		at, _ := cells[0].(time.Time)
		labels, meaning := labelsOf(table.Columns[1:], cells[1:])
		encoded, _ := json.Marshal(labels) // A map of strings always encodes.
		// An id must be unique, and the same at every refresh. Two rows can be alike in every field.
		id := fmt.Sprintf("%d-%.8x", at.UnixMilli(), sha256.Sum256(encoded))
		seen[id]++
		severity := event.SeverityOf(labels[event.Event], labels[event.Reason], labels[event.Result])
		frame.AppendRow(at, body(labels, meaning), string(severity), fmt.Sprintf("%s-%d", id, seen[id]), json.RawMessage(encoded))
	}
	return frame
}

func labelsOf(columns []event.Field, cells []any) (labels map[event.Field]string, meaning string) {
	labels = map[event.Field]string{}
	for i, cell := range cells {
		switch cell := cell.(type) {
		case nil:
		case time.Time:
			labels[columns[i]] = cell.Format(time.RFC3339Nano)
		default:
			labels[columns[i]] = fmt.Sprint(cell)
		}
	}
	meaning = labels[event.Meaning]
	delete(labels, event.Meaning)
	return labels, meaning
}

func body(labels map[event.Field]string, meaning string) string {
	words := []string{quoted(labels[event.Event])}
	for _, field := range bodyFields {
		if value, ok := labels[field]; ok {
			words = append(words, string(field)+"="+quoted(value))
		}
	}
	if meaning != "" {
		words = append(words, "meaning="+quoted(meaning))
	}
	return strings.Join(words, " ")
}

// quoted keeps a device's text from passing for another field or line.
func quoted(value string) string {
	if escaped := strconv.Quote(value); value == "" || strings.ContainsAny(value, " =") || escaped != `"`+value+`"` {
		return escaped
	}
	return value
}
