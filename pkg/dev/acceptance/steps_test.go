package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// refusedSteps has, for each question, those that it refuses. All others work.
var refusedSteps = map[string]string{
	"events": "traits", "lifecycle": "traits", "publishes": "traits", "subscriptions": "traits",
	"disconnects": ofTopics, "outages": ofTopics, "clients": ofTopics, "sessions": ofTopics + ", traits",
	"drops": "show attribute", "ackRatio": "show attribute", "latency": "show attribute",
	"loginFailures": "sameAs topic, show attribute, show topic_shape, topic_shape",
	"trace":         "beside, having, periods, sameAs, sameAs property, sameAs topic, show attribute, traits",
	"commands":      "sameAs, topic_shape",
	"diagnose":      "periods, sameAs, sameAs property, sameAs topic, show attribute, show topic_shape, topic_shape",
	"sharedGroups":  "beside, having, not, order, periods, sameAs, sameAs property, sameAs topic, topic_shape, traits",
	"values":        "beside, having, periods, show, show attribute, show topic_shape, traits",
	"alerts":        "beside, not, order, periods, sameAs, sameAs property, sameAs topic, show, show attribute, show topic_shape, topic_shape, traits",
	"pipeline":      "beside, having, not, order, periods, sameAs, sameAs property, sameAs topic, show, show attribute, show topic_shape, topic_shape, traits",
}

const ofTopics = "sameAs topic, show topic_shape, topic_shape"

// everyTrouble has 36 clients that connect at 100 s, after a quieter period. Each third one is on the node n0, and has every
// kind of trouble, some more than once.
func everyTrouble() (rows []testdb.Row) {
	rows = append(rows, row(second(0), "alarm.activated"))
	for n := range 36 {
		id, node := fmt.Sprint("c", n), fmt.Sprint("n", min(n%3, 1))
		user, tenant := []string{id, "shared", "other", id, "shared"}[n%5], []string{"acme", "cobalt"}[n%4/3]
		attributes := fmt.Sprintf(`{"tenant":%q,"owner":"shared"%s}`, tenant, []string{`,"fw":"2.9"`, `,"fw":"2.10"`, "", `,"fw":"1.0"`, `,"fw":"3"`, `,"fw":"2.9"`, `,"fw":"2.10"`}[n%7])
		write := func(at float64, name string, more ...any) {
			own := []any{"clientid", id, "username", user, "node", node, "peername", fmt.Sprintf("10.0.%d.%d:1", n%2, n), "client_attrs", attributes}
			rows = append(rows, row(second(at)+int64(n), name, append(own, more...)...))
		}
		topic := "acme/" + []string{id, "c1", id, "42"}[n%4]
		message := func(at float64, suffix string) []any {
			return []any{"id", messageID(second(at), n), "topic", topic + suffix, "qos", 1, "payload_size", 10 + n}
		}
		sent := func(at float64) []any { return append(message(at, ""), "from_clientid", id, "from_username", user) }
		write(100, connack, "reason_code", "success")
		write(100, connected, "keepalive", 30+n%4, "clean_start", n%2 == 0, "expiry_interval", 86_400)
		write(101, subscribed, "topic", "$share/g/"+topic, "qos", 1)
		write(102, authz, "action", "publish", "result", "allow", "topic", topic)
		for at := 102.0; at < 200; at += 20 {
			if n%3 > 0 || at < 130 {
				write(at, publish, message(at, "")...)
			}
		}
		write(102, delivered, sent(102)...)
		write([]float64{103, 102.01, 102.02}[n%3], acked, sent(102)...)
		write(105, publish, append(message(105, ""), "topic", "cmd/"+id+"/req")...)
		if n%3 > 0 {
			write(106, publish, append(message(106, ""), "topic", "cmd/"+id+"/res")...)
			continue
		}
		for again := range 1 + n%4 {
			at := 122 + float64(again)
			write(at, authz, "action", "publish", "result", "deny", "topic", topic)
			write(at, delivered, sent(at)...)
			write(at+5, deliveryDropped, append(sent(at), "reason", "queue_full")...)
			write(at+10, connack, "reason_code", "banned", "keepalive", 60, "clean_start", true)
		}
		write(130, disconnected, "reason", "tcp_closed")
	}
	return rows
}

// walk tries the steps on one question, and notes those that it refuses.
type walk struct {
	*testing.T
	source
	question *queries.Question
	refused  map[string]bool
}

func (w walk) query(view string, groupBy ...string) query {
	q := query{QueryType: w.question.Name, View: view, GroupBy: groupBy}.between(second(100), second(200))
	switch q.QueryType {
	case "gaps":
		q.Every, q.Filters = 20, filters("topic.1", "=", "acme")
	case "commands":
		q.Requests, q.Replies = "cmd/+/req", "cmd/+/res"
	case "values":
		q.Field = "clientid"
	}
	if view == "totals" {
		q.Measure = map[string]string{"ackRatio": "unacked", "latency": "max", "sessions": "count", "commands": "count"}[q.QueryType]
	}
	return q
}

// tries gives the answer, unless it is a refusal. That must name a part of the query, and reach an alert and an export too.
func (w walk) tries(step string, q query) (got answer, works bool) {
	w.Helper()
	if got = w.send(w.T, q.dataQuery(), nil); got.Error == nil && !slices.Contains(got.codes(), "notRecorded") {
		require.NotContains(w, got.codes(), "unusedOption", q)
		return got.valid(q.String()), true
	} else if w.refused[step] {
		return got, false
	}
	if w.refused[step] = true; got.Error != nil {
		require.NotEmpty(w, lenient.Problems(got.Error), "%s: %v", q, got.Error)
	}
	require.Error(w, w.askAsAlert(w.T, q).Error, q)
	if exported := w.export(w.T, q, "ndjson"); strings.Contains(got.noticeText(), "is left out") {
		require.Contains(w, exported.manifest().Notices, "notRecorded", q)
	} else {
		require.Equal(w, http.StatusBadRequest, exported.status, q)
	}
	return got, false
}

func (w walk) groupsBy(fields ...string) bool {
	return slices.Contains(w.question.Views, "totals") && !slices.ContainsFunc(fields, func(field string) bool { return !w.question.GroupsBy(event.Field(field)) })
}

func (w walk) shows(fields ...string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool {
		return !w.question.Shows(event.Field(field)) && !slices.Contains(w.question.RowColumns(), event.Field(field))
	})
}

// checkFilter holds a filter and its opposite to the plain rows and totals that have the fields which it reads.
func (w walk) checkFilter(step string, filter where) {
	fields, opposite := slices.Concat(filter.fields(), slices.Concat(filter.others()...)), where{filter.Field, "not " + filter.Op, filter.Values}
	rows, totals := w.query("rows"), w.query("totals", fields...)
	if w.question.Name == "values" {
		rows.Field = filter.Field
	} else if w.shows(fields...) {
		rows.Show = fields
	}
	parts := [][]fact{}
	for _, one := range []where{filter, opposite} {
		got, works := w.tries(step, rows.where(one.Field, one.Op, one.Values...))
		if !works {
			return
		}
		parts = append(parts, got.rows())
	}
	require.Equal(w, len(parts[1]), w.export(w.T, rows.where(opposite.Field, opposite.Op, opposite.Values...), "ndjson").manifest().Rows, opposite)
	all := w.ask(w.T, rows).rows()
	if w.question.Name == "values" {
		require.Subset(w, slices.Concat(parts...), all, filter)
	} else {
		require.ElementsMatch(w, all, slices.Concat(parts...), filter)
	}
	if rows.Show != nil {
		require.ElementsMatch(w, keeping(all, filter.keeps), parts[0], filter)
	}
	if step != "sameAs topic" { // Commands and shared subscriptions have other first levels.
		require.NotZero(w, len(parts[0])*len(parts[1]), "%v does not part the rows", filter)
	}
	if !w.groupsBy(fields...) {
		return
	}
	want := keeping(w.ask(w.T, totals).rows(), func(group fact) bool {
		group = maps.Clone(group)
		maps.DeleteFunc(group, func(_, label string) bool { return label == "(none)" })
		return opposite.keeps(group)
	})
	totals = totals.where(opposite.Field, opposite.Op, opposite.Values...)
	require.Equal(w, want, w.askAsAlert(w.T, totals).valid(totals.String()).rows(), totals)
}

// group is a field that has a few groups of different sizes.
func (w walk) group() string {
	if w.question.Name == "alerts" {
		return "rule"
	}
	return "client.attr.fw"
}

func (w walk) checkHaving(field string) {
	q := w.query("totals", field)
	if _, works := w.tries("having", q.having(">", 0)); !works {
		return
	}
	all := w.ask(w.T, q).totalLines()
	require.NotEmpty(w, all, q)
	q = q.having("<=", all[len(all)/2].Numbers[0].(float64))
	want := keeping(all, func(l line) bool { return q.Having.passes(l.Numbers[0].(float64)) })
	q.Limit = 1
	require.Equal(w, want[:1], w.ask(w.T, q).totalLines(), q)
	q.Limit = 0
	require.Equal(w, want, w.askAsAlert(w.T, q).valid(q.String()).totalLines(), q)

	rows := w.query("rows")
	if rows.Show = []string{field}; field == "rule" {
		rows.Show = nil
	}
	behind := keeping(w.ask(w.T, rows).rows(), func(f fact) bool {
		return slices.ContainsFunc(want, func(l line) bool { return l.Labels == cmp.Or(f[field], "(none)") })
	})
	require.ElementsMatch(w, behind, w.export(w.T, q, "ndjson").rows(), q)
}

// checkBeside holds a further column to the question that it comes from, also where the limit cuts the groups.
func (w walk) checkBeside(field string) {
	q := w.query("totals", field)
	got, works := w.tries("beside", q.beside("events.count"))
	if !works {
		return
	}
	events := total("events", field).between(second(100), second(200))
	events.Filters = q.Filters
	plain, counts := w.ask(w.T, q), w.ask(w.T, events).totals()
	own := plain.Frames[0].Fields[1].Name
	require.Equal(w, plain.pick(field, own), got.pick(field, own)[:len(plain.rows())], q)
	q.Limit = 1
	for _, group := range append(got.rows(), w.ask(w.T, q.beside("events.count")).rows()...) {
		require.Equal(w, fmt.Sprint(counts[group[field]]), group["events.count"], q)
	}
}

// checkShow holds the columns to the groups, and leaves the rest of each row as it was.
func (w walk) checkShow(step string, fields ...string) {
	q := w.query("rows").showing(fields...)
	got, works := w.tries(step, q)
	if !works {
		return
	}
	plain, rows := w.ask(w.T, w.query("rows")), got.rows()
	var own []string
	for _, column := range plain.Frames[0].Fields {
		own = append(own, column.Name)
	}
	require.Equal(w, plain.pick(own...), got.pick(own...), q)
	require.ElementsMatch(w, rows, w.export(w.T, q, "ndjson").rows(), q)
	for _, field := range fields {
		require.True(w, slices.ContainsFunc(rows, func(f fact) bool { return f[field] != "" }), "%s has no %s", q, field)
	}
	q.SortBy, q.Order, q.Limit = fields[0], "desc", 3
	require.Equal(w, pick(rankedBy(rows, fields[0], false)[:3], fields[0]), w.ask(w.T, q).pick(fields[0]), q)
	if slices.Contains(w.question.Views, "logs") {
		for i, logged := range w.ask(w.T, w.query("logs").showing(fields...)).column("labels") {
			var labels fact
			require.NoError(w, json.Unmarshal([]byte(logged), &labels))
			require.Equal(w, pick(rows[i:i+1], fields...), pick([]fact{labels}, fields...))
		}
	}
	if !w.groupsBy(fields...) {
		return
	}
	require.Equal(w, byLabel(rows, func(f fact) string { return joinLabels(labelsOf(f, fields)) }, func(rows []fact) (number float64) {
		for _, f := range rows {
			if number += float64(max(f.number("missed"), 1)); w.question.Name == "latency" {
				number = max(number-1, float64(f.number("latency_ms")))
			}
		}
		return number
	}), w.ask(w.T, w.query("totals", fields...)).totals(), q)
}

// checkOnePeriod compares the time after everyone has connected with the time before it.
func (w walk) checkOnePeriod() {
	q := w.query("totals").between(second(150), second(200))
	last, now := q.between(second(100), second(150)), q
	q.Periods, q.Period = 1, 50
	got, works := w.tries("periods", q.with("expected"))
	if !works {
		return
	}
	before := w.ask(w.T, last).value()
	require.Equal(w, before, got.value(), q)
	var change any
	if value := w.ask(w.T, now).value(); value != nil && before != nil {
		change = divide(value.(float64), before.(float64))
	}
	require.Equal(w, change, w.askAsAlert(w.T, q.with("change")).valid(q.String()).value(), q)
}

func (w walk) checkTraits() {
	q, rows := w.query("traits"), w.query("rows").showing("client.node")
	switch q.QueryType {
	case "clients":
		q = q.where("state", "=", "offline")
	case "commands":
		q = q.where("outcome", "!=", "answered")
	case "latency":
		q = q.where("client.attr.owner", "=", "shared")
	}
	got, works := w.tries("traits", q)
	if !works {
		return
	}
	rows.Filters = q.Filters
	affected := keeping(w.ask(w.T, rows).rows(), func(f fact) bool { return f["client.node"] == "n0" })
	clients := slices.Compact(slices.Sorted(slices.Values(each(affected, func(f fact) string { return cmp.Or(f["clientid"], f["subscriber"], f["target"]) }))))
	require.Contains(w, got.pick("field", "value", "affected", "clients"), fmt.Sprintf("client.node | n0 | %d | 12", len(clients)), q)
}

func TestEveryStepWorksOnEveryQuestionOrIsRefused(t *testing.T) {
	database := newDatabase(t, sized(everyTrouble()...))
	s := openIn(t, database.Settings(nil), clockAt(second(3600), timegrid.DefaultPolicy)).withBlindRules(t)
	for _, question := range audit.Questions {
		t.Run(question.Name, func(t *testing.T) {
			w := walk{t, s, question, map[string]bool{}}
			w.checkFilter("not", where{"clientid", "prefix", []string{"c1", "c3"}})
			w.checkFilter("sameAs", where{"username", "sameAs", []string{"clientid"}})
			w.checkFilter("sameAs property", where{"client.username", "sameAs", []string{"client.attr.owner"}})
			w.checkFilter("sameAs topic", where{"topic.1", "sameAs", []string{"client.attr.tenant"}})
			w.checkFilter("order", where{"client.attr.fw", "<", []string{"2.10"}})
			w.checkFilter("topic_shape", where{"topic_shape", "contains", []string{"acme/{clientid}"}})
			w.checkHaving(w.group())
			w.checkBeside(w.group())
			w.checkShow("show", "client.attr.fw", "client.clean_start", "client.keepalive")
			w.checkShow("show attribute", "attr.tenant", "subnet")
			w.checkShow("show topic_shape", "topic_shape", "topic.2")
			w.checkOnePeriod()
			w.checkTraits()
			require.Equal(t, refusedSteps[question.Name], strings.Join(slices.Sorted(maps.Keys(w.refused)), ", "))
		})
	}
}
