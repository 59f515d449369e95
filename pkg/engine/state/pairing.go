package state

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

const (
	// stampMargin is how far a connect row's time may be from its connected_at, and a takeover's disconnect from its connect.
	stampMargin = timegrid.Second
	// After a client's next connect, the disconnect of an open session is awaited for so long. Any other disconnect of
	// an older connection is heeded while that is lingering.
	awaited   = timegrid.Day
	lingering = timegrid.Hour
)

// pair makes the client's sessions from its rows.
func (h *History) pair() {
	h.Sessions, h.unpaired, h.undated = h.Sessions[:0], h.unpaired[:0], h.undated[:0]
	var peers peerIndex
	for _, row := range h.Rows {
		switch {
		case row.IsConnect():
			h.open(row)
		case !row.IsDisconnect():
		case row.stamp.millis() > 0:
			h.closeNamed(row)
		default:
			h.closeLatest(row, &peers)
		}
	}
	// After a connect, nothing says which time a disconnect of no known session would cover.
	if len(h.undated) > 0 {
		firstConnect := h.firstConnect()
		for len(h.undated) > 0 && h.undated[0].At() < firstConnect {
			h.Sessions, h.undated = append(h.Sessions, endedBy(h.undated[0], h.undated[0].At(), Undated)), h.undated[1:]
		}
	}
	h.putInOrder()
}

func (h *History) firstConnect() int64 {
	for i := range h.Sessions {
		if h.Sessions[i].Basis == Announced {
			return h.Sessions[i].Start
		}
	}
	return Never
}

// after is the index of the first session that comes after a time.
func (h *History) after(order int64) int {
	if count := len(h.Sessions); count == 0 || h.Sessions[count-1].order <= order {
		return count
	}
	index, _ := slices.BinarySearchFunc(h.Sessions, order+1, func(s Session, order int64) int { return cmp.Compare(s.order, order) })
	return index
}

func (h *History) open(connect Row) {
	order := cmp.Or(connect.stamp.millis(), connect.At())
	index := h.after(order)
	for i := index - 1; i >= 0 && h.Sessions[i].order == order; i-- {
		if same := &h.Sessions[i]; same.Opened.hasPeerOf(connect.record) {
			if same.Basis != Announced { // By the nodes' clocks, its disconnect came first.
				same.Opened, same.Basis = connect, Announced
			} else if same.Opened.at == connect.at && connect.compareProfiles(same.Opened) > 0 {
				same.Opened = connect // The log's order of the two depends on which text it saw first.
			}
			return
		}
	}
	h.insert(index, Session{Opened: connect, Start: connect.At(), End: Never, order: order})
}

func (r Row) compareProfiles(other Row) (order int) {
	for i := 0; i < len(profileFields) && order == 0; i++ {
		order = bytes.Compare(r.word(profileFields[i]), other.word(profileFields[i]))
	}
	return order
}

func (h *History) insert(index int, one Session) {
	if h.Sessions = append(h.Sessions, one); index < len(h.Sessions)-1 {
		copy(h.Sessions[index+1:], h.Sessions[index:])
		h.Sessions[index] = one
	}
}

func endedBy(disconnect Row, order int64, basis Basis) Session {
	return Session{Opened: disconnect, Closed: disconnect, Start: min(order, disconnect.At()), End: disconnect.At(), Basis: basis, order: order}
}

// close lets the first of a session's disconnects count.
func (s *Session) close(disconnect Row) {
	if !s.Ended() {
		s.Closed, s.End, s.Start = disconnect, disconnect.At(), min(s.Start, disconnect.At())
	}
}

// isWithin reports whether a disconnect comes soon enough after the session that follows the one with an index, which may be -1.
func (h *History) isWithin(patience int64, index int, disconnect Row) bool {
	return index+1 == len(h.Sessions) || h.Sessions[index+1].order >= disconnect.At()-patience
}

// closeNamed ends the session that a disconnect's connected_at names. A connect without one is compared by its own time.
func (h *History) closeNamed(disconnect Row) {
	named := disconnect.stamp.millis()
	best := h.nearest(disconnect, 0)
	if best < 0 {
		best = h.nearest(disconnect, stampMargin)
	}
	switch index := h.after(named); {
	case best >= 0 && h.isWithin(awaited, best, disconnect):
		h.Sessions[best].close(disconnect)
	case best < 0 && h.isWithin(lingering, index-1, disconnect):
		h.insert(index, endedBy(disconnect, named, Dated))
	default:
		h.unpaired = append(h.unpaired, disconnect)
	}
}

// nearest is the index of the session that a disconnect fits best, of those within a margin of its connected_at, or -1.
func (h *History) nearest(disconnect Row, margin int64) int {
	named := disconnect.stamp.millis()
	best, nearest := -1, margin+1
	for i := h.after(named+margin) - 1; i >= 0 && h.Sessions[i].order >= named-margin; i-- {
		one := &h.Sessions[i]
		distance, samePeer := max(one.order-named, named-one.order), one.Opened.hasPeerOf(disconnect.record)
		switch {
		case distance == 0 && samePeer:
			distance = -1
		case distance == 0 && !one.Ended(): // A client that roams has a new address.
		case !samePeer, one.Opened.stamp.millis() > 0, one.Start > disconnect.At():
			continue
		}
		if distance <= nearest {
			best, nearest = i, distance
		}
	}
	return best
}

// closeLatest ends the latest session with the address of a disconnect that has no connected_at.
func (h *History) closeLatest(disconnect Row, peers *peerIndex) {
	withItsPeer := func(before int) int {
		for i := peers.before(h, before, disconnect); i >= 0 && h.isWithin(awaited, i, disconnect); i = peers.before(h, i, disconnect) {
			one := &h.Sessions[i]
			if one.Basis == Announced && one.Opened.hasPeerOf(disconnect.record) && (!one.Ended() || h.isWithin(lingering, i, disconnect)) {
				return i
			}
		}
		return -1
	}
	latest := withItsPeer(len(h.Sessions))
	if latest < 0 {
		h.unpaired, h.undated = append(h.unpaired, disconnect), append(h.undated, disconnect)
		return
	}
	// After a takeover the old connection's disconnect comes after the new connect, and behind a proxy both have one address.
	mayBeTakeover := disconnect.detail == 0 || disconnect.IsTakeover()
	if mayBeTakeover && disconnect.At()-h.Sessions[latest].order <= stampMargin {
		if earlier := withItsPeer(latest); earlier >= 0 && !h.Sessions[earlier].Ended() {
			latest = earlier
		}
	}
	h.Sessions[latest].close(disconnect)
}

// putInOrder sorts the sessions, and tells each of the next.
func (h *History) putInOrder() {
	isSorted := true
	for i := range h.Sessions {
		if one := &h.Sessions[i]; one.Basis != Announced {
			one.order = one.Start
		}
		isSorted = isSorted && (i == 0 || h.Sessions[i-1].order < h.Sessions[i].order)
	}
	if !isSorted {
		slices.SortStableFunc(h.Sessions, compareSessions)
	}
	next, nextBasis := int64(Never), Announced
	for i := len(h.Sessions) - 1; i >= 0; i-- {
		one := &h.Sessions[i]
		one.Next, one.nextBasis = next, nextBasis
		next, nextBasis = one.Start, one.Basis
	}
}

// compareSessions takes, of two that began in one millisecond, the one that lasted longer for the newer.
func compareSessions(a, b Session) int {
	if order := cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.End, b.End)); order != 0 {
		return order
	}
	return bytes.Compare(a.Opened.Peername(), b.Opened.Peername())
}
