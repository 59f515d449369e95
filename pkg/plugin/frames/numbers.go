package frames

import (
	"cmp"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

func totals(result answer.Result) *data.Frame {
	frame := data.NewFrame("")
	for i, field := range result.GroupBy {
		labels := make([]string, len(result.Groups))
		for row, group := range result.Groups {
			labels[row] = group.Labels[i]
		}
		frame.Fields = append(frame.Fields, data.NewField(string(field), nil, labels).SetConfig(&data.FieldConfig{DisplayNameFromDS: titleAmong(result.GroupBy, i), Description: field.Definition().Meaning}))
	}
	numbers := make([]*float64, len(result.Groups))
	for row, group := range result.Groups {
		numbers[row] = group.Total
	}
	frame.Fields = append(frame.Fields, measured(result.Measure, result.Measure.Title, nil, numbers))
	for _, more := range result.Beside {
		frame.Fields = append(frame.Fields, measured(more.Measure, more.Title, nil, more.Totals))
	}
	return frame
}

func series(result answer.Result) data.Frames {
	var frames data.Frames
	for _, group := range result.Groups {
		labels := data.Labels{}
		for i, field := range result.GroupBy {
			labels[string(field)] = group.Labels[i]
		}
		name := result.Measure.Title
		if len(group.Labels) > 0 {
			name = cmp.Or(strings.Join(group.Labels, " / "), `""`)
		}
		times := data.NewField("time", nil, result.Times).SetConfig(&data.FieldConfig{Interval: float64(result.Step.Milliseconds())})
		frames = append(frames, data.NewFrame("", times, measured(result.Measure, name, labels, group.Points)))
	}
	return frames
}

func measured(measure answer.Measure, name string, labels data.Labels, numbers []*float64) *data.Field {
	config := &data.FieldConfig{DisplayNameFromDS: name, Description: measure.Meaning, Unit: units[measure.Unit]}
	return data.NewField(measure.Name, labels, numbers).SetConfig(config)
}
