package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

const never = math.MaxInt64

// session is one connection of a client.
type session struct {
	// opened is the connect. Where none is in sight it is made up from the first sign of the connection.
	opened connectionRow
	// began is set if opened.at is when the connection began, and not just when it was first seen.
	began bool
	// closed is the disconnect, or nil.
	closed *connectionRow
	// next is when the client's next session began, or never.
	next int64
}

// lost reports whether the session ended without a disconnect row.
func (s session) lost() bool { return s.closed == nil && s.next != never }

// until is the last moment at which the session may have been open.
func (s session) until() int64 {
	if s.closed != nil {
		return s.closed.at
	}
	return s.next
}

// overlaps reports whether the session may have been open at any time in the span.
func (s session) overlaps(span slice.Span) bool {
	return s.opened.at < span.To && s.until() >= span.From
}

// sessions pairs the client's rows, oldest first. After a takeover the old connection's disconnect comes after the
// new connect, so a disconnect ends the latest connect from its own address and port, not the latest of all.
func (h *history) sessions() []session {
	var found []session
	latest := map[string]int{}
	// unannounced is the session of a client that was active before any of its connects, or -1.
	unannounced := -1
	firstConnect := slices.IndexFunc(h.rows, func(row connectionRow) bool { return row.isConnect })
	if h.earliest != nil && (firstConnect < 0 || h.activeFrom+willMargin < h.rows[firstConnect].at) {
		unannounced, found = 0, []session{h.earliest.session(h.activeFrom)}
	}
	for i := range h.rows {
		row := &h.rows[i]
		paired, known := latest[row.peer]
		switch {
		case row.isConnect:
			latest[row.peer] = len(found)
			found = append(found, session{opened: *row, began: true})
		case known && found[paired].closed == nil:
			found[paired].closed = row
		case known && row.connectedAt <= found[paired].closed.at:
			// The same disconnect, written twice.
		case unannounced >= 0 && found[unannounced].opened.at <= row.at+willMargin && row.connectedAt <= found[unannounced].opened.at:
			found[unannounced] = unseenSession(row, found[unannounced].opened.at)
			latest[row.peer], unannounced = unannounced, -1
		case row.connectedAt > 0 || firstConnect < 0 || i < firstConnect:
			latest[row.peer] = len(found)
			found = append(found, unseenSession(row, row.at))
		}
	}
	if last := len(h.rows) - 1; firstConnect < 0 && last >= 0 && h.latest != nil && h.activeUntil > h.rows[last].at+willMargin && unannounced < 0 {
		found = append(found, h.latest.session(h.activeUntil))
	}
	// Of two that began in one millisecond, the one that lasted longer is the newer.
	slices.SortStableFunc(found, func(a, b session) int {
		a.next, b.next = never, never
		return cmp.Or(cmp.Compare(a.opened.at, b.opened.at), cmp.Compare(a.until(), b.until()))
	})
	for i := range found {
		if found[i].next = never; i+1 < len(found) {
			found[i].next = found[i+1].opened.at
		}
	}
	return found
}

func (a activity) session(at int64) session {
	return session{opened: connectionRow{at: at, keepalive: -1, reading: a.reading}}
}

// unseenSession is the one that a disconnect ends when its connect is not in sight. Most disconnects say when it was.
func unseenSession(closed *connectionRow, firstSeen int64) session {
	found := session{opened: *closed, closed: closed, began: closed.connectedAt > 0}
	if found.opened.at = min(firstSeen, closed.at); found.began {
		found.opened.at = min(closed.connectedAt, closed.at)
	}
	return found
}

// stretch is a time that a client spent in one state, after one session began.
type stretch struct {
	slice.Span
	state string
}

// stretches covers the time until the client's next session. following is that session, if there is one.
func (s session) stretches(following *session) []stretch {
	if s.lost() {
		return []stretch{{slice.Span{From: s.opened.at, To: s.next}, event.NotKnown}}
	}
	ended, after := min(s.until(), s.next), event.Offline
	if following != nil && !following.began {
		after = event.NotKnown // It came back at some time before it was seen.
	}
	return []stretch{{slice.Span{From: s.opened.at, To: ended}, event.Online}, {slice.Span{From: ended, To: s.next}, after}}
}

// eachStretch visits the parts of a span, oldest first, of which the sessions tell.
func eachStretch(all []session, span slice.Span, visit func(session, stretch)) {
	for i, one := range all {
		var following *session
		if i+1 < len(all) {
			following = &all[i+1]
		}
		for _, part := range one.stretches(following) {
			if part.Span = part.Within(span); !part.Empty() {
				visit(one, part)
			}
		}
	}
}
