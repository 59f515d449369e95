package state

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// moment is a time and a step within its millisecond. So one number orders events as one causes the next, and the
// moment at which a subscription ends also says what ended it.
type moment int64

const (
	expiryStep moment = iota
	connectStep
	subscribeStep
	publishStep
	unsubscribeStep
	disconnectStep
	perMilli = 8

	neverMoment moment = Never * perMilli
)

func momentOf(millis int64, step moment) moment { return moment(millis)*perMilli + step }

func (m moment) millis() int64 { return int64(m / perMilli) }

func (r Row) moment() moment {
	if r.has(isSubscribe) {
		return momentOf(r.At(), subscribeStep)
	}
	return momentOf(r.At(), unsubscribeStep)
}

// Subscription is one filter of a client, from its first subscribe. To subscribe again to one that is held makes no new one.
type Subscription struct {
	First, Newest Row
	// Connect gives its properties. It is the client's newest while the subscription lasted, which it may not have.
	Connect Row
	// It is known to be held up to heldUntil, and to have ended by goneBy. They differ if the table leaves its end open.
	heldUntil, goneBy moment
}

// Filter has any share prefix.
func (s *Subscription) Filter() []byte { return s.First.texts.words.Text(s.First.detail) }

// IsHeld reports whether it is known to last to the end of the range.
func (s *Subscription) IsHeld() bool { return s.heldUntil == neverMoment }

// IsInDoubt reports whether the table does not show if it outlived a connection.
func (s *Subscription) IsInDoubt() bool { return s.goneBy > s.heldUntil }

// GoneBy is the time by which it has certainly ended, or Never.
func (s *Subscription) GoneBy() int64 { return s.goneBy.millis() }

// End is Never unless it is known.
func (s *Subscription) End() int64 {
	if s.IsInDoubt() {
		return Never
	}
	return s.GoneBy()
}

var endings = [perMilli]string{expiryStep: event.ByExpiry, connectStep: event.ByCleanStart, unsubscribeStep: event.ByUnsubscribe, disconnectStep: event.ByDisconnect}

// EndedBy is blank while it is held.
func (s *Subscription) EndedBy() string {
	switch {
	case s.IsInDoubt():
		return event.NotKnown
	case s.IsHeld():
		return ""
	}
	return endings[s.goneBy%perMilli]
}

// Covers reports whether it may have been held, and whether it surely was, for a message published at one of two times
// or between them.
func (s *Subscription) Covers(earliest, latest int64) (may, surely bool) {
	from, to := momentOf(earliest, publishStep), momentOf(latest, publishStep)
	return s.First.moment() < to && s.goneBy > from, s.First.moment() < from && s.heldUntil > to
}

// grace is how long the broker keeps the session after its connection has ended.
func (s *Session) grace() (millis int64, known bool) {
	switch {
	case s.Closed.Exists() && s.Closed.has(wasKicked):
		return 0, true
	case s.Opened.has(hasExpiry):
		return int64(s.Opened.detail) * timegrid.Second, true
	}
	return 0, false
}

// ending is when the subscriptions made before its cause end.
type ending struct{ cause, at moment }

// findEndings lists, in order, where the broker's session ends and where it may.
func (h *History) findEndings(by rules) {
	h.ends, h.doubts = h.ends[:0], h.doubts[:0]
	for i := range h.Sessions {
		one := &h.Sessions[i]
		switch connected := momentOf(one.Start, connectStep); {
		case one.Opened.has(startsClean):
			h.ends = append(h.ends, ending{connected, connected})
		case one.Basis == Announced && !one.Opened.has(resumes):
			h.doubts = append(h.doubts, ending{connected, connected})
		}
		// Where another connection took its place, that one's connect says what becomes of the session.
		if !one.Ended() || one.Next <= one.End || one.Closed.Exists() && one.Closed.IsTakeover() {
			continue
		}
		left := momentOf(one.End, disconnectStep)
		switch grace, known := one.grace(); {
		case !known:
			if h.doubts = append(h.doubts, ending{left, left}); one.Forgotten < by.span.To {
				h.ends = append(h.ends, ending{left, momentOf(one.Forgotten, expiryStep)})
			}
		case grace == 0:
			h.ends = append(h.ends, ending{left, left})
		case one.End+grace <= one.Next && one.End+grace < min(by.span.To, by.now):
			h.ends = append(h.ends, ending{left, momentOf(one.End+grace, expiryStep)})
		}
	}
	// A disconnect while the client is away is of a connection whose terms are not known. A kick ends any session.
	for _, stray := range h.undated {
		switch left := momentOf(stray.At(), disconnectStep); {
		case h.StateAt(stray.At()) != event.Offline || stray.IsTakeover():
		case stray.has(wasKicked):
			h.ends = slices.Insert(h.ends, indexAfter(h.ends, left), ending{left, left})
		default:
			h.doubts = slices.Insert(h.doubts, indexAfter(h.doubts, left), ending{left, left})
		}
	}
}

func indexAfter(all []ending, cause moment) int {
	index, _ := slices.BinarySearchFunc(all, cause, func(one ending, at moment) int { return cmp.Compare(one.cause, at) })
	return index
}

func firstAfter(all []ending, subscribed moment) moment {
	if index := indexAfter(all, subscribed); index < len(all) {
		return all[index].at
	}
	return neverMoment
}

// followSubscriptions makes the client's subscriptions from its rows and its sessions.
func (h *History) followSubscriptions(by rules) {
	h.byFilter = h.byFilter[:0]
	for _, row := range h.Rows {
		if row.has(isSubscribe|isUnsubscribe) && row.detail != 0 {
			h.byFilter = append(h.byFilter, row)
		}
	}
	if len(h.byFilter) == 0 {
		return
	}
	h.findEndings(by)
	slices.SortStableFunc(h.byFilter, func(a, b Row) int { return cmp.Compare(a.detail, b.detail) })
	var first Row
	for i, row := range h.byFilter {
		if !row.has(isSubscribe) {
			continue
		}
		again := nextChange(row, h.byFilter[i+1:], first.Exists())
		end, doubt := firstAfter(h.ends, row.moment()), firstAfter(h.doubts, row.moment())
		if row.has(isInDoubt) {
			doubt = row.moment()
		}
		if !first.Exists() {
			first = row
		}
		if isRenewed := again < min(end, doubt) && again%perMilli == subscribeStep; !isRenewed {
			goneBy := min(again, end)
			connect := h.ConnectAt(max(min(goneBy.millis(), by.span.To)-1, row.At()))
			h.Subscriptions = append(h.Subscriptions, Subscription{first, row, connect, min(again, end, doubt), goneBy})
			first = Row{}
		}
	}
}

// nextChange is when a subscribe's filter is next subscribed to or unsubscribed from. If the filter was held already, an
// unsubscribe with the subscribe's own time came before it, and changes nothing.
func nextChange(subscribe Row, later []Row, wasHeld bool) moment {
	for _, row := range later {
		switch {
		case row.detail != subscribe.detail:
			return neverMoment
		case !wasHeld || row.has(isSubscribe) || row.at != subscribe.at:
			return row.moment()
		}
	}
	return neverMoment
}
