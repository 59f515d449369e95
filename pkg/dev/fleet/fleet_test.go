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

// Benchmarks keep this fleet's files between runs, and compare figures across releases.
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
	require.Equal(t, "05d7e1b31efd59b97914a7be2876dd121bc16ff34df0db0d6cd92d908dcfedbd", fmt.Sprintf("%x", sum.Sum(nil)))
}

// replay follows a stormy fleet's rows in the order of time, and knows nothing of its schedule.
type replay struct {
	*testing.T
	// open holds each client's newest connect, while it lasts.
	open                 map[string]Event
	connects, subscribes map[string]int
	reasons              map[string]int
}

func (r replay) see(e Event, storm timegrid.Span) {
	current, isOpen := r.open[e.Client]
	switch e.Kind {
	case event.Connected:
		r.open[e.Client] = e
		if storm.Holds(e.At) {
			r.connects[e.Client]++
		}
	case event.Disconnected:
		r.reasons[e.Reason]++
		if e.Reason == "takenover" {
			require.Less(r, e.ConnectedAt, current.At)
		} else if isOpen {
			require.Equal(r, []any{current.At, current.Peer}, []any{e.ConnectedAt, e.Peer})
			delete(r.open, e.Client)
		}
	case event.Subscribed:
		require.Equal(r, "true", current.Profile.CleanStart)
		r.subscribes[strings.Split(e.Topic, "/")[0]]++
	case event.Published, event.Acked:
		if r.connects[e.Client] > 0 {
			require.Equal(r, current.Peer, e.Peer, "%s acts with no connection at %d", e.Client, e.At)
		}
	}
}

func TestEveryClientReconnectsTwiceInTheStorm(t *testing.T) {
	f := Stormy(5000, 9*timegrid.Day+30*timegrid.Minute)
	var events []Event
	f.Each(f.Storm.Widened(10*timegrid.Minute, 20*timegrid.Minute), func(e Event) { events = append(events, e) })
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })

	r := replay{t, map[string]Event{}, map[string]int{}, map[string]int{}, map[string]int{}}
	probe, online := f.Storm.To-2*timegrid.Minute, 0
	for _, e := range events {
		if r.see(e, f.Storm); e.At < probe {
			online = len(r.open)
		}
	}
	require.Equal(t, online, f.Online(probe))
	require.Less(t, online, 5000)
	require.Len(t, r.open, 5010)
	require.Equal(t, slices.Repeat([]int{2}, 5010), slices.Collect(maps.Values(r.connects)))
	require.InEpsilon(t, 1000, r.reasons["takenover"]+r.reasons["discarded"], 0.1)
	require.InEpsilon(t, 5000+5000/2*30/(9*60), r.subscribes["cmd"], 0.05)
	require.GreaterOrEqual(t, r.subscribes["$share"], 20)
}

func TestBatchesAreShortInTheStorm(t *testing.T) {
	f := Stormy(Million, 30*timegrid.Minute)
	batches := f.batches(timegrid.Span{To: 2 * timegrid.Hour})
	require.Len(t, batches, 1+20+2)
	require.Equal(t, timegrid.Span{From: 30 * timegrid.Minute, To: 30*timegrid.Minute + 30*timegrid.Second}, batches[1])
	require.Equal(t, timegrid.Span{From: timegrid.Hour, To: 2 * timegrid.Hour}, batches[22])
}
