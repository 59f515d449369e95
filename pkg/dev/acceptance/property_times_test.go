package acceptance

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestAVisitorKeepsItsPropertiesWhereItIsListed(t *testing.T) {
	recent, forgotten := settled("tab", 0).again(at(-3*time.Hour)), settled("tab", 1).again(at(-50*time.Hour))
	recent.firmware, recent.end, recent.reason = "1", at(-2*time.Hour), "normal"
	forgotten.firmware, forgotten.end, forgotten.reason = "2", at(-49*time.Hour), "normal"
	database := newDatabase(t, longLived(slices.Concat(recent.rows(), forgotten.rows(), []testdb.Row{forgotten.act(forgotten.start+5000, authz, "x")})...))
	s := openIn(t, database.Settings(nil), clockAt(at(0), timegrid.DefaultPolicy))
	ask := func(q query) answer { return s.ask(t, q.between(at(-72*time.Hour), at(72*time.Hour))) }
	require.Equal(t, map[string]any{"1": 1.0}, ask(total("clients", "client.attr.fw")).totals())
	require.Equal(t, map[string]any{"2": 1.0}, ask(total("diagnose", "client.attr.fw")).totals())
	require.Equal(t, []string{forgotten.id}, ask(list("diagnose").where("client.attr.fw", "=", "2")).column("clientid"))
}

func TestInATableOfSecondsARowHasThePropertiesOfItsOwnSecondsConnect(t *testing.T) {
	second, old := timegrid.RoundDown(at(-30*time.Minute), timegrid.Second), settled("sensor", 0)
	old.end, old.reason = second-timegrid.Minute, "normal"
	updated := old.again(second + 400)
	updated.firmware, updated.end, updated.reason = "2.0", second+600, "tcp_closed"
	table := longLived(slices.Concat(old.rows(), updated.rows(), []testdb.Row{updated.act(second+450, authz, "x")})...)
	for _, one := range table.Rows {
		one[testdb.Time] = timegrid.RoundDown(stampOf(one), timegrid.Second)
	}
	table.TimeColumn.Type = "TIMESTAMP(0)"
	s := open(t, newDatabase(t, table), nil)
	require.Equal(t, map[string]any{"2.0": 1.0}, s.ask(t, inLastHour(total("denials", "client.attr.fw"))).totals())
	require.Equal(t, map[string]any{old.firmware: 1.0, "2.0": 1.0}, s.ask(t, inLastHour(total("disconnects", "client.attr.fw"))).totals())
}

func TestADisconnectLongAfterTheNextConnectHasItsOwnSessionsProperties(t *testing.T) {
	old := settled("sensor", 0)
	old.firmware, old.end, old.reason = "2.0", at(-30*time.Minute), "keepalive_timeout"
	next := old.again(at(-200 * time.Minute))
	next.firmware = "1.4"
	s := open(t, newDatabase(t, longLived(slices.Concat(old.rows(), next.rows())...)), nil)
	require.Equal(t, []string{"", "keepalive_timeout"}, s.ask(t, inLastHour(list("sessions"))).column("reason"))
	require.Equal(t, map[string]any{"2.0": 1.0}, s.ask(t, inLastHour(total("disconnects", "client.attr.fw"))).totals())
	require.Len(t, s.ask(t, inLastHour(list("disconnects").where("client.attr.fw", "=", "2.0"))).rows(), 1)
}
