package presence

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The rows of one connection have the same address and the same start. That is its connected_at, which a row may lack.

// stampMargin is how far a connect row's time may be from its connected_at, and a takeover's disconnect from its connect.
const stampMargin = timegrid.Second

// anchor is a connect's start, and the time near which a disconnect's connect is looked for.
func (c Connection) anchor() int64 { return cmp.Or(c.connectedAt, c.At) }

// pair gives a session for each connection that the rows tell of, in no order.
func pair(rows []Connection) (found []Session) {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(a, b Connection) int {
		return cmp.Or(cmp.Compare(a.peer, b.peer), cmp.Compare(a.anchor(), b.anchor()), compareBools(b.IsConnect, a.IsConnect))
	})
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(row Connection) bool { return row.peer != rows[0].peer })
		if end < 0 {
			end = len(rows)
		}
		found, rows = append(found, pairAtOneAddress(rows[:end])...), rows[end:]
	}
	return found
}

func pairAtOneAddress(rows []Connection) (found []Session) {
	var unstamped []int64
	for _, row := range rows {
		if row.IsConnect && row.connectedAt == 0 {
			unstamped = append(unstamped, row.At)
		}
	}
	var before connectsBefore
	places := map[int64]int{}
	for i := range rows {
		row := &rows[i]
		start := before.startOf(row, unstamped)
		place, known := places[start]
		if !known {
			place, places[start], found = len(found), len(found), append(found, Session{basis: undated, start: start})
		}
		found[place].take(row)
	}
	return found
}

// connectsBefore is what an address's earlier rows say: its last two connects, and how many connects exceed its disconnects.
type connectsBefore struct {
	latest, earlier int64
	open            int
}

// startOf is 0 for a disconnect that does not say when it began, and follows no connect.
func (b *connectsBefore) startOf(row *Connection, unstamped []int64) int64 {
	if row.IsConnect {
		b.latest, b.earlier, b.open = row.anchor(), b.latest, b.open+1
		return b.latest
	}
	b.open--
	switch mayBeTakeover := row.Reason == "" || row.Class() == event.Replaced; {
	case row.connectedAt > 0 && row.connectedAt != b.latest:
		return nearestConnect(row, unstamped)
	// After a takeover the old connection's disconnect comes after the new connect, and behind a proxy both have one address.
	case row.connectedAt == 0 && mayBeTakeover && b.open > 0 && row.At-b.latest <= stampMargin:
		return b.earlier
	}
	return b.latest
}

// nearestConnect lets a connect's own time stand in for its connected_at.
func nearestConnect(disconnect *Connection, connects []int64) int64 {
	named := disconnect.connectedAt
	next, _ := slices.BinarySearch(connects, named+1)
	best, distance := named, stampMargin+1
	if next > 0 && named-connects[next-1] < distance {
		best, distance = connects[next-1], named-connects[next-1]
	}
	if next < len(connects) && connects[next] <= disconnect.At && connects[next]-named < distance {
		best = connects[next]
	}
	return best
}

// take adds a row to its session. Of a row that was written twice, the first counts.
func (s *Session) take(row *Connection) {
	switch {
	case row.IsConnect && (s.basis != announced || row.At < s.Opened.At):
		s.Opened, s.basis = *row, announced
	case !row.IsConnect && (s.Closed == nil || row.At < s.Closed.At):
		if s.Closed = row; s.basis != announced {
			if s.Opened = *row; s.start > 0 {
				s.Opened.At, s.basis = s.start, dated
			}
		}
	}
}
