package frames

import (
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// timeline has a frame for each client and no other columns, since the panel makes a lane of every field.
func timeline(lanes []answer.Lane) data.Frames {
	var frames data.Frames
	for _, lane := range lanes {
		states := data.NewField(string(event.State), data.Labels{string(event.ClientID): lane.Client}, lane.States)
		states.Config = &data.FieldConfig{DisplayNameFromDS: lane.Client, Description: "Whether the client was connected. Each state lasts until the next."}
		frames = append(frames, data.NewFrame("", data.NewField(string(event.Time), nil, lane.Times), states))
	}
	return frames
}
