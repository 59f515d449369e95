package state

import "github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"

// needsActivity reports whether activity in a window could change the client's sessions.
func (h *History) needsActivity(window timegrid.Span) bool {
	return h.firstConnect() > window.From || h.Newest().Loss != nil
}

// addActivity adds what only a client's activity shows: a session from before the table's first row, or that a lost
// node did not take its connection with it. origin stands for that session's connect.
func (h *History) addActivity(did sign, origin Row, by rules) {
	first, last := did.first.millis(), did.last.millis()
	if newest := h.Newest(); newest != nil && newest.Loss != nil && last > newest.End+WillMargin {
		newest.Loss, newest.End, newest.Forgotten = nil, Never, Never
	}
	firstConnect := h.firstConnect()
	if last < by.span.From-activeBefore || first+WillMargin >= firstConnect || first >= by.span.To {
		return
	}
	var lastEnd int64
	isExplained := h.followsSessions && (len(h.Sessions) == 0 || first <= h.Sessions[0].Start)
	for i := range h.Sessions {
		if one := &h.Sessions[i]; one.Closed.Exists() {
			lastEnd = max(lastEnd, one.End)
			isExplained = isExplained || one.Basis == Dated && one.Start <= first && first <= one.End+WillMargin
		}
	}
	start := first
	if isExplained || h.endWithUndated(first) {
		start = Never
	}
	if firstConnect == Never && first <= lastEnd+WillMargin && last > lastEnd+WillMargin {
		start = last // It came back, and its connect was not recorded.
	}
	if start < by.span.To {
		h.Sessions = append(h.Sessions, Session{Opened: origin, Start: start, End: Never, Forgotten: Never, Basis: Active})
	}
	h.putInOrder()
	for i := range h.Sessions {
		if one := &h.Sessions[i]; one.Basis == Active {
			if h.applyLosses(one, by); one.Next == Never && last > one.End+WillMargin {
				one.Loss, one.End = nil, Never
			}
		}
	}
}

// endWithUndated lets the first disconnect without a beginning that follows some activity begin with that.
func (h *History) endWithUndated(active int64) (found bool) {
	for i := range h.Sessions {
		if one := &h.Sessions[i]; one.Basis == Undated && one.End+WillMargin >= active {
			one.Start = min(one.Start, active)
			return true
		}
	}
	// One that follows a connect has no session yet.
	if len(h.undated) == 0 {
		return false
	}
	shown := endedBy(h.undated[0], active, Undated)
	shown.Forgotten = Never
	h.Sessions = append(h.Sessions, shown)
	return true
}
