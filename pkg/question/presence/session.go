package presence

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

const never = math.MaxInt64

// Session is one connection of a client.
type Session struct {
	// Opened is the connect. Where none is in sight it is made up from the first sign of the connection.
	Opened Connection
	// Began is set if Opened.At is when the connection began, and not just when it was first seen.
	Began bool
	// Closed is the disconnect, or nil.
	Closed *Connection
	// next is when the client's next session began, or never.
	next int64
}

// lost reports whether the session ended without a disconnect row.
func (s Session) lost() bool { return s.Closed == nil && s.next != never }

// until is the last moment at which the session may have been open.
func (s Session) until() int64 {
	if s.Closed != nil {
		return s.Closed.At
	}
	return s.next
}

// overlaps reports whether the session may have been open at any time in the span.
func (s Session) overlaps(span slice.Span) bool {
	return s.Opened.At < span.To && s.until() >= span.From
}

// Sessions pairs the client's rows, oldest first.
func (h *History) Sessions() []Session {
	p := pairing{latest: map[string]int{}, earlier: map[string]int{}}
	// unannounced is the session of a client that was active before any of its connects, or -1.
	unannounced := -1
	firstConnect := slices.IndexFunc(h.Rows, func(row Connection) bool { return row.IsConnect })
	if h.earliest != nil && (firstConnect < 0 || h.activeFrom+willMargin < h.Rows[firstConnect].At) {
		unannounced, p.sessions = 0, []Session{h.earliest.session(h.activeFrom)}
	}
	for i := range h.Rows {
		switch row := &h.Rows[i]; {
		case row.IsConnect:
			p.open(row)
		case p.close(row):
		case unannounced >= 0 && p.sessions[0].Opened.At <= row.At+willMargin && row.connectedAt <= p.sessions[0].Opened.At:
			p.sessions[0], unannounced = unseenSession(row, p.sessions[0].Opened.At), -1
			p.lastUnseen = row
		case row.connectedAt > 0 || firstConnect < 0 || i < firstConnect:
			p.sessions, p.lastUnseen = append(p.sessions, unseenSession(row, row.At)), row
		}
	}
	found := p.sessions
	if last := len(h.Rows) - 1; firstConnect < 0 && last >= 0 && h.latest != nil && h.activeUntil > h.Rows[last].At+willMargin && unannounced < 0 {
		found = append(found, h.latest.session(h.activeUntil))
	}
	// Of two that began in one millisecond, the one that lasted longer is the newer.
	slices.SortStableFunc(found, func(a, b Session) int {
		a.next, b.next = never, never
		return cmp.Or(cmp.Compare(a.Opened.At, b.Opened.At), cmp.Compare(a.until(), b.until()))
	})
	for i := range found {
		if found[i].next = never; i+1 < len(found) {
			found[i].next = found[i+1].Opened.At
		}
	}
	return found
}

func (a activity) session(at int64) Session {
	return Session{Opened: Connection{At: at, Keepalive: -1, reading: a.reading}}
}

// unseenSession is the one that a disconnect ends when its connect is not in sight. Most disconnects say when it was.
func unseenSession(closed *Connection, firstSeen int64) Session {
	found := Session{Opened: *closed, Closed: closed, Began: closed.connectedAt > 0}
	if found.Opened.At = min(firstSeen, closed.At); found.Began {
		found.Opened.At = min(closed.connectedAt, closed.At)
	}
	return found
}

// stretch is a time that a client spent in one state, after one session began.
type stretch struct {
	slice.Span
	state string
}

// stretches covers the time until the client's next session. following is that session, if there is one.
func (s Session) stretches(following *Session) []stretch {
	if s.lost() {
		return []stretch{{slice.Span{From: s.Opened.At, To: s.next}, event.NotKnown}}
	}
	ended, after := min(s.until(), s.next), event.Offline
	if following != nil && !following.Began {
		after = event.NotKnown // It came back at some time before it was seen.
	}
	return []stretch{{slice.Span{From: s.Opened.At, To: ended}, event.Online}, {slice.Span{From: ended, To: s.next}, after}}
}

// eachStretch visits the parts of a span, oldest first, of which the sessions tell.
func eachStretch(all []Session, span slice.Span, visit func(Session, stretch)) {
	for i, one := range all {
		var following *Session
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
