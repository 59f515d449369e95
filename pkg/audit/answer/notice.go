package answer

import (
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Notice says what an answer left out, or what else its reader must know.
type Notice struct {
	Code Code
	// Warning is set where the answer may fall short of what was asked.
	Warning bool
	// Misleads is set where a number may be wrong, and is not merely cut or young. An alert then gets an error.
	Misleads bool
	// Text is blank on a notice that cannot change this answer. Only its code is given then.
	Text string
	// ByLimit is set if the query's limit cut the answer. The text then lacks its advice until the result is worded.
	ByLimit bool
}

// LookFurther is the advice of a notice about the look-back. Whoever cannot edit the query still has the time range.
const LookFurther = "To reach further back, start the time range earlier, or raise Look back in the query."

// KeepConnections is the advice where a client connected before the table's first row.
const KeepConnections = "To remember connects for longer, add the companion table from Set-up in the data source's settings."

// leavesNumbersRight are the codes whose warnings do not mislead. Any other does, unless it says otherwise.
var leavesNumbersRight = []Code{Truncated, Substituted, NoBaseline, WrongTimeUnit, StillArriving, Repeated}

// Warn makes a warning.
func Warn(code Code, format string, args ...any) Notice {
	return Notice{Code: code, Warning: true, Misleads: !slices.Contains(leavesNumbersRight, code), Text: fmt.Sprintf(format, args...)}
}

// Inform makes a notice that is no warning.
func Inform(code Code, format string, args ...any) Notice {
	return Notice{Code: code, Text: fmt.Sprintf(format, args...)}
}

// Cut makes the warning that the query's limit left something out.
func Cut(format string, args ...any) Notice {
	return Notice{Code: Truncated, Warning: true, ByLimit: true, Text: fmt.Sprintf(format, args...)}
}

// SaidIf is the notice, without its text unless the condition holds.
func (n Notice) SaidIf(condition bool) Notice {
	if !condition {
		n.Text, n.Misleads = "", false
	}
	return n
}

// MisleadsIf overrules what the notice's code implies.
func (n Notice) MisleadsIf(condition bool) Notice {
	n.Misleads = condition && n.Text != ""
	return n
}

// If is the notice, or the blank one unless the condition holds.
func (n Notice) If(condition bool) Notice {
	if !condition {
		return Notice{}
	}
	return n
}

// Notify adds each notice once, and leaves out blank ones.
func (r *Result) Notify(notices ...Notice) {
	for _, notice := range notices {
		if notice != (Notice{}) && !slices.Contains(r.Notices, notice) {
			r.Notices = append(r.Notices, notice)
		}
	}
}

// Doubt says why an alert, which reads no notice, must not act on the result. It is blank if it may.
func (r *Result) Doubt() string {
	if i := slices.IndexFunc(r.Notices, func(n Notice) bool { return n.Misleads || r.Unrecorded }); i >= 0 {
		return r.Notices[i].Text
	}
	return ""
}

// KeepNewest cuts rows that are sorted newest first down to the limit.
func KeepNewest[T any](r *Result, rows []T, limit int) []T {
	r.Notify(Cut("Only the newest %d rows are shown.", limit).If(len(rows) > limit))
	return rows[:min(len(rows), limit)]
}

// KeepFirst cuts a list, sorted as the words say, down to the limit.
func KeepFirst[T any](r *Result, items []T, limit int, which, what string) []T {
	return KeepFirstOf(r, items, len(items), limit, which, what)
}

// KeepFirstOf is KeepFirst for the start of a list of so many.
func KeepFirstOf[T any](r *Result, items []T, count, limit int, which, what string) []T {
	r.Notify(Cut("Only the %s %d of %d %s are shown.", which, limit, count, what).If(count > limit))
	return items[:min(len(items), limit)]
}

// Unconnected is the notice of so many rows, or other things, whose owner's properties are not known.
func Unconnected(things string, count int64, owner event.Field) Notice {
	return Warn(NoConnect, "For some %s (%d), the table has no connect of the %s to read its properties from. They count as missing, and are grouped as %s. %s",
		things, count, owner.Role(), NoValue, KeepConnections).If(count > 0)
}
