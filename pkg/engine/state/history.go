package state

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// History is what is known of one client up to the end of a range. It and its lists are used again for the next client.
type History struct {
	// Rows are oldest first. Of those before the range, only some may be there.
	Rows []Row
	// Sessions are oldest first. They include the one that the client entered the range with, however old.
	Sessions []Session
	// Subscriptions are in no order, and may have ended before the range.
	Subscriptions []Subscription
	// Seen is the newest sign of life in the activity that was read, or 0.
	Seen int64

	// id is nil until it is needed.
	id     []byte
	client uint32
	texts  *dictionary
	// followsSessions is set if older sessions have been left out.
	followsSessions bool

	// unpaired are the disconnects that end no session, and undated those of them that have no connected_at.
	unpaired, undated, byFilter []Row
	ends, doubts                []ending
}

// rules are what a replay depends on besides the rows.
type rules struct {
	span timegrid.Span
	now  int64
	// Rows before oldest have expired.
	oldest int64
	losses []*Loss
	// A client that isNamed is never forgotten or retired.
	isNamed           bool
	retiredBefore     int64
	withSubscriptions bool
}

// Client is the id, which must not be changed.
func (h *History) Client() []byte {
	if h.id == nil {
		h.id = h.texts.clients.Text(h.client)
	}
	return h.id
}

// Newest is the newest session, or nil.
func (h *History) Newest() *Session {
	if len(h.Sessions) == 0 {
		return nil
	}
	return &h.Sessions[len(h.Sessions)-1]
}

// indexAt is that of the newest session that began at or before a time, or -1.
func (h *History) indexAt(millis int64) int {
	// A connected_at may be later than its row's time, as in a table of seconds.
	index := h.after(millis+stampMargin) - 1
	for index >= 0 && h.Sessions[index].Start > millis {
		index--
	}
	return index
}

// at is that session, or nil if the client was not in the fleet then.
func (h *History) at(millis int64) *Session {
	if index := h.indexAt(millis); index >= 0 && h.Sessions[index].Forgotten > millis {
		return &h.Sessions[index]
	}
	return nil
}

// ConnectAt is the client's newest connect at or before a time, which it may not have.
func (h *History) ConnectAt(millis int64) Row {
	for i := h.indexAt(millis); i >= 0 && h.Sessions[i].Forgotten > millis; i-- {
		if h.Sessions[i].Basis == Announced {
			return h.Sessions[i].Opened
		}
	}
	return Row{}
}

// NewestConnect gives a client its properties, even if it has left the fleet since. It may have none.
func (h *History) NewestConnect() Row {
	if newest := h.Newest(); newest != nil && newest.Basis != Announced {
		return h.ConnectAt(newest.Start)
	} else if newest != nil {
		return newest.Opened
	}
	return Row{}
}

// StateAt is the client's state when a message was published at a time.
func (h *History) StateAt(millis int64) string {
	switch newest := h.at(millis); {
	case newest == nil:
		return event.NotKnown
	case newest.End < millis:
		return event.Offline
	}
	return event.Online
}

// LastSeen is when the client itself last did something, or 0.
func (h *History) LastSeen() int64 {
	if last := h.lastOwnRow(); last.Exists() {
		return max(h.Seen, last.At())
	}
	return h.Seen
}

// lastOwnRow may be none. Of a client's disconnects, only a clean one is its own doing.
func (h *History) lastOwnRow() Row {
	for _, row := range slices.Backward(h.Rows) {
		if !row.IsDisconnect() || row.IsClean() {
			return row
		}
	}
	return Row{}
}

// replay works out a client's history from a log.
func (h *History) replay(l *log, client uint32, by rules) {
	h.id, h.client, h.texts, h.Seen = nil, client, l.texts, 0
	h.Rows, h.Subscriptions = l.rowsOf(client, timegrid.Span{From: by.oldest, To: by.span.To}, h.Rows[:0]), h.Subscriptions[:0]
	h.pair()
	for i := 0; i < len(h.Sessions) && len(by.losses) > 0; i++ {
		h.applyLosses(&h.Sessions[i], by)
	}
	h.forgetVisitors(by)
	if by.withSubscriptions {
		h.followSubscriptions(by)
	}
	// Leaving out what a checkpoint at the range's start would makes the answer the same wherever the log was folded.
	h.followsSessions = len(h.Sessions) > 0 && h.Sessions[0].Opened.has(followsSessions)
	if settled := h.settledAt(by.span.From); settled > 0 {
		h.followsSessions = !h.Sessions[settled-1].isLongForgotten(by.span.From)
		h.Sessions = slices.Delete(h.Sessions, 0, settled)
	}
}

// settledAt counts the oldest sessions that no row from a time on can change, and that no question from then on needs.
func (h *History) settledAt(millis int64) (count int) {
	for count < len(h.Sessions) && h.Sessions[count].isSettled(millis) {
		count++
	}
	// The newest connect gives the properties, even if the connects of later sessions are missing.
	for i := count - 1; i >= 0 && count < len(h.Sessions) && h.Sessions[count].Basis != Announced && h.Sessions[i].Forgotten == Never; i-- {
		if h.Sessions[i].Basis == Announced {
			return i
		}
	}
	return count
}

func (s *Session) isSettled(at int64) bool {
	if !s.Ended() {
		return s.Next < at-awaited
	}
	return s.Next < at-lingering && s.End < at || s.isLongForgotten(at)
}

// checkpoint appends, in order, the records that a replay of later rows needs.
func (h *History) checkpoint(kept []record) []record {
	keep := func(row Row, more flags) {
		kept = append(kept, *row.record)
		kept[len(kept)-1].flags = row.flags&^(followsSessions|isReturn) | more
	}
	for i := range h.Sessions {
		one := &h.Sessions[i]
		keep(one.Opened, flagIf(i == 0 && h.followsSessions, followsSessions)|flagIf(i == 0 && !one.isFirst, isReturn))
		if one.Closed.Exists() && one.Closed != one.Opened {
			keep(one.Closed, 0)
		}
	}
	for i := range h.Subscriptions {
		if one := &h.Subscriptions[i]; one.goneBy == neverMoment {
			if keep(one.Newest, flagIf(one.IsInDoubt(), isInDoubt)); one.First != one.Newest {
				keep(one.First, 0)
			}
		}
	}
	// An unsubscribe from no filter stands for the client's last row, and changes nothing else.
	last := h.lastOwnRow()
	if len(h.Sessions) > 0 && last.Exists() && !slices.ContainsFunc(kept, func(one record) bool { return one.compare(last.record) == 0 }) {
		kept = append(kept, record{at: last.at, flags: isUnsubscribe})
	}
	slices.SortFunc(kept, func(a, b record) int { return a.compare(&b) })
	return kept
}

func flagIf(holds bool, flag flags) flags {
	if holds {
		return flag
	}
	return 0
}
