package acceptance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// everyQuery walks the catalog: each question in each view, with each measure and each stage.
func everyQuery() (queries []query) {
	for _, question := range plugin.NewCatalog().Questions {
		for _, view := range question.Views {
			q := query{QueryType: question.Name, View: string(view.Name)}
			if !view.Aggregates && !question.Raw {
				queries = append(queries, q)
			}
			for _, measure := range question.Measures {
				if slices.Contains(question.GroupFields, "clientid") {
					q.GroupBy = []string{"clientid"}
				}
				if view.Aggregates {
					queries = append(queries, q.of(measure.Name))
				}
			}
		}
	}
	for _, stage := range []string{"broker", "total", "device"} {
		queries = append(queries, query{QueryType: "latency", View: "rows", Stage: stage})
	}
	return append(queries, query{QueryType: "values", Field: "topic"})
}

func TestAScopeAnswersAsIfTheTableHeldNothingElse(t *testing.T) {
	tenant := where{"clientid", "prefix", []string{"queuefull-", "noack-half", "acl-pub", "takeover", "authn-badpw", "retained-pub", "flap-"}}
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle, recorded.Traces} {
		t.Run(table.Name, func(t *testing.T) {
			t.Parallel()
			own, facts, foreign := table, factsOf(table), ""
			own.Rows = nil
			for i, f := range facts {
				if tenant.keeps(f) {
					own.Rows = append(own.Rows, table.Rows[i])
				} else if f["publisher"] == "normal-pub" {
					foreign = f["msg_id"]
				}
			}
			settings := map[string]any{"table": table.Name}
			alone := open(t, newDatabase(t, own), settings)
			settings["scope"] = []where{tenant}
			scoped := open(t, public, settings)
			for _, q := range append(everyQuery(), list("trace").where("msg_id", "=", foreign), list("events").where("clientid", "=", "normal-sub")) {
				if q.QueryType == "pipeline" && q.Measure == "bytes" {
					require.ErrorContains(t, scoped.send(t, q.dataQuery(), nil).Error, "outside this data source's scope")
					continue
				}
				want, got := alone.ask(t, q), scoped.ask(t, q)
				require.Equal(t, want.codes(), slices.DeleteFunc(got.codes(), func(code string) bool {
					return !slices.Contains(want.codes(), code) && (code == "partlyRecorded" || code == "scoped")
				}), q)
				require.Len(t, got.Frames, len(want.Frames), q)
				for i, frame := range want.Frames {
					ours, theirs := got.of(got.Frames[i]).rows(), want.of(frame).rows()
					if q.QueryType == "pipeline" && q.View == "rows" {
						// Alarms belong to no client, so the scope hides them.
						ours, theirs = ours[:15], theirs[:15]
					}
					require.Equal(t, theirs, ours, q)
				}
			}
		})
	}
}

func TestAScopeThatATableCannotApplyIsRefused(t *testing.T) {
	scoped := func(scope any) source { return open(t, public, map[string]any{"scope": scope, "allowRawSql": true}) }
	byUser := scoped(filters("username", "=", "backend"))
	require.Equal(t, 25.0, byUser.ask(t, total("drops").where("reason", "=", "queue_full")).value())
	require.ErrorContains(t, byUser.send(t, total("ackRatio").on(recorded.Audit).dataQuery(), nil).Error, "cannot apply the data source's scope")
	require.ErrorContains(t, byUser.send(t, rawQuery(`{"queryType": "sql", "rawSql": "SELECT 1"}`), nil).Error, "scope")

	// A negated filter keeps rows that lack the field, but a scope cannot tell whose those are.
	elsewhere := scoped(filters("attr.site", "!=", "berlin"))
	require.ErrorContains(t, elsewhere.send(t, total("drops").dataQuery(), nil).Error, "cannot apply the data source's scope")
	mixed := elsewhere.ask(t, total("events", "event"))
	require.NotContains(t, mixed.totals(), delivered)
	require.Contains(t, mixed.noticeText(), "cannot apply the data source's scope to")

	// Provisioning can only substitute text.
	require.Equal(t, 7.0, scoped(`[{"field": "clientid", "values": "slow-sub"}]`).ask(t, total("drops")).value())
	for want, scope := range map[string]any{
		"unknown field": filters("tenant", "=", "a"), "has no values": filters("clientid", "="), "payload": filters("payload", "contains", "a"), "cannot read": "clientid = a",
	} {
		s := scoped(scope)
		require.ErrorContains(t, s.send(t, total("drops").dataQuery(), nil).Error, want)
		s.requireHealth(t, backend.HealthStatusError, want)
	}
}

func TestAnEventThatAScopeLeavesOutIsNotCountedAsNone(t *testing.T) {
	for hidden, needing := range map[string][]query{
		disconnected: {total("disconnects"), total("sessions").of("online"), total("clients"), total("subscriptions")},
		acked:        {total("ackRatio"), total("latency"), list("trace")},
		authz:        {total("denials")},
	} {
		for _, scope := range [][]where{filters("event", "!=", hidden), filters("event", "!~", hidden[:len(hidden)-1]+".")} {
			s := open(t, public, map[string]any{"scope": scope, "table": recorded.FullLink.Name})
			for _, q := range needing {
				s.ask(t, q).requireNotRecorded("scope leaves out " + hidden + " events")
			}
			rest := s.ask(t, total("events", "event"))
			require.Contains(t, rest.noticeText(), "scope leaves out "+hidden+" events")
			require.Contains(t, rest.totals(), connected)
			s.requireHealth(t, backend.HealthStatusOk, "are refused", "leaves out "+hidden+" events by name")
		}
	}
}

func TestAScopeHidesTheOtherSideOfAJoin(t *testing.T) {
	message := func(name, node string) testdb.Row {
		return row(second(1), name, "clientid", "s", "id", "M", "qos", 1, "node", node)
	}
	database := newDatabase(t, recording.FullLinkTable(message(delivered, "ours"), message(acked, "theirs")))
	require.Equal(t, 1.0, open(t, database, nil).ask(t, total("ackRatio")).value())
	require.Equal(t, 0.0, open(t, database, map[string]any{"scope": filters("node", "=", "ours")}).ask(t, total("ackRatio")).value())
}

func TestNoQuestionShowsMoreOfAPayloadThanIsAllowed(t *testing.T) {
	const start, secret = "qzx42", "SECRET"
	fullLink, lifecycle := recorded.FullLink, recorded.Lifecycle
	fullLink.Rows, lifecycle.Rows = nil, nil
	for _, name := range []string{publish, delivered, deliveryDropped} {
		id := messageID(second(1), 1)
		fullLink.Rows = append(fullLink.Rows, row(second(1), name, "clientid", "c", "id", id, "qos", 1, "reason", "queue_full", "payload", start+secret, "publish_received_at", second(0)))
		details, err := json.Marshal(map[string]any{"id": id, "qos": 1, "reason": "queue_full", "from_clientid": "p", "payload": start + secret})
		require.NoError(t, err)
		lifecycle.Rows = append(lifecycle.Rows, row(second(1), "", "event_type", strings.Replace(name, ".", "_", 1), "clientid", "c", "topic", "t", "raw_event", string(details)))
	}
	database := newDatabase(t, fullLink, lifecycle)
	for length, hidden := range map[int]string{0: start, len(start): start + secret[:1]} {
		s := open(t, database, map[string]any{"payloadLength": length})
		for _, table := range []testdb.Table{fullLink, lifecycle} {
			for _, q := range everyQuery() {
				found := s.ask(t, q.on(table))
				require.NotContains(t, found.content(), hidden, q)
				require.True(t, length > 0 || !strings.Contains(found.sql(), `"payload"`), q)
			}
		}
		for _, q := range []query{{QueryType: "values", Field: "payload"}, total("events", "payload"), list("trace").where("payload", "contains", secret), {QueryType: "drops", AdHoc: filters("payload", "=~", ".{6,}")}} {
			found := s.send(t, q.dataQuery(), nil)
			if length == 0 {
				require.ErrorContains(t, found.Error, "payloads are private")
			} else {
				require.NotContains(t, found.content(), hidden, q)
			}
		}
	}
	s := open(t, database, map[string]any{"payloadLength": len(start)})
	require.Equal(t, 0.0, s.ask(t, total("drops").where("payload", "=~", ".{6,}")).value())
	require.Equal(t, []string{start}, s.ask(t, list("drops")).column("payload"))
}
