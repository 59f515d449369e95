package acceptance

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// talkers are 40 clients over 80 seconds. Some begin or stop half way.
func (d dice) talkers() (rows []testdb.Row) {
	for n := range 40 {
		id := fmt.Sprint("c", n)
		rows = append(rows, connect(-1, id, "10.0.0.1:1"))
		for range 4 + n/2 {
			millis := at(0) + d.tick(160)
			if isLate := millis >= second(60); n%5 == 0 && isLate || n%5 == 1 && !isLate {
				continue
			}
			message := []any{"clientid", id, "id", messageID(millis, len(rows)), "topic", "t", "qos", 1, "payload_size", d.IntN(9)}
			rows = append(rows, row(millis, publish, message...), row(millis, delivered, message...), row(millis+int64(d.IntN(50)), d.pick(acked, acked, deliveryDropped), message...))
		}
	}
	return rows
}

func TestHavingKeepsTheSameGroupsHoweverManyThereAre(t *testing.T) {
	random, tight := roll(1), timegrid.DefaultPolicy
	tight.MostRows = 20
	database := newDatabase(t, sized(random.talkers()...))
	roomy, cramped := openIn(t, database.Settings(nil), clockAt(second(3600), timegrid.DefaultPolicy)), openIn(t, database.Settings(nil), clockAt(second(3600), tight))
	count, fresh, gone := total("publishes", "clientid"), total("publishes", "clientid"), total("publishes", "clientid")
	fresh.Only, gone.Only = "new", "missing"
	usual, last := count, count
	usual.Periods, usual.Period, last.Periods, last.Period = 3, 20, 1, 20
	for _, q := range []query{
		count, count.of("rate"), count.of("bytes"), count.of("maxBytes"), count.of("meanBytes"), total("ackRatio", "clientid"), total("latency", "clientid"), total("drops", "clientid").of("ratio"),
		usual.with("score"), usual.with("expected"), last.with("change"), count.with("score").amongPeers(), count.with("change").amongPeers(), fresh, gone,
	} {
		q = q.between(second(60), second(80))
		all := keeping(roomy.ask(t, q).totalLines(), func(l line) bool { return l.Numbers[0] != nil })
		for _, op := range []string{random.pick("<", "<=", "!="), random.pick(">=", "=")} {
			q = q.having(op, all[len(all)/3].Numbers[0].(float64))
			want := keeping(all, func(l line) bool { return q.Having.passes(l.Numbers[0].(float64)) })
			require.NotEmpty(t, want, q)
			q.Limit = 4
			for _, s := range []source{roomy, cramped} {
				got := s.ask(t, q)
				require.Equal(t, want[:min(len(want), 4)], got.totalLines(), q)
				if len(want) > 4 {
					require.Contains(t, got.noticeText(), fmt.Sprintf("4 of %d groups", len(want)), q)
				} else {
					require.NotContains(t, got.codes(), "truncated", q)
				}
			}
		}
	}
}

func TestEditAsSQLHasTheSteps(t *testing.T) {
	// The offered text has one engine's spelling, so this source keeps no journal.
	s := source{plugin.New(newDatabase(t, sized(everyTrouble()...)).Settings(map[string]any{"allowRawSql": true}), plugin.Production)}
	t.Cleanup(s.Dispose)
	for _, q := range []query{
		total("publishes", "topic_shape").of("maxBytes").having("<", 45), total("publishes", "clientid").of("rate").having(">", 0.05),
		total("publishes").of("meanBytes").where("topic.2", "not sameAs", "clientid").where("attr.fw", "<", "2.10"),
		total("publishes").of("maxBytes").where("qos", ">", "1"), total("publishes").of("meanBytes").where("qos", ">", "1"), list("denials").showing("topic_shape", "attr.fw"),
	} {
		q = q.between(second(100), second(200))
		q.Purpose = "editAsSql"
		original, raw := s.ask(t, q), q.dataQuery()
		raw.JSON, _ = json.Marshal(map[string]string{"queryType": "sql", "rawSql": original.custom().SQL})
		require.NotEmpty(t, original.rows(), q)
		require.Equal(t, original.rows(), s.send(t, raw, nil).valid(q.String()).rows(), q)
	}
}

func TestAnExportSaysWhyHavingKeptNoGroup(t *testing.T) {
	q := total("publishes", "clientid").with("change").having(">", 2)
	got := open(t, newDatabase(t, sized(roll(1).talkers()...)), nil).export(t, q, "ndjson").manifest()
	require.Zero(t, got.Rows)
	require.Contains(t, got.Notices, "noBaseline")
}
