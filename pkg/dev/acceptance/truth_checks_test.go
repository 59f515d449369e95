package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// period is a range, with the step of its series.
type period struct{ from, to, step int64 }

func (p period) String() string {
	days := func(millis int64) float64 { return float64(millis-simulatedDay(0)) / float64(timegrid.Day) }
	return fmt.Sprintf("days %.3f to %.3f", days(p.from), days(p.to))
}

// lines gives each group's number in each bucket.
func (p period) lines(numbers func(from, to int64) map[string]float64) map[string][]any {
	lines, first := map[string][]any{}, p.from/p.step
	buckets := (p.to-1)/p.step - first + 1
	for i := range buckets {
		for group, value := range numbers(max(p.from, (first+i)*p.step), min(p.to, (first+i+1)*p.step)) {
			if lines[group] == nil {
				lines[group] = slices.Repeat([]any{0.0}, int(buckets))
			}
			lines[group][i] = value
		}
	}
	return lines
}

// trial compares a data source's answers about one period with the truth.
type trial struct {
	truth
	period
	t      *testing.T
	source source
}

// trueChecks are the kinds of question that the truth can answer.
var trueChecks = map[string]func(trial){
	"online": trial.checkOnline, "shares": trial.checkShares, "sessions": trial.checkSessions, "clients": trial.checkClients,
	"subscriptions": trial.checkSubscriptions, "counts": trial.checkCounts, "outages": trial.checkOutages, "list": trial.checkList,
}

// judge runs the named checks, or all. Each goes through the periods in the order given.
func (w truth) judge(t *testing.T, s source, periods []period, names ...string) {
	if names == nil {
		names = slices.Sorted(maps.Keys(trueChecks))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			for _, p := range periods {
				trueChecks[name](trial{w, p, t, s})
			}
		})
	}
}

func (c trial) ask(q query) answer {
	c.t.Helper()
	q.step = time.Duration(c.step) * time.Millisecond
	return c.source.ask(c.t, q.between(c.from, c.to))
}

func (c trial) about(q query) string { return fmt.Sprint(c.period, ": ", q) }

// wantTotals takes a count of 0 and a group that is not listed as the same.
func (c trial) wantTotals(want map[string]float64, q query) {
	c.t.Helper()
	got := map[string]float64{}
	for group, value := range c.ask(q).totals() {
		require.NotNil(c.t, value, c.about(q))
		if value != 0.0 {
			got[group] = value.(float64)
		}
	}
	assert.Equal(c.t, want, got, c.about(q))
}

func (c trial) wantSeries(numbers func(from, to int64) map[string]float64, q query) {
	c.t.Helper()
	q.View = "series"
	got := map[string][]any{}
	for _, found := range c.ask(q).seriesLines(q.GroupBy...) {
		if slices.ContainsFunc(found.Numbers, func(value any) bool { return value != 0.0 }) {
			got[found.Labels] = found.Numbers
		}
	}
	assert.Equal(c.t, fmt.Sprint(c.lines(numbers)), fmt.Sprint(got), c.about(q))
}

// wantLines reports only the lines that differ, for there may be a thousand.
func (c trial) wantLines(want, got []string, q query) {
	c.t.Helper()
	surplus := map[string]int{}
	for _, text := range got {
		surplus[text]++
	}
	for _, text := range want {
		surplus[text]--
	}
	var wrong []string
	for _, text := range slices.Sorted(maps.Keys(surplus)) {
		if surplus[text] != 0 {
			wrong = append(wrong, fmt.Sprintf("%+d %s\n", surplus[text], text))
		}
	}
	if wrong != nil {
		c.t.Errorf("%s\n%d lines are extra (+) or missing (-), of %d:\n%s", c.about(q), len(wrong), len(want), wrong[:min(len(wrong), 12)])
	}
}

func everyRow(question string) query { return query{QueryType: question, View: "rows", Limit: 5000} }

func (c trial) checkOnline() {
	c.wantTotals(c.online(c.to, ""), total("sessions"))
	for _, property := range []string{"client.attr.fw", "client.node", "client.ip"} {
		c.wantTotals(c.online(c.to, property), total("sessions", property))
	}
	c.wantSeries(func(_, to int64) map[string]float64 { return c.online(to, "") }, total("sessions"))
	c.wantSeries(func(_, to int64) map[string]float64 { return c.online(to, "client.attr.fw") }, total("sessions", "client.attr.fw"))
}

func (c trial) checkShares() {
	// The milliseconds in which two connections of a client overlap may go to either.
	const slack = 1e-5
	for _, q := range []query{
		total("sessions").of("uptime"), total("sessions", "client.username").of("availability"), total("sessions", "client.attr.fw").of("uptime"),
	} {
		want, got := c.share(q.Measure, joinLabels(q.GroupBy), c.from, c.to), c.ask(q).totals()
		maps.DeleteFunc(got, func(_ string, value any) bool { return value == nil })
		assert.InDeltaMapValues(c.t, want, got, slack, "%s\nwant %v\ngot  %v", c.about(q), want, got)
	}
}

func (c trial) checkSessions() {
	q := everyRow("sessions")
	c.wantLines(c.sessionLines(c.from, c.to), c.ask(q).pick("clientid", "peername", "time", "end", "reason"), q)
}

func (c trial) checkClients() {
	var gone, all, kept []string
	newest, states := c.newest(c.to), map[string]float64{}
	listed := c.ask(everyRow("clients"))
	ids := listed.column("clientid")
	for _, id := range slices.Sorted(maps.Keys(newest)) {
		state := map[bool]string{true: "online", false: "offline"}[newest[id].end >= c.to]
		// A visitor that is forgotten during the range may be listed or not.
		switch leaves := c.leavesFleet(id); {
		case leaves < c.from:
			gone = append(gone, id)
		case leaves >= c.to || slices.Contains(ids, id):
			all = append(all, joinLabels([]string{id, state}))
			states[joinLabels([]string{state, newest[id].firmware})]++
		}
		if newest[id].user != "browser" && newest[id].end >= c.from-timegrid.Hour {
			kept = append(kept, joinLabels([]string{id, state}))
		}
	}
	c.wantLines(all, listed.pick("clientid", "state"), everyRow("clients"))
	c.wantTotals(states, total("clients", "state", "client.attr.fw"))

	retiring := everyRow("clients").where("client.username", "!=", "browser")
	retiring.Lookback = 3600
	c.wantLines(kept, c.ask(retiring).pick("clientid", "state"), retiring)
	if gone != nil {
		named := list("clients").where("clientid", "=", gone[0])
		c.wantLines([]string{gone[0] + " | offline"}, c.ask(named).pick("clientid", "state"), named)
	}
}

func (c trial) checkSubscriptions() {
	held, ended := map[string]float64{}, map[string]float64{}
	for _, s := range c.holds {
		if s.start < c.to && s.end >= c.to {
			held[s.topic]++
		} else if c.from <= s.end && s.end < c.to {
			ended[s.endedBy]++
		}
	}
	q := everyRow("subscriptions")
	c.wantLines(c.subscriptionLines(c.from, c.to), c.ask(q).pick("clientid", "topic", "time", "end", "ended_by"), q)
	c.wantTotals(held, total("subscriptions", "topic"))
	c.wantTotals(ended, total("subscriptions", "ended_by").of("ended"))
}

func (c trial) checkCounts() {
	const firmware, node = "client.attr.fw", "client.node"
	for _, asked := range []struct{ question, totals, series, filter, value string }{
		{"denials", firmware, node, firmware, "1.4"},
		{"publishes", node, firmware, node, dyingNode},
		{"disconnects", node, firmware, firmware, "2.0"},
	} {
		acts := c.counted(asked.question, c.from, c.to)
		by := func(properties ...string) query {
			if asked.question == "disconnects" {
				return total(asked.question, properties...).where("reason", "!=", "keepalive_timeout")
			}
			return total(asked.question, properties...)
		}
		c.wantTotals(countActs(acts, asked.totals, c.from, c.to), by(asked.totals))
		c.wantSeries(func(from, to int64) map[string]float64 { return countActs(acts, asked.series, from, to) }, by(asked.series))

		// The limit keeps the newest of those that pass the filter.
		rows := by().where(asked.filter, "=", asked.value)
		rows.View, rows.Limit = "rows", 40
		acts = keeping(acts, func(a trueAct) bool { return a.by.property(asked.filter) == asked.value })
		slices.SortFunc(acts, func(a, b trueAct) int { return cmp.Compare(b.time, a.time) })
		var want []string
		for _, act := range acts[:min(len(acts), rows.Limit)] {
			want = append(want, joinLabels([]string{ms(act.time), act.by.id}))
		}
		c.wantLines(want, c.ask(rows).pick("time", "clientid"), rows)
	}
}
