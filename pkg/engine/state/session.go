package state

import (
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Basis is the kind of row from which a session's beginning is known.
type Basis uint8

// The bases.
const (
	// Announced has a connect.
	Announced Basis = iota
	// Dated has only a disconnect, which says when it began. An Undated one does not.
	Dated
	Undated
	// Active has only rows that a connected client causes.
	Active
)

// Session is one connection of a client, and the time offline after it.
type Session struct {
	// Opened is the connect. Where the table has none, it is the first sign of the connection.
	Opened Row
	// Closed is the disconnect. A session that has none may have ended in a Loss.
	Closed Row
	Loss   *Loss
	// End is Never if the session is open, or ended unrecorded. Next is when the client's next one began, or Never.
	Start, End, Next int64
	// Forgotten is when the client left the fleet after this session, or Never.
	Forgotten int64
	Basis     Basis

	nextBasis Basis
	// isFirst is set if the client has no earlier session that is remembered.
	isFirst bool
	// order is the connected_at, or else the Start.
	order int64
}

// Began reports whether Start is when the connection began, and not just when it was first seen.
func (s *Session) Began() bool { return s.Basis <= Dated }

// Ended reports whether the session's end is known.
func (s *Session) Ended() bool { return s.End != Never }

// IsUnended reports whether another session followed, and nothing says when this one ended.
func (s *Session) IsUnended() bool { return !s.Ended() && s.Next != Never }

// Connect is the row that the session's properties are read from, which it may not have.
func (s *Session) Connect() Row {
	if s.Basis != Announced {
		return Row{}
	}
	return s.Opened
}

// Reason is blank for a session that is open, or whose disconnect has none.
func (s *Session) Reason() string {
	switch {
	case s.Loss != nil:
		return event.NodeLost
	case s.Closed.Exists():
		return s.Closed.Reason()
	case s.IsUnended():
		return event.NotKnown
	}
	return ""
}

// Class is that of the Reason.
func (s *Session) Class() string {
	reason := s.Reason()
	if s.IsUnended() || reason == "" {
		return reason
	}
	return event.ClassOf(event.Disconnected, reason)
}

// LeftCleanly reports whether the client itself ended the session.
func (s *Session) LeftCleanly() bool { return s.Closed.Exists() && s.Closed.IsClean() }

// until is the last moment at which the session may have been open.
func (s *Session) until() int64 {
	if s.Ended() {
		return s.End
	}
	return s.Next
}

// Overlaps reports whether the session may have been open at any time in the span.
func (s *Session) Overlaps(span timegrid.Span) bool {
	return s.Start < span.To && s.until() >= span.From
}

// Tenure is the time in which this is the newest session of a client that is in the fleet.
func (s *Session) Tenure() timegrid.Span {
	return timegrid.Span{From: s.Start, To: min(s.Next, s.Forgotten)}
}

// Phase is a client's state, told apart as far as the measures need.
type Phase int

// The phases.
const (
	Untold Phase = iota
	Connected
	// Unended looked connected, and has no disconnect.
	Unended
	CutOff
	// Away follows a clean disconnect.
	Away
)

// State is the phase in a user's words.
func (p Phase) State() string {
	return [...]string{event.NotKnown, event.Online, event.NotKnown, event.Offline, event.Offline}[p]
}

// Stretch is a time that a client spent in one phase. It may be empty.
type Stretch struct {
	timegrid.Span
	Phase Phase
}

// Stretches are the parts of a span that lie in the session's Tenure: while it lasted, and after it.
func (s *Session) Stretches(span timegrid.Span) [2]Stretch {
	during, after := Connected, CutOff
	switch {
	case s.IsUnended():
		during = Unended
	case s.nextBasis > Dated:
		after = Untold // It came back at some time before it was seen.
	case s.LeftCleanly():
		after = Away
	}
	ended := min(s.End, s.Next)
	return [2]Stretch{
		{timegrid.Span{From: s.Start, To: ended}.Within(span), during},
		{timegrid.Span{From: ended, To: s.Tenure().To}.Within(span), after},
	}
}
