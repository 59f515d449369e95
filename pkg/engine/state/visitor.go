package state

import "github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"

// visit is both the longest that a visitor's connection lasts, and how long the visitor is remembered.
const visit = timegrid.Day

// forgetVisitors takes out of the fleet a client whose only remembered connection was short, once the broker has no
// session of it either.
func (h *History) forgetVisitors(by rules) {
	isFirst := len(h.Sessions) > 0 && !h.Sessions[0].Opened.has(isReturn)
	for i := range h.Sessions {
		one := &h.Sessions[i]
		one.isFirst, one.Forgotten = isFirst, Never
		if isFirst && !by.isNamed && one.Began() && one.End-one.Start < visit {
			grace, _ := one.grace()
			if at := one.End + max(visit, grace); at <= one.Next {
				one.Forgotten = at
			}
		}
		isFirst = one.Forgotten != Never
	}
}

// retire takes out of the fleet a client that has been offline for longer than the question looks back.
func (h *History) retire(by rules) {
	for i := range h.Sessions {
		if one := &h.Sessions[i]; one.End < by.retiredBefore && !by.isNamed {
			one.Forgotten = one.End
		}
	}
}

// isLongForgotten reports whether not even a visitor's activity reaches into a question that begins at a time.
func (s *Session) isLongForgotten(at int64) bool {
	return s.Forgotten <= at && s.End+lingering <= activityWindow(timegrid.Span{From: at}).From
}
