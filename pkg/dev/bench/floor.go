package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
)

// A dashboard's floor is the time that it takes to read the rows that it needs once for each kind of pass. Each
// statement reduces them to a few rows, so that sending results is no part of it.

// pass is a kind of work. Its statement has a place for a condition on the client.
type pass struct {
	name      string
	statement sqlgen.Expr
}

var (
	countsPass = pass{"counts", `SELECT event, reason, reason_code, "result", $bucket, count(*) FROM ` + table +
		" WHERE $range AND %s GROUP BY 1, 2, 3, 4, 5"}
	pairsPass = pass{"delivery pairs", `SELECT $startBucket, count(acked_at) FROM (SELECT min(CASE WHEN event = 'message.delivered' THEN "timestamp" END) AS sent_at,
min(CASE WHEN event = 'message.acked' THEN "timestamp" END) AS acked_at FROM ` + table + `
WHERE $ackRange AND event IN ('message.delivered', 'message.acked') AND qos > 0 AND %s GROUP BY id, clientid) pairs
WHERE sent_at >= $from AND sent_at < $to GROUP BY 1`}
	// These two are of the rows that only Traffic reads: a week earlier, and the sends of each publish.
	weekBeforePass = pass{"week before", `SELECT $bucket, count(*), sum(payload_size) FROM ` + table + ` WHERE $weekBefore AND event = 'message.publish' AND %s GROUP BY 1`}

	fanOutPass = pass{"fan-out", `SELECT count(published_at), sum(sends) FROM (SELECT min(CASE WHEN event = 'message.publish' THEN "timestamp" END) AS published_at,
count(CASE WHEN event = 'message.delivered' THEN 1 END) AS sends FROM ` + table + `
WHERE $ackRange AND event IN ('message.publish', 'message.delivered') AND %s GROUP BY id) messages`}

	statePass = pass{"client state", `SELECT count(CASE WHEN last_at > first_at AND (ended_at IS NULL OR began_at >= ended_at) THEN 1 END) FROM (
SELECT min("timestamp") AS first_at, max("timestamp") AS last_at, max(CASE WHEN event = 'client.connected' THEN "timestamp" END) AS began_at,
max(CASE WHEN event = 'client.disconnected' THEN "timestamp" END) AS ended_at FROM ` + table + `
WHERE $lookbackRange AND event NOT IN ('message.delivered', 'delivery.dropped') AND %s GROUP BY clientid) clients`}
	subscriptionsPass = pass{"subscriptions", `SELECT count(CASE WHEN began_at IS NOT NULL AND (ended_at IS NULL OR began_at >= ended_at) THEN 1 END) FROM (
SELECT max(CASE WHEN event IN ('session.subscribed', 'client.connected') THEN "timestamp" END) AS began_at,
max(CASE WHEN event IN ('session.unsubscribed', 'client.disconnected') THEN "timestamp" END) AS ended_at FROM ` + table + `
WHERE $lookbackRange AND event IN ('session.subscribed', 'session.unsubscribed', 'client.connected', 'client.disconnected') AND %s
GROUP BY clientid, topic) held`}
)

// passesOf says what each question that a dashboard asks must read. A trace follows the newest messages, or one, so it
// needs no pass over the deliveries of its range.
var passesOf = map[string][]pass{
	"events": {countsPass}, "lifecycle": {countsPass}, "disconnects": {countsPass}, "loginFailures": {countsPass},
	"denials": {countsPass}, "drops": {countsPass}, "publishes": {countsPass}, "pipeline": {countsPass}, "trace": {countsPass}, "commands": {countsPass},
	"ackRatio": {pairsPass}, "latency": {pairsPass},
	"sessions": {statePass}, "outages": {statePass}, "clients": {statePass}, "gaps": {statePass}, "subscriptions": {subscriptionsPass}, "sharedGroups": {countsPass, subscriptionsPass},
	"diagnose": {countsPass, pairsPass, statePass},
}

// floorOf gives one statement for each kind of pass that the panels need. The dashboard of one client reads its rows alone.
func floorOf(panels []panel, ofOneClient bool) (floor []panel, err error) {
	whose := sqlgen.True
	if ofOneClient {
		whose = "clientid = " + sqlgen.Literal(fleet.Device(0))
	}
	for _, one := range panels {
		var asked struct {
			QueryType, View, Only, PeriodSeconds string
			Beside                               []string
			ExpectSubscribers                    bool
		}
		if err := json.Unmarshal([]byte(one.query), &asked); err != nil {
			return nil, err
		}
		if passesOf[asked.QueryType] == nil {
			return nil, fmt.Errorf("the question %q has no floor: add it to passesOf", asked.QueryType)
		}
		passes := passesOf[asked.QueryType]
		if asked.ExpectSubscribers {
			passes = slices.Concat(passes, passesOf["subscriptions"])
		}
		if slices.Contains(asked.Beside, "publishes.fanOut") {
			passes = append(slices.Clone(passes), fanOutPass)
		}
		if asked.PeriodSeconds == "7d" {
			passes = append(slices.Clone(passes), weekBeforePass)
		}
		if asked.Only != "" || asked.View == "traits" {
			passes = slices.Concat(passes, passesOf["clients"])
		}
		for _, needed := range passes {
			if !slices.ContainsFunc(floor, func(p panel) bool { return p.name == needed.name }) {
				floor = append(floor, panel{name: needed.name, statement: sqlgen.Format(needed.statement, whose)})
			}
		}
	}
	slices.SortFunc(floor, func(a, b panel) int { return strings.Compare(a.name, b.name) })
	return floor, nil
}
