package frames

import (
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/event"
)

// link is a question that a cell's value is asked about.
type link struct {
	title string
	// query lacks the filter on the value.
	query  map[string]any
	filter event.Field
}

// wholeLife is how long a link follows a message. It may start from a delivery that came long after the publish.
const wholeLife = 7 * 86_400

var (
	clientLinks = []link{
		{"Client's timeline", map[string]any{"queryType": "events", "view": audit.Logs}, event.Client},
		{"Client's sessions", map[string]any{"queryType": "sessions"}, event.ClientID},
		{"Diagnose this client", map[string]any{"queryType": "diagnose"}, event.ClientID},
	}
	links = map[event.Field][]link{
		event.ClientID: clientLinks, event.Publisher: clientLinks, event.Subscriber: clientLinks,
		event.MessageID: {{"Trace this message", map[string]any{"queryType": "trace", "followSeconds": wholeLife}, event.MessageID}},
	}
)

// Link makes the client ids and message ids in rows open their own questions in Explore, on the same data source.
func Link(frames data.Frames, uid, name string) {
	for _, frame := range frames {
		custom, ours := frame.Meta.Custom.(Custom)
		if !ours || frame.Meta.Type != data.FrameTypeTable {
			continue
		}
		for _, field := range frame.Fields {
			for _, to := range links[event.Field(field.Name)] {
				// literal stops the front end from taking an id such as ${x} for a variable.
				query := map[string]any{"literal": true, "filters": []any{map[string]any{"field": to.filter, "op": "=", "values": []string{"${__value.raw}"}}}}
				for key, value := range to.query {
					query[key] = value
				}
				// The other layouts hold no connections, so their links leave the choice of table open.
				if to.filter != event.ClientID {
					query["table"] = custom.Table
				}
				field.Config.Links = append(field.Config.Links,
					data.DataLink{Title: to.title, Internal: &data.InternalDataLink{Query: query, DatasourceUID: uid, DatasourceName: name}})
			}
		}
	}
}
