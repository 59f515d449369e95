package acceptance

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var traceColumns = []string{"time", "msg_id", "subscriber", "publisher", "sends", "outcome", "reason", "ack_ms"}

func compareTrace(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if !slices.ContainsFunc(m.facts, func(f fact) bool { return f["msg_id"] != "" }) {
		got.requireNotRecorded()
		return false
	}
	want, columns := m.trace(q), traceColumns
	if q.Expect {
		want, columns = m.withExpected(q, want), append([]string{"publisher_state", "subscriber_state"}, columns...)
		for _, line := range want {
			if isWill(line) && line["msg_id"] != "" {
				line["publisher_state"] = "offline"
			}
		}
	}
	require.ElementsMatch(t, pick(want, columns...), got.pick(columns...), context)
	require.True(t, slices.IsSortedFunc(got.times(), func(a, b int64) int { return cmp.Compare(b, a) }), context)
	return len(want) > 0
}

func isTraceOutcome(field string) bool { return field == "outcome" }

// trace is for histories that are shorter than the time for which a message is followed.
func (m model) trace(q query) (rows []fact) {
	wanted := func(f fact) bool {
		return keepsAll(q.Filters, f, func(field string) bool { return !isTraceOutcome(field) })
	}
	// A negated filter leaves out all the rows of a line that its opposite would keep.
	vetoes := func(f fact) bool {
		return !keepsAll(keeping(q.Filters, func(w where) bool { return w.Op[0] == '!' || strings.HasPrefix(w.Op, "not ") }), f, func(field string) bool { return !isTraceOutcome(field) })
	}
	byMessage := map[string]map[string][]fact{}
	for _, f := range m.inOrder() {
		if f["msg_id"] != "" {
			if byMessage[f["msg_id"]] == nil {
				byMessage[f["msg_id"]] = map[string][]fact{}
			}
			byMessage[f["msg_id"]][f["subscriber"]] = append(byMessage[f["msg_id"]][f["subscriber"]], f)
		}
		if f["result"] == "deny" && f["action"] == "publish" && q.covers(f) {
			if denial := (fact{"time": f["time"], "publisher": f["clientid"], "topic": f["topic"], "sends": "0", "outcome": "denied"}); wanted(denial.withPropertiesOf(f, q)) {
				rows = append(rows, denial)
			}
		}
	}
	for _, bySubscriber := range byMessage {
		var lines []fact
		inRange := false
		for subscriber, facts := range bySubscriber {
			if subscriber == "" && len(bySubscriber) > 1 && !slices.ContainsFunc(facts, func(f fact) bool { return f.is(messageDropped) }) || !slices.ContainsFunc(facts, wanted) || slices.ContainsFunc(facts, vetoes) {
				continue
			}
			if line := m.fate(facts, q); keepsAll(q.Filters, line, isTraceOutcome) {
				lines = append(lines, line)
				inRange = inRange || slices.ContainsFunc(facts, func(f fact) bool { return q.covers(f) && wanted(f) })
			}
		}
		if inRange {
			rows = append(rows, lines...)
		}
	}
	return slices.DeleteFunc(rows, func(line fact) bool { return !keepsAll(q.Filters, line, isTraceOutcome) })
}

func (m model) inOrder() []fact {
	return slices.SortedStableFunc(slices.Values(m.facts), func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.millis(), b.millis()), cmp.Compare(a["reason"], b["reason"]))
	})
}

// fate judges the rows, oldest first, of one message and subscriber.
func (m model) fate(facts []fact, q query) fact {
	of := func(names ...string) []fact {
		return model{facts: facts}.only(func(f fact) bool { return f.is(names...) })
	}
	sends, acks, drops := of(delivered), of(acked), of(messageDropped, deliveryDropped)
	losses := model{facts: drops}.only(func(f fact) bool { return f["class"] == "loss" })
	line := fact{"time": facts[0]["time"], "msg_id": facts[0]["msg_id"], "subscriber": facts[0]["subscriber"], "publisher": facts[0]["publisher"], "sends": ms(int64(len(sends)))}
	switch {
	case len(acks) > 0:
		if line["outcome"] = "acked"; len(sends) > 0 && acks[0].millis() >= sends[0].millis() {
			line["ack_ms"] = ms(acks[0].millis() - sends[0].millis())
		}
	case len(sends) == 0 && len(drops) == 0:
		line["outcome"] = "unknown"
	case len(sends) > 0 && !slices.ContainsFunc(facts, func(f fact) bool { return f["qos"] > "0" }):
		line["outcome"] = "sent"
	case len(sends) == 0 || len(losses) > 0 && losses[len(losses)-1].millis() >= sends[len(sends)-1].millis():
		if len(losses) > 0 {
			drops = losses
		}
		line["outcome"], line["reason"] = "dropped", slices.Max(pick(drops, "reason"))
	case m.now.Truncate(time.Second).UnixMilli() <= sends[0].millis()+int64(cmp.Or(q.AckWindow, 60))*1000:
		line["outcome"] = "pending"
	default:
		line["outcome"] = "unacked"
		for _, f := range (model{facts: m.only(func(f fact) bool { return f["clientid"] == line["subscriber"] })}).inOrder() {
			if f.is(disconnected) && f.millis() >= sends[len(sends)-1].millis() {
				line["reason"] = f["reason"]
				break
			}
		}
	}
	return line
}
