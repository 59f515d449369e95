package acceptance

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// model answers questions from facts in the plainest way, straight from the definitions.
type model struct {
	facts []fact
	now   time.Time
}

// item is something that a question considers. Its state is "yes" if it counts, "no" if it is only part of a ratio's
// whole, or "pending".
type item struct {
	fact
	state string
	// ack is the time of a delivery's first ack, and taken its latency.
	ack, taken int64
}

var questionEvents = map[string][]string{
	"lifecycle":     {authn, connected, connack, subscribed, unsubscribed, disconnected},
	"disconnects":   {disconnected},
	"loginFailures": {authn, connack},
	"denials":       {authz},
	"drops":         {messageDropped, deliveryDropped},
	"publishes":     {publish},
	"ackRatio":      {delivered},
	"latency":       {delivered},
}

func isOutcome(q query, field string) bool {
	return q.QueryType != "ackRatio" && q.QueryType != "latency" && slices.Contains([]string{"event", "reason", "class", "result", "severity"}, field)
}

func keepsAll(conditions []where, f fact, applies func(field string) bool) bool {
	return !slices.ContainsFunc(conditions, func(w where) bool { return applies(w.Field) && !w.keeps(f) })
}

func (m model) only(test func(fact) bool) []fact {
	return slices.DeleteFunc(slices.Clone(m.facts), func(f fact) bool { return !test(f) })
}

// subject gives the facts of the question's own events, at any time.
func (m model) subject(q query) []fact {
	names, listed := questionEvents[q.QueryType]
	if q.Stage == "device" {
		names = []string{publish}
	}
	facts := m.only(func(f fact) bool { return !listed || f.is(names...) })
	if q.QueryType == "publishes" && len(facts) == 0 {
		for _, f := range m.only(func(f fact) bool { return f["action"] == "publish" && f["result"] == "allow" }) {
			f = maps.Clone(f)
			f.copyFrom("clientid", "publisher")
			f.copyFrom("username", "publisher_username")
			facts = append(facts, f)
		}
	}
	return facts
}

// unrecorded relies on the recording having every event and field that a layout can hold.
func (m model) unrecorded(q query) bool {
	facts := slices.DeleteFunc(m.subject(q), func(f fact) bool {
		return !keepsAll(q.Filters, f, func(field string) bool { return field == "event" })
	})
	has := func(name, field string) bool {
		return slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(name) && f[field] != "" })
	}
	switch {
	case q.QueryType == "loginFailures" && slices.ContainsFunc(q.Filters, func(w where) bool { return strings.HasPrefix(w.Field, "attr.") }),
		q.Measure == "deliveryRatio" && !has(deliveryDropped, "reason"),
		q.Measure == "fanOut" && (!has(publish, "msg_id") || !has(delivered, "msg_id")),
		q.Stage == "device" && !has(publish, "clock.device"),
		(q.Stage == "broker" || q.Stage == "total") && !has(delivered, "clock.received") && !has(publish, "time"):
		return true
	}
	needs := [][]string{{"event"}}
	for _, field := range slices.Concat(q.GroupBy, strings.Fields(q.Field)) {
		needs = append(needs, []string{field})
	}
	if q.Measure == "bytes" || q.readsSizes() {
		needs = append(needs, []string{"payload_size"})
	}
	for _, w := range q.Filters {
		needs = append(append(needs, w.fields()), w.others()...)
	}
	for _, field := range map[string][]string{"denials": {"result"}, "loginFailures": {"reason"}, "ackRatio": {"msg_id", "qos"}}[q.QueryType] {
		needs = append(needs, []string{field})
	}
	return slices.ContainsFunc(needs, func(anyOf []string) bool {
		return !slices.ContainsFunc(facts, func(f fact) bool {
			for name := range f {
				for _, field := range anyOf {
					if family, _, _ := strings.Cut(field, "."); name == family || strings.HasPrefix(name, family+".") {
						return true
					}
				}
			}
			return false
		})
	})
}

func (q query) covers(f fact) bool {
	at := f.millis()
	return at >= q.from.UnixMilli() && at < q.to.UnixMilli()
}

func (m model) items(q query) []item {
	var items []item
	for _, candidate := range m.candidates(q) {
		if q.covers(candidate.fact) && keepsAll(q.Filters, candidate.fact, func(field string) bool { return !isOutcome(q, field) }) {
			if !keepsAll(q.Filters, candidate.fact, func(field string) bool { return isOutcome(q, field) }) {
				candidate.state = "no"
			}
			items = append(items, candidate)
		}
	}
	return items
}

// onceEach leaves out the rows that repeat another's message, client and millisecond.
func onceEach(facts []fact) []fact {
	seen := map[[3]string]bool{}
	return slices.DeleteFunc(facts, func(f fact) bool {
		key := [3]string{f["msg_id"], f["clientid"], f["time"]}
		repeats := seen[key] && key[0] != ""
		seen[key] = true
		return repeats
	})
}

// isReplay and isWill know the recording's from its scenarios.
func isReplay(f fact) bool { return f["topic"] == "factory/retained/config" && f["subscriber"] != "" }

func isWill(f fact) bool {
	return strings.HasPrefix(cmp.Or(f["publisher"], f["clientid"]), "will-") && (f["msg_id"] != "" || f["action"] == "publish")
}

func state(counts bool) string { return map[bool]string{true: "yes", false: "no"}[counts] }

func (m model) candidates(q query) (items []item) {
	switch q.QueryType {
	case "ackRatio":
		items = m.deliveries(int64(cmp.Or(q.AckWindow, 60)) * 1000)
		for _, f := range onceEach(m.only(func(f fact) bool { return f.is(deliveryDropped) && f["class"] == "loss" && f["qos"] > "0" })) {
			if q.Measure == "deliveryRatio" && m.now.Truncate(time.Second).UnixMilli() > f.millis()+int64(cmp.Or(q.AckWindow, 60))*1000 {
				items = append(items, item{fact: f, state: "no"})
			}
		}
		return items
	case "latency":
		return m.latencies(q)
	case "loginFailures":
		return m.attempts()
	case "publishes":
		if q.Measure == "fanOut" {
			return m.fanOuts()
		}
	case "drops":
		for _, f := range m.only(func(f fact) bool { return f.is(delivered) }) {
			items = append(items, item{fact: f, state: "no"})
		}
	}
	for _, f := range m.subject(q) {
		items = append(items, item{fact: f, state: state(q.QueryType != "denials" || f["result"] == "deny")})
	}
	return items
}

// fanOuts has the settled publishes, each with its subscribers as what it has taken.
func (m model) fanOuts() (items []item) {
	sends := m.only(func(f fact) bool { return f.is(delivered) })
	for _, f := range m.only(func(f fact) bool { return f.is(publish) && f["msg_id"] != "" }) {
		reached := map[string]bool{}
		for _, sent := range sends {
			if after := sent.millis() - f.millis(); sent["msg_id"] == f["msg_id"] && after >= -5000 && after < 60_000 {
				reached[sent["subscriber"]] = true
			}
		}
		if f.millis()+60_000 < m.now.Truncate(time.Second).UnixMilli() {
			items = append(items, item{fact: f, state: "yes", taken: int64(len(reached))})
		}
	}
	return items
}

// The recording's other refusals are all malformed CONNECTs.
var loginClasses = map[string]string{"success": "accepted", "bad_username_or_password": "credentials", "not_authorized": "credentials", "banned": "admin"}

func (m model) attempts() (items []item) {
	var connacks []int64
	for _, f := range m.only(func(f fact) bool { return f.is(connack) }) {
		connacks = append(connacks, f.millis())
	}
	for _, f := range m.only(func(f fact) bool { return f.is(authn, connack) }) {
		millis := f.millis()
		f = maps.Clone(f)
		f["class"] = cmp.Or(loginClasses[f["reason"]], "protocol")
		if f.is(connack) || !slices.ContainsFunc(connacks, func(t int64) bool { return t >= millis && t <= millis+5000 }) {
			items = append(items, item{fact: f, state: state(f["reason"] != "success" && f["reason"] != "connection_accepted")})
		}
	}
	return items
}

func (m model) deliveries(window int64) (items []item) {
	byPair := map[[2]string][]fact{}
	for _, f := range m.only(func(f fact) bool { return f.is(acked) || f.is(delivered) && f["qos"] > "0" }) {
		pair := [2]string{f["msg_id"], f["subscriber"]}
		byPair[pair] = append(byPair[pair], f)
	}
	for _, facts := range byPair {
		slices.SortStableFunc(facts, func(a, b fact) int {
			return cmp.Or(cmp.Compare(a.millis(), b.millis()), cmp.Compare(b["qos"], a["qos"]))
		})
		for i, f := range facts {
			start := f.millis()
			resent := slices.ContainsFunc(facts[:i], func(e fact) bool { return e.is(delivered) && e.millis() >= start-window })
			ack := slices.IndexFunc(facts, func(e fact) bool { return e.is(acked) && e.millis() >= start && e.millis() <= start+window })
			switch {
			case !f.is(delivered) || resent:
			case m.now.Truncate(time.Second).UnixMilli() <= start+window:
				items = append(items, item{fact: f, state: "pending"})
			default:
				items = append(items, item{fact: f, state: state(ack >= 0), ack: facts[max(ack, 0)].millis()})
			}
		}
	}
	return items
}

// latencies has an item for each thing that has a latency at the query's stage.
func (m model) latencies(q query) (items []item) {
	received := map[string]int64{}
	for _, f := range m.only(func(f fact) bool { return f.is(publish) }) {
		at := cmp.Or(f.number("clock.received"), f.millis())
		received[f["msg_id"]] = min(at, cmp.Or(received[f["msg_id"]], at))
		if q.Stage == "device" && f["clock.device"] != "" {
			items = append(items, item{fact: f, state: "yes", taken: at - f.number("clock.device")})
		}
	}
	for _, it := range m.deliveries(int64(cmp.Or(q.AckWindow, 60)) * 1000) {
		from, to := cmp.Or(it.number("clock.received"), received[it.fact["msg_id"]]), it.ack
		switch q.Stage {
		case "", "ack":
			from = it.millis()
		case "broker":
			to, it.state = it.millis(), "yes"
		}
		if from != it.millis() && isReplay(it.fact) && slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(subscribed) }) {
			continue
		}
		if it.taken = to - from; it.state == "yes" && from != 0 && q.Stage != "device" {
			items = append(items, it)
		}
	}
	return items
}
