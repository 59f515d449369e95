package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// measureOf works a measure out from the ledger.
func measureOf(measure string, commands []trueCommand) float64 {
	var times []int64
	for _, c := range commands {
		if c.outcome == "answered" {
			times = append(times, c.took)
		}
	}
	slices.Sort(times)
	switch all, answered := float64(len(commands)), float64(len(times)); {
	case measure == "count":
		return all
	case measure == "delivered":
		return float64(len(keeping(commands, func(c trueCommand) bool { return c.outcome != "dropped" && c.outcome != "notSent" })))
	case measure == "acked":
		return float64(len(keeping(commands, func(c trueCommand) bool { return c.isAcked })))
	case measure == "answered":
		return answered
	case measure == "unanswered":
		return all - answered
	case times == nil:
		return 0
	case measure == "ratio":
		return answered / all
	}
	return float64(times[(len(times)*map[string]int{"p50": 50, "p95": 95}[measure]+99)/100-1])
}

func (f *commandedFleet) numbers(measure, group string, from, to int64) map[string]float64 {
	groups, numbers := map[string][]trueCommand{}, map[string]float64{}
	for _, c := range f.ledger {
		label := map[string]string{"target": c.target, "outcome": c.outcome, "subscriber": c.device, "subscriber.attr.fw": c.firmware, "publisher.attr.fw": "server"}[group]
		if from <= c.at && c.at < to {
			groups[label] = append(groups[label], c)
		}
	}
	for label, commands := range groups {
		if value := measureOf(measure, commands); value != 0 {
			numbers[label] = value
		}
	}
	return numbers
}

func TestCommandsAreWhatTheSimulatedDevicesReallyDid(t *testing.T) {
	t.Parallel()
	f, start := simulateCommands(1), commandsStart()
	require.Len(t, f.numbers("count", "outcome", 0, never), 5)
	database := newDatabase(t, longLived(f.rows...))
	// The ends lie between a command and its reply.
	slow := keeping(f.ledger, func(c trueCommand) bool { return c.took > timegrid.Second })
	slices.SortFunc(slow, func(a, b trueCommand) int { return cmp.Compare(a.at, b.at) })
	periods := []period{{slow[10].at + 1, slow[len(slow)-10].at + 1, 15 * timegrid.Minute}, {start - timegrid.Hour, start + 4*timegrid.Hour, timegrid.Hour}}
	narrow := timegrid.Policy{Widest: 5 * timegrid.Minute, PerStatement: 9, MostRows: 200}
	for name, s := range map[string]source{
		"cached": open(t, database, nil), "in small slices": openIn(t, database.Settings(map[string]any{"cacheMegabytes": 0}), clockAt(simulatedDay(6), narrow)),
	} {
		for _, p := range periods {
			c, rows, want := trial{period: p, t: t, source: s}, commandsOn("rows"), []string{}
			for _, one := range f.ledger {
				if p.from <= one.at && one.at < p.to {
					want = append(want, joinLabels([]string{ms(one.at), one.id, backendID, one.target, one.outcome, map[bool]string{true: ms(one.took)}[one.took > 0], one.device}))
				}
			}
			c.wantLines(want, c.ask(rows).pick("time", "msg_id", "publisher", "target", "outcome", "reply_ms", "subscriber"), rows)
			if name != "cached" {
				continue
			}
			for _, measure := range []string{"ratio", "count", "delivered", "acked", "answered", "unanswered", "p50", "p95"} {
				for _, group := range []string{"", "target", "outcome", "subscriber", "subscriber.attr.fw", "publisher.attr.fw"} {
					c.wantTotals(f.numbers(measure, group, p.from, p.to), commandsOn("totals", group).of(measure))
				}
			}
			c.wantSeries(func(from, to int64) map[string]float64 { return f.numbers("count", "outcome", from, to) }, commandsOn("series", "outcome").of("count"))
			c.wantTotals(map[string]float64{"": f.numbers("unanswered", "subscriber.attr.fw", p.from, p.to)["2.0"]}, commandsOn("totals").of("unanswered").where("subscriber.attr.fw", "=", "2.0"))
			c.wantTotals(map[string]float64{"": f.numbers("count", "outcome", p.from, p.to)["notSent"]}, commandsOn("totals").of("count").where("outcome", "=", " NOTSENT"))
			c.wantTotals(map[string]float64{"": f.numbers("count", "subscriber", p.from, p.to)["meter 1"]}, commandsOn("totals").of("count").where("client", "=", "meter 1"))
		}
	}
	s, p := open(t, database, nil), periods[0]
	series := trial{period: p, t: t, source: s}.ask(commandsOn("series").of("p95")).seriesLines()
	require.Equal(t, p.lines(func(from, to int64) map[string]float64 { return f.numbers("p95", "", from, to) })[""], series[0].Numbers)
	exported := s.export(t, commandsOn("totals", "target").between(0, simulatedDay(6)), "ndjson").rows()
	require.Len(t, exported, len(f.ledger))
	for _, measure := range []string{"delivered", "acked", "answered", "unanswered"} {
		require.Len(t, s.export(t, commandsOn("totals").of(measure).between(p.from, p.to), "ndjson").rows(), int(f.numbers(measure, "", p.from, p.to)[""]), measure)
	}
	require.Len(t, s.export(t, commandsOn("traits").between(p.from, p.to), "ndjson").rows(), int(f.numbers("unanswered", "", p.from, p.to)[""]))
}

func message(offset float64, from, topic string, more ...any) testdb.Row {
	own := []any{"id", messageID(second(offset), len(topic)), "clientid", from, "peername", "10.0.0.1:1", "topic", topic, "qos", 1}
	return row(second(offset), publish, append(own, more...)...)
}

// The model is the definition, over the whole table: each reply in turn answers the oldest command that it may.
func TestAReplyAnswersTheSameCommandInEveryRange(t *testing.T) {
	t.Parallel()
	d, start := roll(3), commandsStart()
	type exchanged struct {
		at                  int64
		isReply             bool
		target, correlation string
		took                string
	}
	var all []*exchanged
	// One target is polled for hours. It loses one reply, so each later one answers the command before its own.
	for at := start; at < start+3*timegrid.Hour; at += 20 * timegrid.Second {
		if all = append(all, &exchanged{at: at, target: "polled"}); at != start+timegrid.Minute {
			all = append(all, &exchanged{at: at + 100, target: "polled", isReply: true})
		}
	}
	for at := start + 2*timegrid.Hour; at < start+3*timegrid.Hour; at += 1000 * (1 + d.Int64N(7)) {
		all = append(all, &exchanged{at: at, isReply: d.IntN(2) == 0, target: d.pick("a", "b"), correlation: d.pick("", "", "01", "02")})
	}
	slices.SortStableFunc(all, func(a, b *exchanged) int { return cmp.Compare(a.at, b.at) })
	var rows []testdb.Row
	for i, one := range all {
		made := row(one.at, publish, "id", messageID(one.at, i), "peername", "10.0.0.1:1", "topic", "cmd/"+one.target+map[bool]string{false: "/req", true: "/res"}[one.isReply])
		if rows = append(rows, made); one.correlation != "" {
			made["correlation_data"] = one.correlation
		}
		open := keeping(all[:i], func(c *exchanged) bool {
			return one.isReply && !c.isReply && c.took == "" && c.target == one.target && one.at-c.at <= replyWindow && (c.correlation == "" || one.correlation == "" || c.correlation == one.correlation)
		})
		if same := keeping(open, func(c *exchanged) bool { return c.correlation == one.correlation }); one.correlation != "" && len(same) > 0 {
			open = same
		}
		if len(open) > 0 {
			open[0].took = ms(one.at - open[0].at)
		}
	}
	s := open(t, newDatabase(t, longLived(rows...)), nil)
	for range 6 {
		from := start + 2*timegrid.Hour + d.Int64N(50*timegrid.Minute)
		c, want := trial{period: period{from: from, to: from + d.Int64N(20*timegrid.Minute)}, t: t, source: s}, []string{}
		for _, one := range all {
			if !one.isReply && c.from <= one.at && one.at < c.to {
				want = append(want, joinLabels([]string{ms(one.at), one.target, one.took}))
			}
		}
		c.wantLines(want, c.ask(commandsOn("rows")).pick("time", "target", "reply_ms"), commandsOn("rows"))
	}
}

func TestACommandIsPendingUntilItIsAnsweredOrItsWindowHasPassed(t *testing.T) {
	table := longLived(message(10, "app", "cmd/old/req"), message(80, "app", "cmd/quick/req"), message(81, "quick", "cmd/quick/res"), message(85, "app", "cmd/young/req"),
		row(second(20), messageDropped, "id", "R", "clientid", "app", "topic", "cmd/refused/req", "reason", "receive_maximum_exceeded"),
		row(second(1), delivered, "id", "X", "clientid", "x", "topic", "other", "qos", 0))
	s := openIn(t, newDatabase(t, table).Settings(nil), clockAt(second(100), timegrid.DefaultPolicy))
	rows := s.ask(t, commandsOn("rows"))
	require.Equal(t, []string{"young | pending", "quick | answered", "refused | dropped", "old | notSent"}, rows.pick("target", "outcome"))
	require.Equal(t, []string{"pending"}, rows.codes())
	for measure, want := range map[string]float64{"ratio": 1.0 / 3, "count": 4, "unanswered": 2} {
		require.Equal(t, want, s.send(t, commandsOn("totals").of(measure).dataQuery(), fromAnAlert).valid(measure).value(), measure)
	}
}

func TestTargetsAreTheLevelsThatTheWildcardsMatch(t *testing.T) {
	s := open(t, newDatabase(t, longLived(
		message(1, "app", "site/a/dev/7/do/reboot/now"), message(2, "7", "done/a/7/reboot/now"), message(3, "app", "site/a/dev/8/do"), message(4, "8", "done/b/8"),
		message(5, "app", "50%_x/ping"), message(6, "app", "50abx/ping"), message(7, "x", "50%_x/pong"), message(8, "app", "$sys/ping"))), nil)
	for topics, want := range map[[2]string][]string{
		{" site/+/dev/+/do/# ", "$share/g/done/+/+/#"}: {"a/8 | ", "a/7/reboot/now | 1000"},
		{"50%_x/ping", "50%_x/pong"}:                   {" | 2000"},
		{"+/ping", "+/pong"}:                           {"50abx | ", "50%_x | 2000"},
		{"50%_x/#", "50%_x/pong/#"}:                    {"ping | "},
	} {
		assert.Equal(t, want, s.ask(t, query{QueryType: "commands", View: "rows", Requests: topics[0], Replies: topics[1]}).pick("target", "reply_ms"), topics)
	}
	for topics, key := range map[[2]string]string{
		{" ", "a"}: "requestTopic", {"a", ""}: "replyTopic", {"a/#/b", "b/#"}: "requestTopic", {"a/+/+", "b/+"}: "replyTopic", {"a/+", "a/+"}: "replyTopic", {"a/\x00", "b"}: "requestTopic",
	} {
		problems := lenient.Problems(s.send(t, query{QueryType: "commands", Requests: topics[0], Replies: topics[1]}.dataQuery(), nil).Error)
		assert.Equal(t, []string{key}, slices.Collect(maps.Keys(problems)), topics)
	}
}

func TestWhatATableCannotTellOfCommandsIsNotRecorded(t *testing.T) {
	t.Parallel()
	f := simulateCommands(2)
	within := func(q query) query { return q.between(commandsStart(), simulatedDay(6)) }
	having := func(keep func(testdb.Row) bool) source {
		return open(t, newDatabase(t, longLived(keeping(f.rows, keep)...)), nil)
	}
	isReply := func(r testdb.Row) bool {
		topic, _ := r["topic"].(string)
		return len(topic) > 4 && topic[len(topic)-4:] == "/res"
	}
	count := commandsOn("totals").of("count")

	having(func(r testdb.Row) bool { return r["event"] != publish }).ask(t, within(count)).requireNotRecorded(publish)
	having(func(r testdb.Row) bool { return r["event"] != publish || !isReply(r) }).ask(t, within(commandsOn("totals"))).requireNotRecorded("cmd/+/res")
	open(t, newDatabase(t, longLived(f.rows...)), map[string]any{"scope": filters("client", "=", backendID)}).ask(t, within(commandsOn("totals"))).requireNotRecorded("scope")
	open(t, public, nil).ask(t, count.on(recorded.Audit)).requireNotRecorded("cmd/+/req")

	chosen := longLived(message(1, "app", "cmd/a/req", "recorded_topics", `["cmd/+/req"]`))
	chosen.Columns = append(chosen.Columns, testdb.Column{Name: "recorded_topics", Type: "STRING"})
	open(t, newDatabase(t, chosen), nil).ask(t, commandsOn("totals")).requireNotRecorded("cmd/+/req")

	publishes := having(func(r testdb.Row) bool { return r["event"] == publish })
	require.Equal(t, measureOf("ratio", f.ledger), publishes.send(t, within(commandsOn("totals")).dataQuery(), fromAnAlert).valid("ratio").value())
	require.Contains(t, publishes.ask(t, within(commandsOn("rows"))).codes(), "partlyRecorded")
	for _, q := range []query{count.of("delivered"), count.of("acked"), count.where("outcome", "=", "dropped"), count.where("outcome", "!=", "notSent")} {
		publishes.ask(t, within(q)).requireNotRecorded(delivered)
	}

	// Devices that all fail to reply are no reason for an alert to go blind.
	silent := having(func(r testdb.Row) bool { return !isReply(r) }).send(t, within(commandsOn("totals")).dataQuery(), fromAnAlert).valid("silent")
	require.Equal(t, 0.0, silent.value())
	require.Contains(t, silent.noticeText(), `Nothing was published on "cmd/+/res"`)
}

func TestWithoutCorrelationDataRepliesAreMatchedByTopic(t *testing.T) {
	rows := []testdb.Row{message(1, "app", "cmd/a/req", "correlation_data", "01"), message(2, "app", "cmd/a/req", "correlation_data", "02"), message(3, "a", "cmd/a/res", "correlation_data", "02")}
	require.Equal(t, []string{"1000", ""}, open(t, newDatabase(t, longLived(rows...)), nil).ask(t, commandsOn("rows")).column("reply_ms"))
	require.Equal(t, []string{"", "2000"}, open(t, newDatabase(t, recording.FullLinkTable(rows...)), nil).ask(t, commandsOn("rows")).column("reply_ms"))
}

func TestTheDevicesThatDoNotReplyHaveTraits(t *testing.T) {
	s := open(t, newDatabase(t, longLived(times(60, func(i float64) []testdb.Row {
		id, firmware := fmt.Sprint("d", i), fmt.Sprint(int(i)%3)
		rows := []testdb.Row{connect(1, id, "10.0.0.1:1", "client_attrs", fmt.Sprintf(`{"fw":%q}`, firmware)), message(10+i, "app", "cmd/"+id+"/req")}
		if firmware != "2" {
			rows = append(rows, message(10.5+i, id, "cmd/"+id+"/res"))
		}
		return rows
	})...)), nil)
	require.Equal(t, []string{"client.attr.fw | 2 | 20 | 20"}, s.ask(t, commandsOn("traits")).pick("field", "value", "affected", "clients"))
}
