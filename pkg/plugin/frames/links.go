package frames

import (
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Link is a question that a cell's value is asked about.
type Link struct {
	Title string `json:"title"`
	// Query lacks the filter on the value, which is on the field Filter.
	Query  map[string]any `json:"query"`
	Filter event.Field    `json:"filter"`
}

// wholeLife is how long a link follows a message. It may start from a delivery that came long after the publish.
const wholeLife = 7 * 86_400

var (
	clientLinks = []Link{
		{"Client's timeline", map[string]any{"queryType": "events", "view": answer.Logs}, event.Client},
		{"Client's sessions", map[string]any{"queryType": "sessions"}, event.ClientID},
		{"Diagnose this client", map[string]any{"queryType": "diagnose"}, event.ClientID},
	}
	// Links are by column, the most useful first. The catalog hands them to the front end.
	Links = map[event.Field][]Link{
		event.ClientID: clientLinks, event.Publisher: clientLinks, event.Subscriber: clientLinks,
		event.MessageID: {{"Trace this message", map[string]any{"queryType": "trace", "followSeconds": wholeLife}, event.MessageID}},
	}
)

// AddLinks makes the client ids and message ids in rows open their own questions in Explore, on the same data source.
func AddLinks(frames data.Frames, uid, name string) {
	for _, frame := range frames {
		custom, ours := frame.Meta.Custom.(Custom)
		if !ours || frame.Meta.Type != data.FrameTypeTable {
			continue
		}
		for _, field := range frame.Fields {
			for _, to := range Links[event.Field(field.Name)] {
				// literal stops the front end from taking an id such as ${x} for a variable.
				query := map[string]any{"literal": true, "filters": []any{map[string]any{"field": to.Filter, "op": "=", "values": []string{"${__value.raw}"}}}}
				for key, value := range to.Query {
					query[key] = value
				}
				// The other layouts hold no connections, so their links leave the choice of table open.
				if to.Filter != event.ClientID {
					query["table"] = custom.Table
				}
				field.Config.Links = append(field.Config.Links,
					data.DataLink{Title: to.Title, Internal: &data.InternalDataLink{Query: query, DatasourceUID: uid, DatasourceName: name}})
			}
		}
	}
}
