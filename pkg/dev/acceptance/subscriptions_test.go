package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func expecting() query { return query{QueryType: "trace", View: "rows", Expect: true} }

// aboutSubscriptions are the shapes of a question, over the whole recording and over parts that cut through scenarios.
func aboutSubscriptions(question string) (queries []query) {
	all := list(question)
	shapes := []query{all, all.where("topic", "overlaps", "+/shared/#")}
	if question == "subscriptions" {
		shapes = append(shapes,
			query{QueryType: question, View: "rows", Limit: 7, Order: "asc", Lookback: 20},
			all.where("ended_by", "!=", "disconnect"), all.where("clientid", "=", awkwardNames...), all.where("share_group", "=", "workers").where("qos", ">", "0"),
			total(question), total(question, "clientid", "topic"), total(question, "ended_by", "share_group").of("ended"),
			query{QueryType: question, View: "totals", Measure: "ended", GroupBy: []string{"topic.2", "qos", "username"}, Limit: 5},
			expecting().where("publisher", "prefix", "sessionend", "shared", "redispatch", "will", "queuefull", "acl"), expecting().where("outcome", "=", "notSent"))
	}
	for _, q := range shapes {
		queries = append(queries, q, q.between(at(10*time.Second+321*time.Millisecond), at(52*time.Second+777*time.Millisecond)))
	}
	return queries
}

func TestSubscriptionsAgreeWithTheModelOnEveryTable(t *testing.T) {
	for _, table := range sweptTables() {
		t.Run(table.Name, func(t *testing.T) {
			t.Parallel()
			s, m := open(t, newDatabase(t, table), nil), model{facts: factsOf(table), now: time.Now()}
			for _, q := range slices.Concat(aboutSubscriptions("subscriptions"), aboutSubscriptions("sharedGroups")) {
				compare(t, s, m, q)
			}
		})
	}
}

func TestSubscriptionsAgreeWithTheLedger(t *testing.T) {
	var want []string
	for _, entry := range recorded.Ledger {
		if code, answered := entry["ack_code"].(int64); entry["op"] == "subscribe" && answered && code < 0x80 {
			group, topicFilter := splitShare(entry["topic"].(string))
			want = append(want, joinLabels([]string{entry["clientid"].(string), topicFilter, group, ms(code)}))
		}
	}
	s := open(t, newDatabase(t, recorded.Recommended), nil)
	got := s.ask(t, list("subscriptions").where("clientid", "!~", "lifecycle-.*"))
	require.ElementsMatch(t, want, got.pick("clientid", "topic", "share_group", "qos"))

	// The broker told these clients that their sessions had lived on, and the last of them never left.
	held := ledger(func(e testdb.Row) bool { return e["session_present"] == true || e["clientid"] == "steady-sink" })
	ends := map[string]string{"sessionend-expires": "expiry", "sessionend-cleaned": "cleanStart", "unsub-sub": "unsubscribe", "shared-worker-01": "unsubscribe"}
	for _, found := range got.rows() {
		if id := found["clientid"]; held[id] != nil || ends[id] != "" {
			require.Equal(t, ends[id], found["ended_by"], id)
		} else {
			require.Equal(t, "disconnect", found["ended_by"], id)
		}
	}
	require.ElementsMatch(t, slices.Collect(maps.Keys(held)), slices.Collect(maps.Keys(s.ask(t, total("subscriptions", "clientid")).totals())))

	// Only these messages vanished with no row of their fate.
	notSent := s.ask(t, expecting().where("outcome", "=", "notSent")).pick("subscriber", "subscriber_state", "publisher", "publisher_state")
	require.ElementsMatch(t, slices.Concat(
		slices.Repeat([]string{"sessionend-cleaned | offline | sessionend-pub | online"}, 4), slices.Repeat([]string{"sessionend-expires | offline | sessionend-pub | online"}, 4)), notSent)

	received := ledger(op("receive"))
	members := s.ask(t, list("sharedGroups")).rows()
	require.Len(t, members, 5)
	for _, member := range members {
		require.Equal(t, fmt.Sprint(received[member["clientid"]]), member["deliveries"])
	}
}

// script writes the rows of clients that each keep one address.
type script struct {
	rows  []testdb.Row
	began map[string]int64
}

func (s *script) add(millis int64, name, client string, pairs ...any) {
	s.rows = append(s.rows, row(millis, name, append(pairs, "clientid", client, "username", "user-"+client)...))
}

func (s *script) connect(millis int64, client string, clean bool, expiry int) {
	if s.began == nil {
		s.began = map[string]int64{}
	}
	s.began[client] = millis
	s.add(millis, connected, client, "clean_start", clean, "expiry_interval", expiry, "connected_at", millis, "peername", peerAt(millis))
}

func peerAt(began int64) string { return fmt.Sprint("10.0.0.1:", began%50_021) }

func (s *script) end(millis int64, client, reason string, began int64) {
	s.add(millis, disconnected, client, "reason", reason, "connected_at", began, "peername", peerAt(began))
}

func (s *script) disconnect(millis int64, client string) {
	s.end(millis, client, "tcp_closed", s.began[client])
}

func (s *script) subscribe(millis int64, client, topicFilter string) {
	s.add(millis, subscribed, client, "topic", topicFilter, "qos", 1)
}

func (s *script) publish(millis int64, client, topic string, to ...string) (id string) {
	id = messageID(millis, len(s.rows))
	s.add(millis, publish, client, "id", id, "topic", topic, "qos", 0, "publish_received_at", millis)
	for _, subscriber := range to {
		s.add(millis+1, delivered, subscriber, "id", id, "topic", topic, "qos", 0, "from_clientid", client, "from_username", "user-"+client, "publish_received_at", millis)
	}
	return id
}

func TestABroadcastThatOfflineSubscribersNeverGotDoesNotLookDelivered(t *testing.T) {
	var s script
	want := []string{"awake | sent | "}
	for i := range 10 {
		id := fmt.Sprint("sleeper-", i)
		s.connect(second(1), id, false, 3600)
		s.subscribe(second(2), id, "cmd/+")
		s.subscribe(second(2), id, "cmd/#")
		s.disconnect(second(3), id)
		want = append(want, id+" | notSent | offline")
	}
	for id, expiry := range map[string]int{"awake": 0, "stuck": 0, "gone": 0, "expired": 5, "late": 7200} {
		s.connect(second(1), id, true, expiry)
		s.subscribe(second(2), id, "cmd/all")
		if id != "awake" && id != "stuck" {
			s.disconnect(second(3), id)
		}
	}
	s.subscribe(second(30), "newcomer", "cmd/all")
	s.connect(second(4), "hq", true, 0)
	id := s.publish(second(20), "hq", "cmd/all", "awake")
	s.add(second(20)+45*timegrid.Minute, delivered, "late", "id", id, "topic", "cmd/all", "qos", 0, "from_clientid", "hq")
	source := madeUp(t, s.rows...)

	for _, q := range []query{expecting(), expecting().where("msg_id", "=", id).between(second(-7200), second(-3600))} {
		got := source.ask(t, q)
		require.ElementsMatch(t, append(want, "stuck | notSent | online", "late | sent | "), got.pick("subscriber", "outcome", "subscriber_state"))
		require.Equal(t, slices.Repeat([]string{"online"}, 13), got.column("publisher_state"))
	}
	sleeper := source.ask(t, expecting().where("subscriber", "=", "sleeper-3"))
	require.Equal(t, []string{id}, sleeper.column("msg_id"))
	require.Contains(t, sleeper.column("meaning")[0], "offline")
	require.Len(t, source.ask(t, expecting().where("user", "=", "user-hq").where("outcome", "=", "NOTSENT")).rows(), 11)
	require.Equal(t, []string{"stuck"}, source.ask(t, expecting().where("user", "=", "user-stuck")).column("subscriber"))
	require.Empty(t, source.ask(t, expecting().where("reason", "=", "queue_full")).rows())

	cut := expecting()
	cut.Limit = 4
	require.Equal(t, []string{"late", "awake", "stuck", "sleeper-9"}, source.ask(t, cut).column("subscriber"))
	require.Contains(t, source.ask(t, cut).codes(), "truncated")
	cut.View, cut.Limit = "trace", 0
	require.Equal(t, 11, strings.Count(strings.Join(source.ask(t, cut).column("operationName"), " "), "notSent"))

	plain := source.ask(t, list("trace").where("outcome", "=", "notSent"))
	require.Empty(t, plain.rows())
	require.Contains(t, plain.noticeText(), "Expect subscribers")
	require.ErrorContains(t, source.send(t, rawQuery(`{"queryType": "trace", "expectSubscribers": "maybe"}`), nil).Error, "give true or false")
}

func TestOneMemberServesASharedGroupAndIdleOnesAreListed(t *testing.T) {
	var s script
	for id, topicFilter := range map[string]string{"busy": "$share/g/jobs/+", "slow": "$share/g/jobs/+", "idle": "$share/g/jobs/+", "q1": "$queue/jobs/b", "q2": "$queue/jobs/b"} {
		s.connect(second(1), id, true, 0)
		s.subscribe(second(2), id, topicFilter)
	}
	for i, to := range []string{"busy", "busy", "slow"} {
		s.publish(second(10)+int64(i), "rest", "jobs/a", to)
	}
	s.publish(second(11), "rest", "other", "idle")
	s.publish(second(12), "rest", "jobs/b", "busy")
	// Its subscribe is not in the table, so it may be any group's member.
	s.publish(second(13), "rest", "jobs/b", "veteran")
	source := madeUp(t, s.rows...)

	require.Equal(t, []string{"jobs/b | q2 | online | unknown", "jobs/b | q1 | online | unknown"},
		source.ask(t, expecting().where("outcome", "=", "notSent")).pick("topic", "subscriber", "subscriber_state", "publisher_state"))
	require.Equal(t, []string{"$queue | q1 | 0 | ", "$queue | q2 | 0 | ", "g | busy | 3 | 0.75", "g | idle | 0 | 0", "g | slow | 1 | 0.25"},
		source.ask(t, list("sharedGroups")).pick("share_group", "clientid", "deliveries", "share"))
	cut := source.ask(t, query{QueryType: "sharedGroups", Limit: 3})
	require.Equal(t, "busy | 3 | ", cut.pick("clientid", "deliveries", "share")[2])
	require.Contains(t, cut.codes(), "truncated")

	for op, want := range map[string]float64{"=": 3, "!=": 2} {
		for _, value := range []string{"jobs/+", "$share/g/jobs/+"} {
			require.Equal(t, want, source.ask(t, total("subscriptions").where("topic", op, value)).value())
		}
	}
}

func TestWhatTheTableDoesNotShowOfASubscriptionIsSaid(t *testing.T) {
	var s script
	s.connect(second(1)-2*timegrid.Day, "old", false, 7*86_400)
	s.subscribe(second(2)-2*timegrid.Day, "old", "first")
	s.disconnect(second(3), "old")
	// Its connect, which has the expiry interval, came before the table's first row.
	s.subscribe(second(2), "older", "second")
	s.end(second(3), "older", "tcp_closed", second(1)-3*timegrid.Day)
	s.connect(second(1), "quiet", true, 0)
	s.publish(second(5), "quiet", "second")
	source := madeUp(t, append(s.rows, laterDelivery())...)

	fleet := source.ask(t, list("subscriptions"))
	require.Equal(t, []string{"second |  | unknown", "first |  | "}, fleet.pick("topic", "end", "ended_by"))
	require.Equal(t, []string{"partlyRecorded"}, fleet.codes())
	require.Contains(t, source.ask(t, total("subscriptions")).noticeText(), "unknown (1)")
	require.Contains(t, source.ask(t, expecting()).noticeText(), "may no longer have been subscribed (1")
	own := source.ask(t, total("subscriptions").where("clientid", "=", "old"))
	require.Equal(t, 1.0, own.value())
	require.Empty(t, own.codes())

	require.Contains(t, source.ask(t, list("subscriptions").where("clientid", "=", "Quiet")).noticeText(), `"Quiet" was not seen`)
	require.Empty(t, source.ask(t, list("subscriptions").where("clientid", "=", "quiet")).codes())

	layouts := open(t, public, nil)
	layouts.ask(t, total("subscriptions").on(recorded.Lifecycle)).requireNotRecorded("clean_start")
	require.Contains(t, layouts.ask(t, expecting().on(recorded.Lifecycle)).noticeText(), "no expiry_interval")
	require.Contains(t, layouts.ask(t, expecting().on(recorded.Audit)).noticeText(), "session.subscribed")
}

// broker keeps sessions as EMQX does. It writes their rows, and knows the truth that the rows must give back.
type broker struct {
	script
	truth []fact
}

type brokerSession struct {
	held   map[string]fact
	online bool
	expiry int
	// runsOut is set while the client is away.
	runsOut int64
}

func (s *brokerSession) lose(millis int64, by string, topics ...string) {
	for topic, one := range s.held {
		if topics == nil || slices.Contains(topics, topic) {
			one["end"], one["ended_by"] = ms(millis), by
			delete(s.held, topic)
		}
	}
}

var randomFilters = []string{"a/b", "a/+", "#", "c/#", "$share/g/a/b", "$share/h/a/#", "$queue/c"}

// live takes one client through its connections, up to a time.
func (b *broker) live(d dice, client string, until int64) {
	session := brokerSession{held: map[string]fact{}}
	for now := at(0) + 500*d.Int64N(10); ; now += 500 + d.tick(6) {
		if !session.online && session.runsOut <= now && session.runsOut < until {
			session.lose(session.runsOut, "expiry")
		}
		switch action := d.IntN(10); {
		case now >= until:
			return
		case !session.online || action == 0:
			b.open(d, now, client, &session)
			if d.IntN(2) == 0 {
				b.hold(d, now, client, &session)
			}
		case action <= 2:
			reason := d.pick("normal", "tcp_closed", "keepalive_timeout", "tcp_closed", "kicked")
			b.end(now, client, reason, b.began[client])
			if session.online, session.runsOut = false, now+1000*int64(session.expiry); session.expiry == 0 || reason == "kicked" {
				session.lose(now, "disconnect")
			}
		case action <= 4:
			if topic := d.pick(randomFilters...); session.held[topic] != nil {
				b.add(now, unsubscribed, client, "topic", topic)
				session.lose(now, "unsubscribe", topic)
			}
		default:
			b.hold(d, now, client, &session)
		}
	}
}

func (b *broker) open(d dice, now int64, client string, session *brokerSession) {
	clean := d.IntN(4) == 0
	if clean {
		session.lose(now, "cleanStart")
	}
	if session.online && clean {
		b.end(now, client, "discarded", b.began[client])
	} else if session.online {
		b.end(now+d.Int64N(3), client, "takenover", b.began[client])
	}
	session.online, session.expiry = true, []int{0, 1, 2, 3, 1<<32 - 1}[d.IntN(5)]
	b.connect(now, client, clean, session.expiry)
}

func (b *broker) hold(d dice, now int64, client string, session *brokerSession) {
	topic, qos := d.pick(randomFilters...), d.IntN(3)
	b.add(now, subscribed, client, "topic", topic, "qos", qos)
	if session.held[topic] == nil {
		group, topicFilter := splitShare(topic)
		session.held[topic] = fact{"time": ms(now), "clientid": client, "topic": topicFilter, "share_group": group}
		b.truth = append(b.truth, session.held[topic])
	}
	session.held[topic]["qos"] = fmt.Sprint(qos)
}

func (d dice) broker() *broker {
	var b broker
	clients := []string{"a", "b", "c", "d", "e", "f"}
	for _, client := range clients {
		b.live(d, client, recorded.To.UnixMilli())
	}
	for range 40 {
		b.publish(at(0)+d.tick(290), d.pick(clients...), d.pick("a/b", "a/x", "c", "c/d/e", "$app/a"), slices.Compact([]string{d.pick(clients...), d.pick(clients...)}[:d.IntN(3)])...)
	}
	return &b
}

func TestSubscriptionsAreThoseThatASimulatedBrokerHeld(t *testing.T) {
	for seed := range uint64(3) {
		b := roll(seed).broker()
		// The broker's retries may write a row twice.
		got := madeUp(t, slices.Concat(b.rows, b.rows[:len(b.rows)/3])...).ask(t, list("subscriptions"))
		require.ElementsMatch(t, pick(b.truth, subscriptionColumns...), got.pick(subscriptionColumns...), "seed %d", seed)
		require.Subset(t, got.column("ended_by"), []string{"", "unsubscribe", "disconnect", "expiry", "cleanStart"})
	}
}

func TestRandomSubscriptionsAgreeWithTheModelWhateverIsMissing(t *testing.T) {
	for seed, lacking := range []string{"", "", "connected_at", "reason", "expiry_interval", "clean_start", "publish_received_at"} {
		t.Run(fmt.Sprint(seed, lacking), func(t *testing.T) {
			t.Parallel()
			random := roll(uint64(seed))
			rows := random.broker().rows
			random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			table := recording.FullLinkTable(rows[len(rows)/10:]...)
			table.Columns = slices.DeleteFunc(table.Columns, func(column testdb.Column) bool { return column.Name == lacking })
			now := at(140 * time.Second)
			s, m := openIn(t, newDatabase(t, table).Settings(map[string]any{"lateSeconds": 10}), clockAt(now, slicings[seed%3])), model{facts: factsOf(table), now: time.UnixMilli(now)}
			all, newest := list("subscriptions"), query{QueryType: "subscriptions", Limit: 2}
			for range 2 {
				from := at(0) + random.tick(200)
				for _, q := range []query{
					all, all.where("clientid", "=", "a", "b"), all.where("topic", "overlaps", "a/x").where("qos", "!=", "1"), all.where("ended_by", "=", "expiry", "unknown"),
					all.where("share_group", "!=", "g").where("end", "<", ms(from+9000)), all.where("topic.2", "=", "b").where("time", ">=", ms(from)),
					total("subscriptions"), total("subscriptions", "share_group", "qos"), total("subscriptions", "ended_by", "username").of("ended"),
					newest, newest.where("ended_by", "=", "unsubscribe"), newest.where("share_group", "!=", "g"),
					list("sharedGroups"), list("sharedGroups").where("topic", "covers", "a/x"),
				} {
					q.Lookback = 1 + random.IntN(60) // A saved query may still have one, which hides nothing.
					compare(t, s, m, q.between(from, from+50_000))
				}
			}
			for _, q := range []query{expecting(), expecting().where("client", "=", "a"), expecting().where("subscriber", "!=", "b").where("outcome", "=", "notSent").where("topic", "topic", "a/#")} {
				compare(t, s, m, q.between(at(0), now))
			}
		})
	}
}

func TestAFewClientsSubscriptionsAreReadInLittleMemory(t *testing.T) {
	var s script
	from := at(0) - 20*timegrid.Hour
	s.connect(from, "worker", false, 86_400)
	s.subscribe(from+1, "worker", "$share/g/jobs")
	s.disconnect(from+9*timegrid.Hour, "worker")
	for i := range int64(200) {
		s.connect(from+i*5*timegrid.Minute, fmt.Sprint("device-", i), true, 0)
	}
	s.rows = append(s.rows, laterDelivery())
	now := at(time.Hour)
	db := &cramped{DB: connectTo(t, newDatabase(t, recording.FullLinkTable(s.rows...)).Config()), rows: s.rows, most: 50}
	for _, q := range []query{list("subscriptions").where("clientid", "=", "worker"), list("sharedGroups")} {
		require.Equal(t, []string{"worker | jobs | "}, asker(t, db, cached(0, &now))(q).pick("clientid", "topic", "ended_by"))
		require.NotEmpty(t, db.takeRefused())
	}
}

func TestAGroupWithTooManyMembersToNameIsListed(t *testing.T) {
	var s script
	for i := range 1200 {
		s.subscribe(second(1), fmt.Sprintf("w%04d", i), "$share/g/jobs")
	}
	s.publish(second(2), "hq", "jobs", "w1199")
	got := madeUp(t, append(s.rows, laterConnect())...).ask(t, query{QueryType: "sharedGroups", Limit: 2000}).pick("clientid", "share")
	require.Len(t, got, 1200)
	require.Equal(t, []string{"w1198 | 0", "w1199 | 1"}, got[1198:])
}

func TestADisconnectWhileAClientIsAwayLeavesItsSubscriptionInDoubt(t *testing.T) {
	var s script
	s.connect(second(1), "a", false, 3600)
	s.subscribe(second(2), "a", "t")
	s.disconnect(second(3), "a")
	// The connect between the two is missing, and may have been a clean start.
	s.add(second(9), disconnected, "a", "reason", "normal", "peername", "10.0.0.9:9")
	require.Equal(t, []string{"unknown"}, madeUp(t, s.rows...).ask(t, list("subscriptions")).column("ended_by"))
}
