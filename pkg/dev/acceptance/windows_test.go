package acceptance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func clockAt(millis int64, slicing timegrid.Policy) plugin.Environment {
	return plugin.Environment{Now: func() time.Time { return time.UnixMilli(millis) }, Slicing: slicing}
}

func TestTheEdgesOfTheAckWindow(t *testing.T) {
	start := at(0)
	message := func(offset int64, name, subscriber string, more ...any) testdb.Row {
		return row(start+offset, name, append([]any{"id", "M", "clientid", subscriber, "qos", 1}, more...)...)
	}
	database := newDatabase(t, recording.FullLinkTable(
		message(0, delivered, "same-millisecond"), message(0, acked, "same-millisecond"),
		message(0, delivered, "just-in-time"), message(60_000, acked, "just-in-time"),
		message(0, delivered, "too-late"), message(60_001, acked, "too-late"),
		message(0, delivered, "acked-before"), message(-1, acked, "acked-before"),
		message(-60_000, delivered, "resent"), message(0, delivered, "resent"),
		message(-60_001, delivered, "sent-anew"), message(0, delivered, "sent-anew"),
		message(0, delivered, "overlap"), message(0, delivered, "overlap", "qos", 2), message(1, acked, "overlap"), message(1, acked, "overlap"),
		message(-1, delivered, "after-qos-0", "qos", 0), message(0, delivered, "after-qos-0"),
		message(0, delivered, "moved", "peername", "10.0.0.1:1"), message(5, delivered, "moved", "peername", "10.0.0.2:1"), message(6, acked, "moved", "peername", "10.0.0.2:1"),
	))
	first := total("ackRatio", "subscriber").between(start, start+10)

	settled := openIn(t, database.Settings(nil), clockAt(start+61_000, timegrid.DefaultPolicy))
	require.Equal(t, map[string]any{
		"same-millisecond": 1.0, "just-in-time": 1.0, "overlap": 1.0, "moved": 1.0,
		"too-late": 0.0, "acked-before": 0.0, "sent-anew": 0.0, "after-qos-0": 0.0,
	}, settled.ask(t, first).totals())
	require.Equal(t, map[string]any{"overlap": 1.0}, settled.ask(t, first.of("deliveries").where("qos", "=", "2")).totals())
	require.Equal(t, map[string]any{"moved": 1.0}, settled.ask(t, first.where("ip", "=", "10.0.0.1")).totals())
	require.True(t, settled.ask(t, first.where("ip", "=", "10.0.0.2")).empty(), "a resend starts no delivery, whatever the filter")

	waiting := openIn(t, database.Settings(nil), clockAt(start+60_000, timegrid.DefaultPolicy))
	first.GroupBy = nil
	require.Nil(t, waiting.ask(t, first).value())
	require.Equal(t, []string{"pending"}, waiting.ask(t, first).codes())
	require.Equal(t, 8.0, waiting.ask(t, first.of("pending")).value())
	require.Equal(t, 0.0, waiting.ask(t, first.of("deliveries")).value())
	first.View = "rows"
	require.Empty(t, waiting.ask(t, first).rows())
	require.Equal(t, []string{"pending"}, waiting.ask(t, first).codes())
}

func TestLoginsWithoutConnacks(t *testing.T) {
	login := func(offset int64, name, id, result string) testdb.Row {
		return row(at(0)+offset, name, "clientid", id, "reason_code", result)
	}
	s := open(t, newDatabase(t, recording.FullLinkTable(
		login(0, authn, "covered", "not_authorized"), login(5000, connack, "someone-else", "connection_accepted"),
		login(20_000, authn, "uncovered", "not_authorized"), login(25_001, connack, "banned", "banned"),
		login(40_000, authn, "fine", "success"),
	)), nil)

	failures := s.ask(t, total("loginFailures", "clientid"))
	require.Equal(t, map[string]any{"uncovered": 1.0, "banned": 1.0}, failures.totals())
	require.Equal(t, []string{"substituted"}, failures.codes())
	require.Contains(t, failures.noticeText(), "bans and bad CONNECTs")
	require.Equal(t, 0.5, s.ask(t, total("loginFailures").of("ratio")).value())
	require.Equal(t, []string{"substituted"}, s.ask(t, query{QueryType: "loginFailures", View: "rows"}).codes())

	covered := s.ask(t, total("loginFailures").where("clientid", "=", "covered").between(at(0), at(time.Second)))
	require.Equal(t, 0.0, covered.value(), "the connack is outside both the filter and the range")
	require.Empty(t, covered.codes())
}
