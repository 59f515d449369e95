package acceptance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

const renamedTime, nanosecondTable, autoCreatedTable = "ts", "nanoseconds", "auto_created"

// sweptTables are the four layouts, and the shapes in which users' tables differ from them.
func sweptTables() []testdb.Table {
	renamed := recorded.Lifecycle
	renamed.Name, renamed.TimeColumn.Name = "Fleet's log-2", renamedTime
	if server.Dialect == sqlgen.GreptimeDB {
		renamed.Name = "Fleet:log-2@eu#1.v2" // It allows no quote or space in a name.
	}

	nanoseconds := recorded.Audit
	nanoseconds.Name, nanoseconds.TimeColumn = nanosecondTable, testdb.Column{Name: "greptime_timestamp", Type: "TIMESTAMP(9)"}

	autoCreated := recorded.FullLink
	autoCreated.Name, autoCreated.TimeColumn.Name, autoCreated.Columns = autoCreatedTable, "greptime_timestamp", nil
	for _, column := range recorded.FullLink.Columns {
		if !slices.Contains([]string{"reason", "authz_source", "client_attrs", "from_username", "payload", "sockname"}, column.Name) {
			if column.Type == "BIGINT" {
				column.Type = "DOUBLE"
			}
			autoCreated.Columns = append(autoCreated.Columns, column)
		}
	}
	return append(recorded.Layouts(), recorded.Recommended, renamed, nanoseconds, autoCreated)
}

func TestEveryTableAgreesWithTheModel(t *testing.T) {
	for _, table := range sweptTables() {
		t.Run(table.Name, func(t *testing.T) {
			t.Parallel()
			database := newDatabase(t, table)
			t.Run("as written", func(t *testing.T) { sweep(t, database, table, slicings) })
			if server.Dialect == sqlgen.GreptimeDB {
				require.NoError(t, database.Flush(t.Context(), table))
				t.Run("flushed", func(t *testing.T) { sweep(t, database, table, slicings[:1]) })
			}
		})
	}
}

var slicings = []timegrid.Policy{
	timegrid.DefaultPolicy,
	{Widest: timegrid.Second, PerStatement: 67, MostRows: 10_000},
	{Widest: 15 * timegrid.Second, PerStatement: 4, MostRows: 10_000},
}

func sweep(t *testing.T, database testdb.Database, table testdb.Table, slicings []timegrid.Policy) {
	// At this moment the last deliveries are still pending.
	now := recorded.To.Add(20 * time.Second)
	m := model{facts: factsOf(table), now: now}
	var sources []source
	for _, slicing := range slicings {
		environment := plugin.Environment{Now: func() time.Time { return now }, Slicing: slicing}
		// The first minutes are closed, and the last is open.
		sources = append(sources, openIn(t, database.Settings(map[string]any{"payloadLength": shownPayload, "lateSeconds": 30}), environment))
	}
	run := func(name string, queries []query, sources ...source) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			substantial := 0
			for i, q := range queries {
				// Each query is asked under the first slicing, and under each of the others in turn.
				for _, s := range slices.Compact([]source{sources[0], sources[min(1+i%2, len(sources)-1)]}) {
					if compare(t, s, m, q) {
						substantial++
					}
				}
			}
			require.Greater(t, substantial, len(queries)/10, "too many answers were empty to prove much")
		})
	}
	// These keep their fields as another table does, so only slices and filters of time could tell them apart.
	if table.TimeColumn.Name == renamedTime || table.Name == nanosecondTable {
		run("every question, view and measure, in slices", everyShape(), sources[len(sources)-1])
		run("the time as a filter", slices.DeleteFunc(everyOp(), func(q query) bool { return q.Filters[0].Field != "time" }), sources[0])
		return
	}
	if table.Name == autoCreatedTable || table.Name == recorded.Recommended.Name {
		sources = sources[:1] // The full-link table tries the other slicings for its layout.
	}
	run("every question, view and measure, however it is sliced", everyShape(), sources...)
	run("every field as a group and as values", everyGroup(), sources[0])
	run("every op", everyOp(), sources[0])
}

// everyShape walks the catalog, so that a new question, view or measure cannot go untested.
func everyShape() (queries []query) {
	for _, question := range plugin.NewCatalog().Questions {
		switch question.Name {
		case "diagnose", "pipeline", "alerts", "sql", "commands", "outages":
			continue // Their answers are asserted outright, in tests of their own.
		case "trace", "sessions", "clients", "gaps":
			queries = append(queries, investigations(question.Name)...)
			continue
		case "subscriptions", "sharedGroups":
			queries = append(queries, aboutSubscriptions(question.Name)...)
			continue
		}
		for _, view := range question.Views {
			q := query{QueryType: question.Name, View: string(view.Name)}
			// The range cuts through scenarios, and lies on no boundary.
			part := q.between(at(4*time.Second+321*time.Millisecond), at(113*time.Second+777*time.Millisecond))
			if question.Name == "values" {
				q.Field, part.Field = "clientid", "topic"
			} else if !view.Aggregates {
				part.Limit, part.Order = 9, "asc"
			}
			if !view.Aggregates {
				queries = append(queries, q, part)
				continue
			}
			for _, measure := range question.Measures {
				q, part := q, part
				if q.of(measure.Name).readsSizes() && !slices.Contains([]string{"publishes", "drops"}, question.Name) {
					continue // They read what bytes does.
				}
				if measure.Name == "distinct" {
					q.Field, part.Field = "clientid", "username"
				}
				byClient, byOutcome := part.of(measure.Name), q.of(measure.Name)
				byClient.GroupBy, byClient.Limit, byClient.MinSamples = []string{"clientid"}, 4, 3
				byOutcome.GroupBy = map[string][]string{
					"latency": {"topic.2"}, "events": {"event", "topic.1"}, "denials": {"result", "action"}, "publishes": {"publisher"}, "ackRatio": {"qos", "topic.2"},
				}[question.Name]
				if byOutcome.GroupBy == nil {
					byOutcome.GroupBy = []string{"reason", "username"}
				}
				queries = append(queries, q.of(measure.Name), byClient, byOutcome)
			}
		}
	}
	for _, question := range []string{"events", "publishes", "drops"} {
		part := total(question, "clientid").of("count").between(at(100*time.Second), at(115*time.Second))
		scored, fresh := part, part
		scored.Baseline, scored.Period, fresh.Only = "score", 15, "missing"
		queries = append(queries, scored, fresh)
	}
	for _, stage := range []string{"broker", "total", "device"} {
		queries = append(queries,
			query{QueryType: "latency", View: "rows", Stage: stage, Limit: 9},
			query{QueryType: "latency", View: "totals", Measure: "p95", Stage: stage, GroupBy: []string{"publisher"}},
			query{QueryType: "latency", View: "series", Measure: "avg", Stage: stage})
	}
	return queries
}

// investigations are the shapes of a question, over the whole recording and over a part that cuts through scenarios.
func investigations(question string) (queries []query) {
	shapes := map[string][]query{
		"trace": {list("trace"), list("trace").where("publisher", "prefix", "acl", "re", "queue"), list("trace").where("outcome", "!=", "acked", "sent")},
		"sessions": {
			list("sessions"), list("sessions").where("class", "=", "replaced", "network"),
			{QueryType: "sessions", View: "timeline", Limit: 500},
			total("sessions").of("online"), total("sessions", "clientid").of("availability"),
			{QueryType: "sessions", View: "series", Measure: "online"},
			{QueryType: "sessions", View: "series", Measure: "availability"},
			{QueryType: "sessions", View: "series", Measure: "uptime"},
			total("sessions", "clientid").of("uptime"),
		},
		"gaps":    {{QueryType: "gaps", View: "rows", Every: 2}, {QueryType: "gaps", View: "totals", Every: 7, GroupBy: []string{"topic.2"}}, {QueryType: "gaps", View: "series", Every: 4}},
		"clients": {list("clients"), list("clients").where("silent", ">", "30"), total("clients", "state")},
	}[question]
	for _, q := range shapes {
		queries = append(queries, q, q.between(at(54*time.Second+321*time.Millisecond), at(113*time.Second+777*time.Millisecond)))
	}
	return queries
}

func everyGroup() (queries []query) {
	for _, field := range plugin.NewCatalog().Fields {
		names := map[string][]string{"topic.N": {"topic.1", "topic.3", "topic.4"}, "attr.NAME": {"attr.site", "attr.model"}}[field.Name]
		if field.Property && field.Pattern {
			names = []string{strings.Replace(field.Name, "NAME", "site", 1)}
		}
		if names == nil && field.Groupable {
			names = []string{field.Name}
		}
		for _, name := range names {
			queries = append(queries, query{QueryType: "values", Field: name},
				total("events", name).of("count"), total("drops", name).of("ratio"), total("ackRatio", name).of("ratio"), total("denials", name).of("count"))
		}
	}
	return queries
}

var awkwardNames = []string{
	"o'brien", `say "hi"`, `back\slash`, `trail\`, "100%", "dev_1", " padded ", "a,b=c", "$dollar", "${clientid}", "$__timeFilter",
	"x'; DROP TABLE t;--", "温度传感器-01", "🚀rocket", "CaseTest", "none", "12345", "true", "",
}

func opCases() []where {
	middle := ms(at(60 * time.Second))
	return []where{
		{"clientid", "=", awkwardNames},
		{"publisher", "=", awkwardNames},
		{"publisher", "!=", awkwardNames},
		{"subscriber", "=", []string{"none", "noack-half", "redeliver-sub"}},
		{"subscriber", "!=", []string{"steady-sink"}},
		{"client", "=", []string{"queuefull-pub", "noack-never", `trail\`}},
		{"client", "!=", []string{"steady-sink", "fanout-pub"}},
		{"username", "!=", []string{"device"}},
		{"user", "=", []string{"backend"}},
		{"username", "=", []string{"", "undefined"}},
		{"topic", "=", []string{"none", "factory/queuefull"}},
		{"topic.2", "=", []string{"steady", "slow"}},
		{"topic.4", "!=", []string{"temp"}},
		{"event", "=", []string{deliveryDropped, delivered, authz}},
		{"event", "!=", []string{messageDropped, acked}},
		{"event", "prefix", []string{"message.", "client.check"}},
		{"event", "=~", []string{`.*\.d.*|.*authz.*`}},
		{"reason", "=", []string{"queue_full", "banned", "tcp_closed"}},
		{"reason", "!=", []string{"no_subscribers"}},
		{"class", "=", []string{"loss", "network"}},
		{"class", "!=", []string{"loss"}},
		{"severity", "=", []string{"error"}},
		{"severity", "!=", []string{"info"}},
		{"action", "=", []string{"subscribe"}},
		{"attr.site", "=", []string{`東京 "A"`}},
		{"attr.model", "!=", []string{"tx-100"}},
		{"clean_start", "=", []string{"false"}},
		{"ip", "=", []string{"2001:db8::7", "203.0.113.7"}},
		{"subnet", "=", []string{"2001:db8::/64", "::/64"}},
		{"qos", "=", []string{"0", "2"}},
		{"qos", "!=", []string{"1"}},
		{"qos", "<", []string{"1.5"}},
		{"qos", "<=", []string{"1"}},
		{"qos", ">", []string{"1"}},
		{"qos", ">=", []string{"1"}},
		{"qos", "=~", []string{"0|2"}},
		{"keepalive", "<", []string{"60"}},
		{"expiry_interval", ">=", []string{"600"}},
		{"time", ">=", []string{middle}},
		{"connected_at", "<", []string{middle}},
		{"client", "prefix", []string{"100%", "dev_", `trail\`, "noack"}},
		{"publisher", "prefix", []string{`say "`, `back\`, "queue"}},
		{"peername", "prefix", []string{"203.0."}},
		{"clientid", "contains", []string{"%", "_", `\`, "'", "温度"}},
		{"topic", "contains", []string{"names/$", "full"}},
		{"payload", "contains", []string{"slow#1", "steady#1.1", "温度"}},
		{"clientid", "=~", []string{`(?i)casetest`, `\w+-sub-\d{2}`, `\p{Han}+-01`, `.rocket`, `noack`}},
		{"publisher", "!~", []string{`steady.*`, `.*\bpub`}},
		{"topic", "topic", []string{"factory/+/q1", "factory/queuefull/#", "secret/keys"}},
		{"topic", "topic", []string{"#"}},
		{"topic", "topic", []string{"+/+/dollar", "+/x", "+/+"}},
		{"topic", "topic", []string{"$app/#", "$share/#", "$other/+", "factory/names/100%"}},
		{"topic", "covers", []string{"factory/shared/jobs", "factory/steady/3/temp"}},
		{"topic", "covers", []string{"$SYS/brokers/a/uptime", "secret"}},
		{"topic", "overlaps", []string{"factory/steady/3/+", "+/shared/#", "$SYS/+/a/#"}},
		{"ip", "cidr", []string{"203.0.113.0/26", "127.0.0.32/28"}},
		{"ip", "cidr", []string{"2001:db8::7/128", "::/127"}},
		{"peername", "cidr", []string{"2001:db8::/29"}},
		{"sockname", "cidr", []string{"192.0.2.0/24"}},
		{"topic.3", "sameAs", []string{"clientid", "qos"}},
		{"client", "not sameAs", []string{"topic.3", "username"}},
	}
}

func everyOp() (queries []query) {
	for _, w := range opCases() {
		for _, q := range []query{
			total("events", "event").of("count"), total("drops", "clientid").of("ratio"), total("ackRatio").of("deliveries"), total("denials").of("ratio"),
			{QueryType: "events", View: "rows", Limit: 40},
		} {
			queries = append(queries, q.where(w.Field, w.Op, w.Values...))
		}
		if w.Field != "class" && w.Field != "event" {
			queries = append(queries, total("loginFailures").of("ratio").where(w.Field, w.Op, w.Values...))
		}
	}
	return queries
}

func TestOpCasesCoverEveryOpAndEachMatchesSomeRowsButNotAll(t *testing.T) {
	facts := factsOf(recorded.FullLink)
	var tried []string
	for _, w := range opCases() {
		tried = append(tried, w.Op)
		require.True(t, slices.ContainsFunc(facts, w.keeps), "%v keeps nothing", w)
		require.True(t, slices.ContainsFunc(facts, func(f fact) bool { return !w.keeps(f) }), "%v keeps everything", w)
	}
	for _, op := range plugin.NewCatalog().Ops {
		require.Contains(t, tried, op.Name)
	}
}
