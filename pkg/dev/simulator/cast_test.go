package main

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachClientMisbehavesInItsOwnWayOnly(t *testing.T) {
	address, broker := startBroker(t)
	ctx, stop := context.WithCancel(t.Context())
	var playing sync.WaitGroup
	defer playing.Wait()
	defer stop()
	for _, cast := range casts {
		playing.Go(func() { stage{broker: address, second: 10 * time.Millisecond, logf: t.Logf}.play(ctx, cast) })
	}

	culprits := map[string][]string{
		"refused":   {"old-password", "scanner-1", "scanner-2"},
		"denied":    {"wrong-topic"},
		"replaced":  {"twin"},
		"vanished":  {"flapper", "behind-nat"},
		"timed out": {"frozen"},
		"missed":    {"sleeper"},
		"received":  {"historian", "slow-consumer", "stuck-consumer"},
		"acked":     {"historian", "slow-consumer"},
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		for what, ids := range culprits {
			assert.Subset(t, broker.who(what, 3), ids, what)
		}
		assert.Contains(t, broker.who("unheard", 10), "misspeller")
		assert.Contains(t, broker.who("vanished", 15), "flapper")
		for _, sensor := range sensors() {
			assert.Contains(t, broker.who("published", 10), sensor.id)
		}
	}, time.Minute, 100*time.Millisecond)

	for what, ids := range culprits {
		// On a busy machine, a client that loses a takeover may close its socket before the broker has said why.
		others := slices.DeleteFunc(broker.who(what, 1), func(id string) bool { return what == "vanished" && id == twin.id })
		require.ElementsMatch(t, ids, others, what)
	}
}

func TestABrokerThatIsDownIsReportedAndTriedAgain(t *testing.T) {
	address, broker := startBroker(t)
	broker.server.Listeners.CloseAll(func(string) {})
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	reports := 0
	stage{broker: address, second: time.Millisecond, logf: func(string, ...any) {
		if reports++; reports == 3 {
			stop()
		}
	}}.play(ctx, sensors()[:1])
	require.Equal(t, 3, reports)
}
