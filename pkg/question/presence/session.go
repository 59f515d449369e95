package presence

import (
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// never is far from overflowing, so that the database can reckon with it.
const never = math.MaxInt64 >> 8

// basis is the kind of row from which a session's beginning is known.
type basis int

const (
	// announced has a connect.
	announced basis = iota
	// dated has only a disconnect, which says when it began. An undated one does not.
	dated
	undated
	// active has only rows that a connected client causes.
	active
	bases
)

// Session is one connection of a client.
type Session struct {
	// Opened is the connect. Where none is in sight it is made up from the first sign of the connection.
	Opened Connection
	// Closed is the disconnect, or nil.
	Closed *Connection
	basis  basis
	// start orders a client's sessions.
	start int64
	// next is when the client's next session began, or never.
	next      int64
	nextBasis basis
}

// Began reports whether Opened.At is when the connection began, and not just when it was first seen.
func (s Session) Began() bool { return s.basis <= dated }

// lost reports whether the session ended without a disconnect row.
func (s Session) lost() bool { return s.Closed == nil && s.next != never }

// until is the last moment at which the session may have been open.
func (s Session) until() int64 {
	if s.Closed != nil {
		return s.Closed.At
	}
	return s.next
}

// overlaps reports whether the session may have been open at any time in the span. A connect whose disconnect has
// another address, as when a client roams, gives way to the session of that disconnect.
func (s Session) overlaps(span timegrid.Span) bool {
	roamed := s.Closed == nil && s.nextBasis == dated && s.next <= s.Opened.At
	return s.Opened.At < span.To && s.until() >= span.From && !roamed
}

// Sessions pairs the client's rows, oldest first.
func (h *History) Sessions() []Session {
	found := pair(h.Rows)
	for i := range found {
		found[i].next = never
		found[i].Opened.At = min(found[i].Opened.At, found[i].until())
	}
	found = h.withActivity(found)
	for i := range found {
		if found[i].basis != announced {
			found[i].start = found[i].Opened.At
		}
	}
	// Of two that began in one millisecond, the one that lasted longer is the newer.
	slices.SortFunc(found, func(a, b Session) int {
		return cmp.Or(cmp.Compare(a.start, b.start), compareBools(a.basis == dated, b.basis == dated), cmp.Compare(a.until(), b.until()), cmp.Compare(a.Opened.peer, b.Opened.peer))
	})
	for i := 1; i < len(found); i++ {
		found[i-1].next, found[i-1].nextBasis = found[i].Opened.At, found[i].basis
	}
	return found
}

// withActivity adds the session that the client's activity shows, or lets a disconnect without a beginning end it.
func (h *History) withActivity(paired []Session) (found []Session) {
	marks, firstUndated := h.landmarks(), int64(never)
	for _, one := range paired {
		if one.basis == undated && one.Closed.At+willMargin >= h.activeFrom {
			firstUndated = min(firstUndated, one.Closed.At)
		}
	}
	endsActivity := h.isUnannounced(marks) && firstUndated != never
	for _, one := range paired {
		if one.basis == undated && endsActivity && one.Closed.At == firstUndated {
			one.Opened.At = min(one.Opened.At, h.activeFrom)
		} else if one.basis == undated && one.Closed.At >= marks.firstConnect {
			continue // Nothing says which time it would cover.
		}
		found = append(found, one)
	}
	if shown := h.activeSession(marks); shown != nil && (!endsActivity || shown.Opened.At > h.activeFrom) {
		return append(found, *shown)
	}
	return found
}

// landmarks are what a client's activity is judged by. They take no pairing, so the database finds them with one GROUP BY.
type landmarks struct {
	firstConnect int64
	// first and last are the earliest and the latest start and end that its disconnects tell of.
	first, last timegrid.Span
}

func (h *History) landmarks() landmarks {
	marks := landmarks{firstConnect: never, first: timegrid.Span{From: never, To: never}}
	for _, row := range h.Rows {
		if start := min(row.anchor(), row.At); row.IsConnect {
			marks.firstConnect = min(marks.firstConnect, row.At)
		} else {
			marks.first = timegrid.Span{From: min(marks.first.From, start), To: min(marks.first.To, row.At)}
			marks.last = timegrid.Span{From: max(marks.last.From, start), To: max(marks.last.To, row.At)}
		}
	}
	return marks
}

// isUnannounced reports whether the client was active before any of its connects.
func (h *History) isUnannounced(marks landmarks) bool {
	return h.earliest != nil && h.activeFrom+willMargin < marks.firstConnect
}

// activeSession is the one that only activity shows, or nil.
func (h *History) activeSession(marks landmarks) *Session {
	covers := func(session timegrid.Span) bool { return session.Widened(0, willMargin+1).Holds(h.activeFrom) }
	switch quiet := marks.last.To + willMargin; {
	case marks.firstConnect == never && h.activeFrom <= quiet && h.activeUntil > quiet:
		return new(h.latest.session(h.activeUntil))
	case h.isUnannounced(marks) && !covers(marks.first) && !covers(marks.last):
		return new(h.earliest.session(h.activeFrom))
	}
	return nil
}

func (a activity) session(at int64) Session {
	return Session{Opened: Connection{At: at, Keepalive: -1, reading: a.reading}, basis: active, next: never}
}

// phase is a state, told apart as far as the measures need.
type phase int

const (
	untold phase = iota
	connected
	// unended looked connected, and has no disconnect.
	unended
	cutOff
	// away follows a clean disconnect.
	away
	phases
)

func (p phase) state() string {
	return [phases]string{event.NotKnown, event.Online, event.NotKnown, event.Offline, event.Offline}[p]
}

// stretch is a time that a client spent in one phase, after one session began.
type stretch struct {
	timegrid.Span
	phase phase
}

// stretches are the parts of a span that lie between the session's beginning and the next's.
func (s Session) stretches(span timegrid.Span) []stretch {
	ended, during, after := min(s.until(), s.next), connected, cutOff
	switch {
	case s.lost():
		during = unended
	case s.nextBasis > dated:
		after = untold // It came back at some time before it was seen.
	case s.Closed != nil && s.Closed.Class() == event.Clean:
		after = away
	}
	both := []stretch{{timegrid.Span{From: s.Opened.At, To: ended}.Within(span), during}, {timegrid.Span{From: ended, To: s.next}.Within(span), after}}
	return slices.DeleteFunc(both, stretch.Empty)
}
