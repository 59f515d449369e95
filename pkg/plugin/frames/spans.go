package frames

import (
	"encoding/json"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

// OpenTelemetry's status codes.
const (
	statusUnset int64 = 0
	statusError int64 = 2
)

// spans is in the form of Grafana's trace view, which takes times as numbers of milliseconds.
func spans(all []answer.Span) *data.Frame {
	frame := data.NewFrame("",
		data.NewField("traceID", nil, []string{}),
		data.NewField("spanID", nil, []string{}),
		data.NewField("parentSpanID", nil, []string{}),
		data.NewField("operationName", nil, []string{}),
		data.NewField("serviceName", nil, []string{}),
		data.NewField("serviceTags", nil, []json.RawMessage{}),
		data.NewField("startTime", nil, []float64{}),
		data.NewField("duration", nil, []float64{}).SetConfig(&data.FieldConfig{Unit: "ms"}),
		data.NewField("statusCode", nil, []int64{}),
		data.NewField("tags", nil, []json.RawMessage{}),
	)
	for _, span := range all {
		status := statusUnset
		if span.Failed {
			status = statusError
		}
		frame.AppendRow(span.Trace, span.ID, span.Parent, span.Operation, span.Client, tags([][2]string{{"clientid", span.Client}}),
			float64(span.Start), float64(span.End-span.Start), status, tags(span.Tags))
	}
	return frame
}

func tags(pairs [][2]string) json.RawMessage {
	objects := make([]map[string]string, len(pairs))
	for i, pair := range pairs {
		objects[i] = map[string]string{"key": pair[0], "value": pair[1]}
	}
	encoded, _ := json.Marshal(objects) // Maps of strings always encode.
	return encoded
}
