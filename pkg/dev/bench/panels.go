package bench

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// panel is one question, for the plugin and as SQL. The statement's last column is a number, and the others name it.
// It may use $range, $ackRange, $lookbackRange, $bucket (of the time column), $startBucket (of sent_at), $from and $to.
type panel struct {
	name, query string
	statement   sqlgen.Expr
}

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
	{"events by type", `{"queryType": "events", "view": "series", "groupBy": ["event"]}`, "SELECT event, $bucket, count(*)" + inRange + "TRUE GROUP BY 1, 2"},
	{
		"losses", `{"queryType": "drops", "view": "totals", "filters": [{"field": "class", "values": ["loss"]}]}`,
		"SELECT count(*)" + inRange + isDrop + " AND reason NOT IN ('no_subscribers', 'no_local', 'subscription_filter', 'packet_identifier_inuse')",
	},
	{"drops by reason", `{"queryType": "drops", "groupBy": ["reason"]}`, "SELECT reason, $bucket, count(*)" + inRange + isDrop + " GROUP BY 1, 2"},
	{"top dropped topics", `{"queryType": "drops", "view": "totals", "groupBy": ["topic"], "limit": 10}`, "SELECT topic, count(*)" + inRange + isDrop + topTen},
	{
		"deny ratio", `{"queryType": "denials", "measure": "ratio"}`,
		`SELECT $bucket, CAST(count(CASE WHEN "result" = 'deny' THEN 1 END) AS DOUBLE PRECISION) / count(*)` + inRange + isCheck + " GROUP BY 1",
	},
	{
		"top denied clients", `{"queryType": "denials", "view": "totals", "groupBy": ["clientid"], "limit": 10}`,
		"SELECT clientid, count(*)" + inRange + isCheck + ` AND "result" = 'deny'` + topTen,
	},
	{"disconnect reasons", `{"queryType": "disconnects", "view": "totals", "groupBy": ["reason"]}`, "SELECT reason, count(*)" + inRange + "event = 'client.disconnected' GROUP BY 1"},
	{"refused logins", `{"queryType": "loginFailures"}`, "SELECT $bucket, count(*)" + inRange + "event = 'client.connack' AND reason_code <> 'success' GROUP BY 1"},
}

var overview = append(counting[:len(counting):len(counting)],
	panel{"ack ratio", `{"queryType": "ackRatio"}`, "SELECT $startBucket, " + ackShare + pairs + " GROUP BY 1"},
	panel{"worst subscribers", `{"queryType": "ackRatio", "view": "totals", "groupBy": ["subscriber"], "limit": 10}`, "SELECT * FROM (SELECT clientid, " + ackShare + " AS acked" + pairs + " GROUP BY 1) shares ORDER BY 2, 1 LIMIT 10"},
)

// A list's statement gives the time of each row, and the plugin's answer is compared by its times.
var timeline = panel{
	"one client's timeline", fmt.Sprintf(`{"queryType": "events", "filters": [{"field": "clientid", "values": [%q]}]}`, fleet.Device(19_000)),
	"SELECT $millis AS at_ms, *" + inRange + "clientid = " + sqlgen.Literal(fleet.Device(19_000)) + ` ORDER BY "timestamp" DESC LIMIT 1000`,
}

func message(id string) panel {
	return panel{
		"a message by id", fmt.Sprintf(`{"queryType": "trace", "filters": [{"field": "msg_id", "values": [%q]}]}`, id),
		"SELECT $millis AS at_ms, *" + inRange + "id = " + sqlgen.Literal(id) + ` ORDER BY "timestamp"`,
	}
}
