package recording

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// tracesRows writes what the traces layout's three rules would have. The recorded payloads hold neither a counter nor
// the device's clock, so msg and publish_at stay NULL.
func tracesRows(raw []testdb.Row) []testdb.Row {
	var rows []testdb.Row
	for _, source := range raw {
		row := testdb.Row{
			testdb.Time: source[testdb.Time], "event": source["event"], "msg_id": source["id"], "trace_key": source["id"],
			"topic": source["topic"], "qos": source["qos"], "pub_clientid": source["from_clientid"], "sub_clientid": source["clientid"],
		}
		switch source["event"] {
		case "message.publish":
			row["pub_clientid"], row["sub_clientid"], row["emqx_received_at"] = source["clientid"], nil, source["publish_received_at"]
		case "message.delivered":
			row["emqx_delivered_at"] = source[testdb.Time]
		case "message.acked":
			row["sub_ack_at"] = source[testdb.Time]
		default:
			continue
		}
		rows = append(rows, row)
	}
	return rows
}

// recommendedRows writes what a full-link rule that also selects "#" would have, with payloads off.
func recommendedRows(raw []testdb.Row) []testdb.Row {
	var rows []testdb.Row
	for _, source := range raw {
		if strings.HasPrefix(source["event"].(string), "alarm.") {
			continue
		}
		row := maps.Clone(source)
		delete(row, "payload")
		if attributes, ok := row["client_attrs"]; ok {
			encoded, _ := json.Marshal(attributes) // It was decoded from JSON.
			row["client_attrs"] = string(encoded)
		}
		if binary, ok := row["clientid"].(map[string]any); ok {
			id, _ := base64.StdEncoding.DecodeString(binary["base64"].(string))
			row["clientid"] = fmt.Sprintf("hex:%X", id)
		}
		rows = append(rows, row)
	}
	return rows
}
