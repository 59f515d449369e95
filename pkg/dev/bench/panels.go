package bench

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// panel is one question, for the plugin and as SQL. The statement's last column is a number, and the others name it.
// It may use $range, $ackRange, $lookbackRange, $bucket (of the time column), $startBucket (of sent_at), $from and $to.
type panel struct {
	name, query string
	statement   sqlgen.Expr
	// earlier moves the plugin's range back.
	earlier int64
}

func (p panel) rangeOf(span timegrid.Span) timegrid.Span { return span.Widened(p.earlier, -p.earlier) }

const (
	table sqlgen.Expr = "emqx_full_link_events"

	isDrop   sqlgen.Expr = "event IN ('message.dropped', 'delivery.dropped')"
	isCheck  sqlgen.Expr = "event = 'client.check_authz_complete'"
	inRange  sqlgen.Expr = " FROM " + table + " WHERE $range AND "
	topTen   sqlgen.Expr = " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
	ackShare sqlgen.Expr = "CAST(count(CASE WHEN acked_at <= sent_at + INTERVAL '60 seconds' THEN 1 END) AS DOUBLE PRECISION) / count(sent_at)"
	// One pass and no join, which is the quickest form. It is exact on this fleet, where no resend comes a window late.
	pairs sqlgen.Expr = ` FROM (SELECT clientid, min(CASE WHEN event = 'message.delivered' THEN "timestamp" END) AS sent_at,
min(CASE WHEN event = 'message.acked' THEN "timestamp" END) AS acked_at
FROM ` + table + ` WHERE $ackRange AND event IN ('message.delivered', 'message.acked') AND qos > 0 GROUP BY id, clientid) pairs
WHERE sent_at >= $from AND sent_at < $to`
)

var counting = []panel{
	{name: "events by type", query: `{"queryType": "events", "view": "series", "groupBy": ["event"]}`, statement: "SELECT event, $bucket, count(*)" + inRange + "TRUE GROUP BY 1, 2"},
	{
		name: "losses", query: `{"queryType": "drops", "view": "totals", "filters": [{"field": "class", "values": ["loss"]}]}`,
		statement: "SELECT count(*)" + inRange + isDrop + " AND reason NOT IN ('no_subscribers', 'no_local', 'subscription_filter', 'packet_identifier_inuse')",
	},
	{name: "drops by reason", query: `{"queryType": "drops", "groupBy": ["reason"]}`, statement: "SELECT reason, $bucket, count(*)" + inRange + isDrop + " GROUP BY 1, 2"},
	{name: "top dropped topics", query: `{"queryType": "drops", "view": "totals", "groupBy": ["topic"], "limit": 10}`, statement: "SELECT topic, count(*)" + inRange + isDrop + topTen},
	{
		name: "deny ratio", query: `{"queryType": "denials", "measure": "ratio"}`,
		statement: `SELECT $bucket, CAST(count(CASE WHEN "result" = 'deny' THEN 1 END) AS DOUBLE PRECISION) / count(*)` + inRange + isCheck + " GROUP BY 1",
	},
	{
		name: "top denied clients", query: `{"queryType": "denials", "view": "totals", "groupBy": ["clientid"], "limit": 10}`,
		statement: "SELECT clientid, count(*)" + inRange + isCheck + ` AND "result" = 'deny'` + topTen,
	},
	{name: "disconnect reasons", query: `{"queryType": "disconnects", "view": "totals", "groupBy": ["reason"]}`, statement: "SELECT reason, count(*)" + inRange + "event = 'client.disconnected' GROUP BY 1"},
	{name: "refused logins", query: `{"queryType": "loginFailures"}`, statement: "SELECT $bucket, count(*)" + inRange + "event = 'client.connack' AND reason_code <> 'success' GROUP BY 1"},
}

var overview = append(counting[:len(counting):len(counting)],
	panel{name: "ack ratio", query: `{"queryType": "ackRatio"}`, statement: "SELECT $startBucket, " + ackShare + pairs + " GROUP BY 1"},
	panel{name: "worst subscribers", query: `{"queryType": "ackRatio", "view": "totals", "groupBy": ["subscriber"], "limit": 10}`, statement: "SELECT * FROM (SELECT clientid, " + ackShare + " AS acked" + pairs + " GROUP BY 1) shares ORDER BY 2, 1 LIMIT 10"},
)

// A list's statement gives the time of each row, and the plugin's answer is compared by its times.
var timeline = panel{
	name: "one client's timeline", query: fmt.Sprintf(`{"queryType": "events", "filters": [{"field": "clientid", "values": [%q]}]}`, fleet.Device(19_000)),
	statement: "SELECT $millis AS at_ms, *" + inRange + "clientid = " + sqlgen.Literal(fleet.Device(19_000)) + ` ORDER BY "timestamp" DESC LIMIT 1000`,
}

func message(id string) panel {
	return panel{
		name: "a message by id", query: fmt.Sprintf(`{"queryType": "trace", "filters": [{"field": "msg_id", "values": [%q]}]}`, id),
		statement: "SELECT $millis AS at_ms, *" + inRange + "id = " + sqlgen.Literal(id) + ` ORDER BY "timestamp"`,
	}
}
