package acceptance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// nodeCrash is a fleet of 120 clients that connected five days ago. The first onNode of them are on a node that falls
// silent, and the first back of those connect again, one every so many milliseconds.
type nodeCrash struct {
	onNode, back int
	every        int64
	// restarts brings the clients back to the same node, and drained has it write their disconnects.
	restarts, drained bool
}

func crashTime() int64 { return at(-2 * time.Hour) }

func (n nodeCrash) client(i int) *trueConnection {
	c := settled("sensor", i)
	if i < n.onNode {
		c.node = dyingNode
	}
	return c
}

func (n nodeCrash) rows() (rows []testdb.Row) {
	for i := range 120 {
		c := n.client(i)
		// The node's last row is the publish of its second client. The other node goes on.
		last := crashTime() - int64(1+i)*timegrid.Second
		if i == 1 {
			last = crashTime()
		} else if i >= n.onNode {
			last = crashTime() + int64(i)*10
		}
		if i < n.back {
			next := c.again(crashTime() + 2*timegrid.Second + int64(i)*n.every)
			if !n.restarts {
				next.node = "emqx@node-a"
			}
			if n.drained {
				c.end, c.reason = next.start-500, "use_another_server"
			}
			rows = append(append(rows, next.rows()...), next.act(next.start+100, publish, "data"))
		}
		rows = append(append(rows, c.rows()...), c.act(last, publish, "data"))
	}
	return rows
}

// afterCrash asks about the three hours around the crash.
type afterCrash struct {
	t      *testing.T
	source source
}

func crashed(t *testing.T, rows ...testdb.Row) afterCrash {
	return afterCrash{t, open(t, newDatabase(t, longLived(rows...)), nil)}
}

func (a afterCrash) ask(q query) answer { return a.source.ask(a.t, q.between(at(-3*time.Hour), at(0))) }

// lostSessions gives the client and end of each.
func (a afterCrash) lostSessions() []string {
	return pick(keeping(a.ask(list("sessions")).rows(), func(f fact) bool { return f["reason"] == "node_lost" }), "clientid", "end")
}

func (a afterCrash) findings() []fact {
	return keeping(a.ask(list("diagnose")).rows(), func(f fact) bool { return f["finding"] == "nodeLost" })
}

// requireLoss wants the clients numbered from first up to end to be lost, and those from back on to be offline.
func (a afterCrash) requireLoss(first, back, end int) {
	a.t.Helper()
	var lost, offline []string
	for i := first; i < end; i++ {
		if lost = append(lost, fmt.Sprintf("sensor-%d | %d", i, crashTime())); i >= back {
			offline = append(offline, fmt.Sprint("sensor-", i))
		}
	}
	require.ElementsMatch(a.t, offline, a.ask(list("clients").where("state", "=", "offline")).column("clientid"))
	require.ElementsMatch(a.t, lost, a.lostSessions())
	require.Len(a.t, a.findings(), 1)
}

func (a afterCrash) requireEvidence(back, away int) {
	a.t.Helper()
	evidence := a.findings()[0]["evidence"]
	require.Contains(a.t, evidence, dyingNode)
	require.Regexp(a.t, fmt.Sprintf(`\b%d\b`, back), evidence)
	require.Regexp(a.t, fmt.Sprintf(`\b%d\b`, away), evidence)
}

func TestALostNodeEndsItsSessionsAndIsNamed(t *testing.T) {
	a := crashed(t, nodeCrash{onNode: 73, back: 63, every: timegrid.Second}.rows()...)
	require.Equal(t, 110.0, a.ask(total("sessions")).value())
	require.Equal(t, map[string]any{"online": 110.0, "offline": 10.0}, a.ask(total("clients", "state")).totals())
	a.requireLoss(0, 63, 73)
	a.requireEvidence(63, 10)

	// Later they are still offline, and earlier they were online.
	require.Equal(t, 110.0, a.source.ask(t, inLastHour(total("sessions"))).value())
	require.Equal(t, 120.0, a.source.ask(t, total("sessions").between(at(-3*time.Hour), crashTime()-timegrid.Minute)).value())
}

func TestANodeIsLostAtTheThresholds(t *testing.T) {
	for name, n := range map[string]nodeCrash{
		"ten clients":             {onNode: 12, back: 10, every: timegrid.Second},
		"half of its sessions":    {onNode: 40, back: 20, every: timegrid.Second},
		"ten within nine minutes": {onNode: 12, back: 10, every: timegrid.Minute},
	} {
		t.Run(name, func(t *testing.T) { crashed(t, n.rows()...).requireLoss(0, n.back, n.onNode) })
	}
}

func TestANodeIsNotLostShortOfTheThresholds(t *testing.T) {
	for name, n := range map[string]nodeCrash{
		"nine clients":               {onNode: 12, back: 9, every: timegrid.Second},
		"under half of its sessions": {onNode: 40, back: 19, every: timegrid.Second},
		"too slowly":                 {onNode: 40, back: 30, every: 70 * timegrid.Second},
		"with disconnects":           {onNode: 40, back: 30, every: timegrid.Second, drained: true},
	} {
		t.Run(name, func(t *testing.T) {
			// A connect that is written twice is no new connect.
			rows := n.rows()
			a := crashed(t, append(rows, keeping(rows, isConnectionEvent)...)...)
			require.Equal(t, 120.0, a.ask(total("sessions")).value())
			require.Empty(t, a.lostSessions())
			require.Empty(t, a.findings())
		})
	}
}

func TestAClientThatIsActiveAfterItsNodeWasLostStaysOnline(t *testing.T) {
	n := nodeCrash{onNode: 40, back: 30, every: timegrid.Second}
	a := crashed(t, append(n.rows(), n.client(39).act(crashTime()+20*timegrid.Minute, publish, "data"))...)
	require.Equal(t, 111.0, a.ask(total("sessions")).value())
	a.requireLoss(0, 30, 39)
}

func TestAStrayReconnectDoesNotMoveTheTimeOfALoss(t *testing.T) {
	n := nodeCrash{onNode: 40, back: 30, every: timegrid.Second}
	// The first client moved to the other node four minutes early, and its disconnect went missing.
	moved := n.client(0).again(crashTime() - 4*timegrid.Minute)
	moved.node = "emqx@node-a"
	others := keeping(n.rows(), func(r testdb.Row) bool { return r["clientid"] != moved.id })
	a := crashed(t, slices.Concat(others, n.client(0).rows(), moved.rows())...)
	require.Equal(t, 110.0, a.ask(total("sessions")).value())
	a.requireLoss(1, 30, 40)
	require.Equal(t, []string{"", "unknown"}, a.ask(list("sessions").where("clientid", "=", moved.id)).column("reason"))
}

func TestANodeThatRestartsAtOnceWasStillLost(t *testing.T) {
	n := nodeCrash{onNode: 80, back: 67, every: timegrid.Second, restarts: true}
	// This one joins the restarted node while the others come back, and then says nothing.
	newcomer := settled("newcomer", 0).again(crashTime() + 5500)
	newcomer.node = dyingNode
	a := crashed(t, append(n.rows(), newcomer.rows()...)...)
	require.Equal(t, map[string]any{dyingNode: 68.0, "emqx@node-a": 40.0}, a.ask(total("sessions", "client.node")).totals())
	a.requireLoss(0, 67, 80)
	a.requireEvidence(67, 13)
}

func TestASurvivorKeepsItsSessionAndSubscriptionsWheneverItIsAsked(t *testing.T) {
	n := nodeCrash{onNode: 40, back: 30, every: timegrid.Second}
	survivor, victim := n.client(39), n.client(38)
	database := newDatabase(t, longLived(append(n.rows(), survivor.act(survivor.start+20, subscribed, "a"), victim.act(victim.start+20, subscribed, "b"))...))
	now := crashTime() + 2*timegrid.Minute
	warm := openIn(t, database.Settings(nil), plugin.Environment{Now: func() time.Time { return time.UnixMilli(now) }, Slicing: timegrid.DefaultPolicy})
	require.Equal(t, 0.0, afterCrash{t, warm}.ask(total("subscriptions")).value())

	require.NoError(t, database.Insert(t.Context(), longLived(survivor.act(crashTime()+40*timegrid.Minute, publish, "data"))))
	for _, now = range []int64{crashTime() + 41*timegrid.Minute, at(72 * time.Hour)} {
		for _, s := range []source{warm, openIn(t, database.Settings(nil), clockAt(now, timegrid.DefaultPolicy))} {
			require.Equal(t, map[string]any{survivor.id: 1.0}, afterCrash{t, s}.ask(total("subscriptions", "clientid")).totals())
			require.Equal(t, 111.0, s.ask(t, total("sessions").between(now-timegrid.Minute, now)).value())
		}
	}
}

func TestASurvivorThatConnectsAgainWasNotLost(t *testing.T) {
	n := nodeCrash{onNode: 40, back: 30, every: timegrid.Second}
	survivor, returner := n.client(39), n.client(38).again(crashTime()+15*timegrid.Minute)
	acts := []testdb.Row{survivor.act(crashTime()+20*timegrid.Minute, publish, "data"), returner.act(crashTime()+20*timegrid.Minute, publish, "data")}
	a := crashed(t, slices.Concat(n.rows(), acts, survivor.again(crashTime()+timegrid.Hour).rows(), returner.rows())...)
	require.Equal(t, []string{"", "unknown"}, a.ask(list("sessions").where("clientid", "=", survivor.id)).column("reason"))
	require.Equal(t, []string{"", "node_lost"}, a.ask(list("sessions").where("clientid", "=", returner.id)).column("reason"))
}

func TestANodeWhoseDisconnectsAreSlowIsNotLost(t *testing.T) {
	var rows []testdb.Row
	for i := range 25 {
		c := settled("sensor", i)
		if c.node = dyingNode; i < 15 {
			next := c.again(crashTime() + int64(i)*timegrid.Second)
			next.node, c.end, c.reason = "emqx@node-a", next.start+85*timegrid.Second, "keepalive_timeout"
			rows = append(rows, next.rows()...)
		}
		rows = append(rows, c.rows()...)
	}
	a := crashed(t, rows...)
	require.Equal(t, 25.0, a.ask(total("sessions")).value())
	require.Empty(t, a.findings())
}
