package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

func traitsOf(question string) query { return query{QueryType: question, View: "traits"} }

// troubledFleet has 300 devices. Each kind of trouble favours a cohort of its own, and kicks hit anyone.
func (d dice) troubledFleet() (rows []testdb.Row) {
	for n := range 300 {
		id, user, firmware, site := fmt.Sprint("d", n), d.pick("u1", "u2", "u3"), d.pick("1.0", "1.0", "1.1", "2.0 'b'"), d.pick("x", "y", "z", "")
		attributes := fmt.Sprintf(`{"fw":%q,"serial":"%d"}`, firmware, n)
		if site != "" {
			attributes = fmt.Sprintf(`{"fw": %q, "a:": "\":\"", "the site":%q}`, firmware, site)
		}
		peer := fmt.Sprintf("10.0.%d.%d:1", n/100, n%100)
		if n%10 > 0 {
			rows = append(rows, row(at(-2*time.Hour), connected, "clientid", id, "client_attrs", `{"fw":"0.9"}`, "peername", "10.9.9.9:1"),
				row(at(-time.Hour), connected, "clientid", id, "username", user, "client_attrs", attributes, "peername", peer, "keepalive", 60))
		}
		rows = append(rows, row(at(-time.Minute), authz, "clientid", id, "action", "publish", "result", "allow"))
		happens := func(favoured bool, name string, pairs ...any) {
			if d.IntN(10) < map[bool]int{true: 6, false: 1}[favoured] {
				rows = append(rows, slices.Repeat([]testdb.Row{row(at(0)+d.tick(100), name, append(pairs, "clientid", id, "peername", peer)...)}, 1+d.IntN(2))...)
			}
		}
		happens(firmware == "2.0 'b'", disconnected, "reason", "tcp_closed")
		happens(false, disconnected, "reason", "kicked")
		happens(user == "u2", authz, "action", "publish", "result", "deny")
		happens(n < 100, connack, "reason_code", "banned")
		happens(site == "", deliveryDropped, "reason", "queue_full", "qos", 1)
		happens(site == "x" && user == "u1", delivered, "id", messageID(at(0), n), "qos", 1)
	}
	return append(rows, row(at(0), acked, "clientid", "d0", "id", messageID(at(0), 0), "qos", 1))
}

func TestTraitsNameTheCohortAndAgreeWithTheModel(t *testing.T) {
	table := sized(roll(1).troubledFleet()...)
	database, m := newDatabase(t, table), model{facts: factsOf(table), now: time.Now()}
	cached, off := open(t, database, nil), open(t, database, map[string]any{"cacheMegabytes": 0})
	for first, q := range map[string]query{
		"client.attr.fw | 2.0 'b'":    traitsOf("disconnects").where("class", "=", "network"),
		"":                            traitsOf("disconnects").where("reason", "=", "kicked"),
		"client.username | u2":        traitsOf("denials").where("clientid", "!=", "d11", "d12"),
		"client.subnet | 10.0.0.0/24": traitsOf("loginFailures"),
		"client.attr.a: | (none)":     traitsOf("drops"),
		"client.attr.the site | x":    traitsOf("ackRatio").where("client.username", "=", "u1"),
	} {
		for _, s := range []source{cached, cached, off} {
			compare(t, s, m, q)
		}
		got := cached.ask(t, q)
		require.Equal(t, first, append(got.pick("field", "value"), "")[0], q)
		// A refused login has properties of its own, and a filter on one keeps no client without a connect.
		require.Equal(t, q.QueryType != "loginFailures" && len(q.properties()) == 0, slices.Contains(got.codes(), "noConnect"), q)
	}
}

func TestTroubleSoonAfterAnUpgradeCountsUnderTheNewFirmware(t *testing.T) {
	var rows []testdb.Row
	for n := range 100 {
		same := []any{"clientid", fmt.Sprint("d", n), "peername", "10.0.0.1:1"}
		rows = append(rows, row(at(-2*time.Hour), connected, append(same, "client_attrs", `{"fw":"1"}`)...))
		if n < 10 {
			rows = append(rows, row(at(time.Second), connected, append(same, "client_attrs", `{"fw":"2"}`)...),
				row(at(2*time.Second), authz, append(same, "action", "publish", "result", "deny")...))
		}
	}
	require.Equal(t, []string{"client.attr.fw | 2 | 10"}, open(t, newDatabase(t, sized(rows...)), nil).ask(t, traitsOf("denials")).pick("field", "value", "affected"))
}

// Those that broke off have a connect, and the others connected before the table's first row.
func TestHavingReconnectedIsNoTrait(t *testing.T) {
	var rows []testdb.Row
	for n := range 200 {
		id := fmt.Sprint("d", n)
		if rows = append(rows, row(at(0), authz, "clientid", id, "result", "allow")); n < 30 {
			rows = append(rows, row(at(time.Second), disconnected, "clientid", id), row(at(2*time.Second), connected, "clientid", id, "username", "fleet", "keepalive", 30+n%2))
		}
	}
	got := open(t, newDatabase(t, sized(rows...)), nil).ask(t, traitsOf("disconnects"))
	require.Empty(t, got.rows())
	require.Contains(t, got.codes(), "nothingStandsOut")
}
