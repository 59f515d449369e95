package presence

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

// stampMargin is how far a connect row's time may be from its connected_at, and a takeover's disconnect from its connect.
const stampMargin = slice.Second

// pairing finds the connect that each of one client's disconnects ends. After a takeover the old connection's disconnect
// comes after the new connect, and behind a proxy both have one address and port.
type pairing struct {
	sessions []Session
	// connects are the places in sessions of those that have a connect row, oldest first.
	connects []int
	// latest is the place of the newest of them from each address and port, and earlier of the one before it.
	latest, earlier map[string]int
	// lastUnseen is the newest disconnect whose connect is out of sight, or nil.
	lastUnseen *Connection
}

func (p *pairing) open(row *Connection) {
	if before, known := p.latest[row.peer]; known {
		p.earlier[row.peer] = before
	}
	p.latest[row.peer], p.connects = len(p.sessions), append(p.connects, len(p.sessions))
	p.sessions = append(p.sessions, Session{Opened: *row, Began: true})
}

// close reports whether the disconnect is accounted for: it ends a connect, or it was written twice.
func (p *pairing) close(row *Connection) bool {
	find := p.byAddress
	if row.connectedAt > 0 {
		find = p.byStart
	}
	if ended := find(row); ended != nil {
		ended.Closed = cmp.Or(ended.Closed, row)
		return true
	}
	return p.lastUnseen != nil && p.lastUnseen.peer == row.peer && p.lastUnseen.connectedAt == row.connectedAt
}

// byStart is the session that the disconnect's connected_at names. Where a layout does not keep that on the connect, the
// row's own time stands in.
func (p *pairing) byStart(row *Connection) (best *Session) {
	distance := func(s *Session) int64 {
		gap := cmp.Or(s.Opened.connectedAt, s.Opened.At) - row.connectedAt
		return max(gap, -gap)
	}
	first, _ := slices.BinarySearchFunc(p.connects, row.connectedAt-stampMargin, func(i int, at int64) int { return cmp.Compare(p.sessions[i].Opened.At, at) })
	for _, i := range p.connects[first:] {
		one := &p.sessions[i]
		samePeer := one.Opened.peer == row.peer
		switch exact := one.Opened.connectedAt > 0; {
		case exact && distance(one) > 0, !exact && (distance(one) > stampMargin || !samePeer):
		case best == nil || cmp.Or(cmp.Compare(distance(one), distance(best)), compareBools(!samePeer, best.Opened.peer != row.peer), compareBools(one.Closed != nil, best.Closed != nil)) < 0:
			best = one
		}
		if one.Opened.At > row.connectedAt+stampMargin && best != nil {
			break
		}
	}
	return best
}

// byAddress is the latest session from the disconnect's address and port, unless that has just taken over from another.
func (p *pairing) byAddress(row *Connection) *Session {
	newest, known := p.latest[row.peer]
	if !known {
		return nil
	}
	before, twice := p.earlier[row.peer]
	mayBeTakeover := row.Class() == event.Replaced || row.Reason == ""
	if twice && mayBeTakeover && p.sessions[before].Closed == nil && row.At-p.sessions[newest].Opened.At <= stampMargin {
		return &p.sessions[before]
	}
	return &p.sessions[newest]
}
