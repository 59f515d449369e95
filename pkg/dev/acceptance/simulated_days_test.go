package acceptance

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// fewRows makes the simulated history too long to keep whole.
func fewRows() timegrid.Policy {
	policy := timegrid.DefaultPolicy
	policy.MostRows = 200
	return policy
}

func hoursBefore(now int64) period {
	return period{now - 5*timegrid.Hour - 321, now, 15 * timegrid.Minute}
}

func daysBetween(from, to float64) period {
	step := timegrid.Hour
	if to-from > 1 {
		step = 6 * timegrid.Hour
	}
	return period{simulatedDay(from) + 123, simulatedDay(to) + 777, step}
}

// A history that lacked one of these would pass without testing it.
func TestTheSimulatedDaysHoldEveryCase(t *testing.T) {
	for seed := range uint64(4) {
		s, cases := simulate(seed, simulatedDay(3.3)), map[string]int{}
		for _, c := range s.connections {
			cases[c.reason]++
		}
		for _, held := range s.holds {
			cases[held.endedBy]++
		}
		reasons := []string{"normal", "tcp_closed", "keepalive_timeout", "takenover", "discarded"}
		for _, name := range append(reasons, "unsubscribe", "disconnect", "expiry", "cleanStart") {
			require.GreaterOrEqual(t, cases[name], 10, name)
		}
		stayedAway := 0
		for _, c := range s.newest(s.crash + 10*timegrid.Minute) {
			if c.reason == "node_lost" {
				stayedAway++
			}
		}
		require.Positive(t, stayedAway)
		require.GreaterOrEqual(t, cases["node_lost"]-stayedAway, max(10, stayedAway))
		require.Greater(t, len(keeping(s.rows(), isConnectionEvent)), 8*fewRows().MostRows)
	}
}

func TestAnswersAreWhatTheSimulatedBrokerReallyDid(t *testing.T) {
	s := simulate(0, simulatedDay(3.3))
	database, end := newDatabase(t, longLived(s.written()...)), simulatedDay(6)
	recent, old, crash, spanning, whole := hoursBefore(end), daysBetween(1.3, 1.6), daysBetween(3.2, 3.4), daysBetween(1.9, 4.7), daysBetween(-0.1, 5.9)
	off := map[string]any{"cacheMegabytes": 0}
	for _, setup := range []struct {
		name        string
		settings    map[string]any
		environment plugin.Environment
		periods     []period
	}{
		{"production", nil, plugin.Production, []period{recent, old, whole}},
		{"production without cache", off, plugin.Production, []period{crash}},
		{"few rows", nil, clockAt(end, fewRows()), []period{recent, old, spanning}},
		{"few rows without cache", off, clockAt(end, fewRows()), []period{whole}},
	} {
		t.Run(setup.name, func(t *testing.T) {
			s.judge(t, openIn(t, database.Settings(setup.settings), setup.environment), setup.periods)
		})
	}
}

// liveBroker writes a simulation's rows as its clock moves, while two data sources watch.
type liveBroker struct {
	*simulation
	database testdb.Database
	unsent   []testdb.Row
	now      atomic.Int64
	sources  map[string]source
}

func newLiveBroker(t *testing.T, seed uint64) *liveBroker {
	b := &liveBroker{simulation: simulate(seed, simulatedDay(3.3)), database: newDatabase(t, longLived())}
	b.unsent = b.written()
	watch := func(policy timegrid.Policy) source {
		return openIn(t, b.database.Settings(nil), plugin.Environment{Now: func() time.Time { return time.UnixMilli(b.now.Load()) }, Slicing: policy})
	}
	b.sources = map[string]source{"usual rows": watch(timegrid.DefaultPolicy), "few rows": watch(fewRows())}
	return b
}

// advance writes the rows before a time, but for those that are held back, and sets the clock two minutes later.
func (b *liveBroker) advance(t *testing.T, to int64, holdBack func(testdb.Row) bool) {
	var sent, kept []testdb.Row
	for _, r := range b.unsent {
		if stampOf(r) < to && (holdBack == nil || !holdBack(r)) {
			sent = append(sent, r)
		} else {
			kept = append(kept, r)
		}
	}
	require.NoError(t, b.database.Insert(t.Context(), longLived(sent...)))
	b.unsent = kept
	b.now.Store(max(to, b.now.Load()) + 2*timegrid.Minute)
}

func (b *liveBroker) judgeAll(t *testing.T, stage string, periods []period, names ...string) {
	for name, s := range b.sources {
		t.Run(stage+"/"+name, func(t *testing.T) { b.judge(t, s, periods, names...) })
	}
}

func TestStateFollowsTheSimulatedBrokerAsRowsArrive(t *testing.T) {
	b := newLiveBroker(t, 1)
	// The node has died by the second stop, and only some of its clients are back. That is too early to judge.
	for _, now := range []int64{simulatedDay(1.1), b.crash + 30*timegrid.Second, b.crash + 15*timegrid.Minute, simulatedDay(4.4), simulatedDay(6)} {
		b.advance(t, now, nil)
		if b.crash <= now && now < b.crash+10*timegrid.Minute {
			for _, s := range b.sources {
				s.ask(t, total("sessions").between(now-timegrid.Hour, now))
			}
			continue
		}
		b.judgeAll(t, hoursBefore(now).String(), []period{hoursBefore(now)}, "online", "sessions", "subscriptions")
	}
}

func TestLateRowsOfAnyAgeShowWithinTwoMinutes(t *testing.T) {
	b, end := newLiveBroker(t, 2), simulatedDay(6)
	periods := []period{daysBetween(1.9, 4.7), hoursBefore(end)}
	lateMessage := func(r testdb.Row) bool { return !isConnectionEvent(r) && stampOf(r)%10 == 0 && stampOf(r) != b.crash }
	// One connection event in ten is late, and so are all that show that the node was lost.
	b.advance(t, end, func(r testdb.Row) bool {
		afterCrash := b.crash < stampOf(r) && stampOf(r) < b.crash+10*timegrid.Minute
		return lateMessage(r) || isConnectionEvent(r) && (afterCrash || b.IntN(10) == 0)
	})
	for _, s := range b.sources {
		for _, p := range periods {
			for _, q := range []query{total("sessions"), total("subscriptions"), total("denials", "client.attr.fw"), total("publishes", "client.node")} {
				trial{b.truth, p, t, s}.ask(q)
			}
		}
	}

	b.advance(t, end, lateMessage)
	all := b.acts
	b.acts = keeping(all, func(a trueAct) bool { return !lateMessage(a.by.act(a.time, a.event, a.topic)) })
	b.judgeAll(t, "connection events", periods, "online", "sessions", "subscriptions", "counts")

	b.advance(t, end, nil)
	b.acts = all
	b.judgeAll(t, "messages", periods[:1], "counts")
}
