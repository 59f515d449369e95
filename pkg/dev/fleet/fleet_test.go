package fleet

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Benchmarks keep this fleet's files between runs, and compare figures across releases. If the rows must change,
// raise the benchmark's edition.
func TestTheArticlesRowsNeverChange(t *testing.T) {
	sum := sha256.New()
	for _, name := range []string{"full-link", "lifecycle", "audit", "traces"} {
		layout, from := Layouts[name], timegrid.Day+incidentStart*timegrid.Second
		Article.Each(timegrid.Span{From: from - 5*timegrid.Second, To: from + 5*timegrid.Second}, func(e Event) {
			fmt.Fprintln(sum, e.At)
			for _, column := range layout.Table.Columns {
				fmt.Fprintln(sum, layout.cell(e, column.Name))
			}
		})
	}
	require.Equal(t, "7ca6f2740aeca0e8ffe9074ee7b5927a46281511b194aaddcc2ceb597e2b1292", fmt.Sprintf("%x", sum.Sum(nil)))
}

// replay follows a fleet's rows in the order of time, and knows nothing of its schedule.
type replay struct {
	*testing.T
	// open holds each client's newest connect, while it lasts.
	open                                   map[string]Event
	connects, inStorm, subscribes, reasons map[string]int
}

func (r replay) see(e Event, storm timegrid.Span) {
	current, isOpen := r.open[e.Client]
	switch e.Kind {
	case event.Connected:
		r.open[e.Client] = e
		if r.connects[e.Client]++; storm.Holds(e.At) {
			r.inStorm[e.Client]++
		}
	case event.Disconnected:
		r.reasons[e.Reason]++
		require.True(r, isOpen, e)
		if e.Reason == "takenover" {
			require.Less(r, e.ConnectedAt, current.At)
		} else {
			require.Equal(r, []any{current.At, current.Peer}, []any{e.ConnectedAt, e.Peer})
			delete(r.open, e.Client)
		}
	case event.Subscribed:
		r.subscribes[e.Client]++
	case event.Published, event.Acked:
		if current.Peer != e.Peer {
			r.Fatalf("%s acts with no connection at %d", e.Client, e.At)
		}
	}
}

// replayed runs a fleet from its start, without the incidents' clients. It checks Online after each instant at which
// a client left, and after each hundredth of the time.
func replayed(t *testing.T, f Fleet, length int64) replay {
	var events []Event
	span := timegrid.Span{From: f.Start - timegrid.Minute, To: f.Start + length}
	f.Each(span, func(e Event) {
		if span.Holds(e.At) && (strings.HasPrefix(e.Client, "device-") || strings.HasPrefix(e.Client, "consumer-")) {
			events = append(events, e)
		}
	})
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	r := replay{t, map[string]Event{}, map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}}
	before := Event{At: span.From}
	for _, e := range events {
		if e.At > before.At && (before.Kind == event.Disconnected || e.At/(length/100) > before.At/(length/100)) {
			require.Equal(t, len(r.open), f.Online(before.At+1), before)
		}
		r.see(e, f.Storm)
		before = e
	}
	return r
}

func TestNineClientsInTenConnectOnceAndStay(t *testing.T) {
	const start, length = 9*timegrid.Day + 20*timegrid.Minute, 10 * timegrid.Hour
	for _, f := range []Fleet{{Seed: 1, Devices: 490, Consumers: 10}, Stormy(490, start+timegrid.Hour)} {
		f.Start, f.Publishes, f.Deliveries = start, 1, 1
		r, stayed := replayed(t, f, length), map[string]int{}
		for client, connects := range r.connects {
			if connects == 1 {
				require.Less(t, r.open[client].At, start+5*timegrid.Minute)
				stayed[strings.Split(client, "-")[0]]++
			}
		}
		require.Len(t, r.open, 500)
		require.Equal(t, map[string]int{"device": 441, "consumer": 9}, stayed)
	}
}

func TestTheStormHasTwoReconnectsForEachClient(t *testing.T) {
	f := Stormy(1990, 9*timegrid.Day+30*timegrid.Minute)
	f.Start = f.Storm.From - 10*timegrid.Minute
	r := replayed(t, f, 40*timegrid.Minute)
	require.Len(t, r.open, 2000)
	require.Equal(t, slices.Repeat([]int{20}, 200), slices.Collect(maps.Values(r.inStorm)))
	require.Less(t, f.Online(f.Storm.From+10*timegrid.Second), 1950)
	require.InEpsilon(t, 400, r.reasons["takenover"]+r.reasons["discarded"], 0.15)
	for client, connect := range r.open {
		if connect.Profile.resumes() {
			require.Equal(t, 1, r.subscribes[client], client)
		} else {
			require.Equal(t, r.connects[client], r.subscribes[client], client)
		}
	}
}

func TestBatchesAreShortInTheStorm(t *testing.T) {
	f := Stormy(Million, 30*timegrid.Minute)
	batches := f.batches(timegrid.Span{To: 2 * timegrid.Hour})
	require.Len(t, batches, 1+20+2)
	require.Equal(t, timegrid.Span{From: 30 * timegrid.Minute, To: 30*timegrid.Minute + 30*timegrid.Second}, batches[1])
	require.Equal(t, timegrid.Span{From: timegrid.Hour, To: 2 * timegrid.Hour}, batches[22])
}

// The companion table is made with no messages, and must still be a copy.
func TestConnectionsAreTheSameWithNoMessages(t *testing.T) {
	f := Stormy(5000, 30*timegrid.Minute)
	connections := func() (all []Event) {
		f.Each(timegrid.Span{To: 31 * timegrid.Minute}, func(e Event) {
			if CompanionKinds.Has(e.Kind) {
				all = append(all, e)
			}
		})
		return all
	}
	whole := connections()
	f.Publishes = 0
	require.Equal(t, whole, connections())
}
