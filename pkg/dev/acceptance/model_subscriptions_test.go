package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// splitShare parts a subscription's filter from its group, which is blank if it has none.
func splitShare(stored string) (group, topicFilter string) {
	if rest, ok := strings.CutPrefix(stored, "$queue/"); ok {
		return "$queue", rest
	}
	if parts := strings.SplitN(stored, "/", 3); len(parts) == 3 && parts[0] == "$share" {
		return parts[1], parts[2]
	}
	return "", stored
}

func mqttOverlap(a, b string) bool {
	_, a = splitShare(a)
	_, b = splitShare(b)
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	if strings.HasPrefix(a, "$") != strings.HasPrefix(b, "$") {
		return false
	}
	for ; len(first) > 0 && len(second) > 0; first, second = first[1:], second[1:] {
		if first[0] == "#" || second[0] == "#" {
			return true
		}
		if first[0] != second[0] && first[0] != "+" && second[0] != "+" {
			return false
		}
	}
	left := slices.Concat(first, second)
	return len(left) == 0 || left[0] == "#"
}

// instant is a time, and what happened then. Within a millisecond, things happen in the order of causes.
type instant struct {
	millis int64
	cause  string
}

var (
	causes  = []string{"expiry", connected, subscribed, publish, unsubscribed, disconnected}
	forever = instant{millis: math.MaxInt64}
)

func (i instant) compare(other instant) int {
	return cmp.Or(cmp.Compare(i.millis, other.millis), cmp.Compare(slices.Index(causes, i.cause), slices.Index(causes, other.cause)))
}

func (i instant) before(other instant) bool { return i.compare(other) < 0 }

func soonest(instants ...instant) instant { return slices.MinFunc(instants, instant.compare) }

func (f fact) instant() instant { return instant{f.millis(), f["event"]} }

// stateChanges gives each client's rows that change its state, oldest first, and the sessions that they make.
func (m model) stateChanges(to int64) map[string]*modelClient {
	rows := m.only(func(f fact) bool { return f.is(connected, disconnected, subscribed, unsubscribed) && f.millis() < to })
	slices.SortStableFunc(rows, func(a, b fact) int { return cmp.Or(a.instant().compare(b.instant()), cmp.Compare(b["qos"], a["qos"])) })
	clients := map[string]*modelClient{}
	for _, f := range rows {
		clients[f["clientid"]] = cmp.Or(clients[f["clientid"]], &modelClient{})
		clients[f["clientid"]].facts = append(clients[f["clientid"]].facts, f)
	}
	for _, client := range clients {
		client.pair()
	}
	return clients
}

// holding is a subscription. It is known to be held until one instant, and known to be gone by another.
type holding struct {
	newest        fact
	began         int64
	until, goneBy instant
}

// followSubscribe looks through what comes after a subscribe for what ends it.
func (c *modelClient) followSubscribe(subscribe fact, later []fact, horizon int64) holding {
	end, doubt, again := forever, forever, forever
	for _, f := range later {
		sameFilter := f["topic"] == subscribe["topic"]
		connect, next, left := c.leavingBy(f)
		switch runsOut := f.millis() + 1000*connect.number("expiry_interval"); {
		case f.is(subscribed) && sameFilter:
			again = soonest(again, f.instant())
		case f.is(unsubscribed) && sameFilter, f.is(connected) && f["clean_start"] == "true", left && (connect["expiry_interval"] == "0" || f["reason"] == "kicked"):
			end = soonest(end, f.instant())
		case f.is(connected) && f["clean_start"] == "", left && connect["expiry_interval"] == "":
			doubt = soonest(doubt, f.instant())
		case left && runsOut < horizon && runsOut <= next:
			end = soonest(end, instant{runsOut, "expiry"})
		}
	}
	if doubt.before(end) {
		return holding{subscribe, subscribe.millis(), doubt, soonest(again, end)}
	}
	return holding{subscribe, subscribe.millis(), end, end}
}

// leavingBy reports whether a row is a disconnect that left the client with no connection. If so, it gives the connect,
// which may be missing, and when the next session began.
func (c *modelClient) leavingBy(f fact) (connect fact, next int64, left bool) {
	place := c.newestAt(f.millis())
	if !f.is(disconnected) || f["class"] == "replaced" || place < 0 || c.sessions[place].end() > f.millis() {
		return nil, 0, false
	}
	if next = math.MaxInt64; place+1 < len(c.sessions) {
		next = c.sessions[place+1].start
	}
	if newest := c.sessions[place]; maps.Equal(newest.disconnect, f) {
		return newest.connect, next, true
	}
	return nil, next, !slices.ContainsFunc(c.sessions, func(s modelSession) bool { return maps.Equal(s.disconnect, f) })
}

func (m model) holdings(to int64) (all []holding) {
	for _, client := range m.stateChanges(to) {
		places := map[string]int{}
		for i, f := range client.facts {
			if !f.is(subscribed) {
				continue
			}
			place, held := places[f["topic"]]
			held = held && f.instant().before(all[place].until)
			later := slices.DeleteFunc(slices.Clone(client.facts[i+1:]), func(next fact) bool {
				return held && next.is(unsubscribed) && next.millis() == f.millis()
			})
			one := client.followSubscribe(f, later, min(to, m.now.UnixMilli()))
			if held {
				one.began = all[place].began
				all[place] = one
			} else {
				places[f["topic"]], all = len(all), append(all, one)
			}
		}
	}
	return all
}

func (h holding) row() fact {
	row := maps.Clone(h.newest)
	maps.DeleteFunc(row, func(name, _ string) bool { return strings.HasPrefix(name, "topic.") })
	group, topicFilter := splitShare(row["topic"])
	row["time"], row["stored"], row["topic"] = ms(h.began), row["topic"], topicFilter
	for i, level := range strings.Split(topicFilter, "/") {
		row[fmt.Sprint("topic.", i+1)] = level
	}
	if group != "" {
		row["share_group"] = group
	}
	if h.until != h.goneBy {
		row["ended_by"] = "unknown"
	} else if h.until != forever {
		row["end"] = ms(h.until.millis)
		row["ended_by"] = map[string]string{"expiry": "expiry", connected: "cleanStart", unsubscribed: "unsubscribe", disconnected: "disconnect"}[h.until.cause]
	}
	return row
}

// subscriptions are those that may have been held in the range, newest first.
func (m model) subscriptions(q query) (rows []fact) {
	for _, one := range m.holdings(q.to.UnixMilli()) {
		if row := one.row(); one.goneBy.millis >= q.from.UnixMilli() && keepsAll(q.Filters, row, func(string) bool { return true }) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b fact) int {
		return cmp.Or(cmp.Compare(b.millis(), a.millis()), cmp.Compare(b["clientid"], a["clientid"]), cmp.Compare(b["stored"], a["stored"]))
	})
	return rows
}

func (m model) has(name, field string) bool {
	return slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(name) && f[field] != "" })
}

var subscriptionColumns = []string{"time", "end", "clientid", "topic", "share_group", "qos", "ended_by"}

func compareSubscriptions(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	knowsTerms := m.has(connected, "clean_start") && m.has(connected, "expiry_interval")
	if !m.has(subscribed, "topic") || q.View == "totals" && !knowsTerms {
		got.requireNotRecorded()
		return false
	}
	rows := m.subscriptions(q)
	if q.View == "totals" {
		want, cut := countSubscriptions(rows, q)
		require.Equal(t, want, got.totalLines(), context)
		require.Equal(t, cut, slices.Contains(got.codes(), "truncated"), context)
		return len(want) > 0 && want[0].Numbers[0] != 0.0
	}
	want := rows[:min(len(rows), cmp.Or(q.Limit, 1000))]
	if q.Order == "asc" {
		slices.Reverse(want)
	}
	require.Equal(t, pick(want, subscriptionColumns...), got.pick(subscriptionColumns...), context)
	require.Equal(t, len(want) < len(rows), slices.Contains(got.codes(), "truncated"), context)
	require.Equal(t, !knowsTerms || slices.Contains(pick(want, "ended_by"), "unknown"), slices.Contains(got.codes(), "partlyRecorded"), context)
	return len(want) > 0
}

func countSubscriptions(rows []fact, q query) (lines []line, cut bool) {
	counts := map[string]float64{}
	if len(q.GroupBy) == 0 {
		counts[""] = 0
	}
	for _, row := range rows {
		if q.Measure == "ended" && row["end"] != "" || q.Measure != "ended" && row["ended_by"] == "" {
			counts[strings.Join(labelsOf(row, q.GroupBy), "\x00")]++
		}
	}
	worstFirst := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for _, key := range worstFirst[:min(len(counts), cmp.Or(q.Limit, 10_000))] {
		lines = append(lines, line{joinLabels(strings.Split(key, "\x00")), []any{counts[key]}})
	}
	return lines, len(lines) < len(counts)
}

func compareSharedGroups(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if !m.has(subscribed, "topic") {
		got.requireNotRecorded()
		return false
	}
	members, totals := map[[3]string]fact{}, map[[2]string]int{}
	for _, row := range m.subscriptions(q) {
		if key := [3]string{row["share_group"], row["topic"], row["clientid"]}; key[0] != "" && members[key] == nil {
			sent := len(onceEach(m.only(func(f fact) bool {
				return f.is(delivered) && q.covers(f) && f["subscriber"] == row["clientid"] && mqttMatches(row["topic"], f["topic"])
			})))
			members[key], row["deliveries"] = row, strconv.Itoa(sent)
			totals[[2]string(key[:2])] += sent
		}
	}
	var want []fact
	for _, key := range slices.SortedFunc(maps.Keys(members), func(a, b [3]string) int { return slices.Compare(a[:], b[:]) }) {
		if all := totals[[2]string(key[:2])]; all > 0 {
			members[key]["share"] = fmt.Sprint(float64(members[key].number("deliveries")) / float64(all))
		}
		want = append(want, members[key])
	}
	columns := []string{"share_group", "topic", "clientid", "deliveries", "share", "end", "ended_by"}
	require.Equal(t, pick(want, columns...), got.pick(columns...), context)
	return len(want) > 0
}

// publishing is the rows of one message, and the times between which it was published.
type publishing struct {
	facts            []fact
	earliest, latest instant
}

func (m model) publishings() map[string]publishing {
	all := map[string]publishing{}
	for _, f := range m.inOrder() {
		if id := f["msg_id"]; id != "" {
			all[id] = publishing{facts: append(all[id].facts, f)}
		}
	}
	for id, one := range all {
		micros, _ := strconv.ParseInt(id[:16], 16, 64)
		earliest, latest := min(micros/1000, one.facts[0].millis()), one.facts[0].millis()
		if received := one.facts[0].number("clock.received"); received != 0 {
			earliest, latest = received, received
		}
		for _, f := range one.facts {
			if f.is(publish, messageDropped) {
				earliest, latest = f.millis(), f.millis()
			}
		}
		all[id] = publishing{one.facts, instant{earliest, publish}, instant{latest, publish}}
	}
	return all
}

// withExpected adds the subscribers that were sent nothing, and says who was online.
func (m model) withExpected(q query, rows []fact) []fact {
	messages, lastPublished := m.publishings(), int64(0)
	for _, message := range messages {
		if slices.ContainsFunc(message.facts, q.covers) && keepsAll(q.Filters, message.facts[0], func(field string) bool { return field == "topic" }) {
			lastPublished = max(lastPublished, message.latest.millis)
		}
	}
	// Where a connect is missing, only a later disconnect would show that the client was back.
	holdings := m.holdings(lastPublished + 1)
	for _, message := range messages {
		if slices.ContainsFunc(message.facts, q.covers) && !slices.ContainsFunc(message.facts, func(f fact) bool { return f.is(messageDropped) }) {
			rows = append(rows, message.notSent(q, holdings)...)
		}
	}
	// States are as the rows up to the newest of the messages show them.
	var newest int64
	for _, row := range rows {
		newest = max(newest, cmp.Or(messages[row["msg_id"]].latest.millis, row.millis()))
	}
	changes := m.stateChanges(newest + 1)
	stateAt := func(id string, at instant) string {
		client := cmp.Or(changes[id], &modelClient{})
		switch place := client.newestAt(at.millis); {
		case place < 0:
			return "unknown"
		case client.sessions[place].end() < at.millis:
			return "offline"
		}
		return "online"
	}
	for _, row := range rows {
		message, isMessage := messages[row["msg_id"]]
		if !isMessage {
			message.earliest, message.latest = instant{row.millis(), publish}, instant{row.millis(), publish}
		}
		for _, end := range []string{"publisher", "subscriber"} {
			if row[end+"_state"] = stateAt(row[end], message.latest); row[end+"_state"] != stateAt(row[end], message.earliest) {
				row[end+"_state"] = "unknown"
			}
		}
		if row["outcome"] != "notSent" {
			delete(row, "subscriber_state")
		}
	}
	return rows
}

func (p publishing) notSent(q query, holdings []holding) (rows []fact) {
	// A delayed message's first row has a prefix that the others lack.
	topic, done := slices.Max(pick(p.facts, "topic")), map[string]bool{}
	covering := slices.DeleteFunc(slices.Clone(holdings), func(h holding) bool {
		_, topicFilter := splitShare(h.newest["topic"])
		return !mqttMatches(topicFilter, topic) || h.began > p.latest.millis || h.goneBy.before(p.earliest)
	})
	served, servedByAnyone := map[string]bool{}, false
	for _, f := range p.facts {
		if f["subscriber"] == "" {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(covering), func(h holding) bool { return h.newest["clientid"] != f["subscriber"] })
		for _, h := range own {
			served[h.newest["topic"]] = true
		}
		done[f["subscriber"]], servedByAnyone = true, servedByAnyone || len(own) == 0
	}
	for _, h := range covering {
		client := h.newest["clientid"]
		group, _ := splitShare(h.newest["topic"])
		if done[client] || group != "" && (served[h.newest["topic"]] || servedByAnyone) || h.began > p.earliest.millis || h.until.before(p.latest) {
			continue
		}
		row := fact{
			"time": ms(p.latest.millis), "msg_id": p.facts[0]["msg_id"], "topic": topic, "publisher": p.facts[0]["publisher"], "subscriber": client,
			"sends": "0", "outcome": "notSent",
		}
		if done[client] = true; keepsAll(q.Filters, row, func(string) bool { return true }) {
			rows = append(rows, row)
		}
	}
	return rows
}
