package answer

import (
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// View is the shape of an answer.
type View string

// The views.
const (
	Series   View = "series"
	Totals   View = "totals"
	Rows     View = "rows"
	Logs     View = "logs"
	Timeline View = "timeline"
	Trace    View = "trace"
	Traits   View = "traits"
	Summary  View = "summary"
	Evidence View = "evidence"
)

// Aggregates reports whether the view shows a measure, by group, rather than single rows.
func (v View) Aggregates() bool { return v == Series || v == Totals }

// Result is an answer. One that comes with an error or is Unrecorded has no numbers and no rows.
type Result struct {
	View View
	// TableName is the table that was read.
	TableName  string
	Notices    []Notice
	Statements []string
	// Editable is set if the query can be had as one raw SQL statement. EditableSQL is that, if it was asked for.
	Editable    bool
	EditableSQL string
	// Unrecorded is set if the table cannot answer. The first notice says why.
	Unrecorded bool
	// Problems go with an error, and give its text by the key of the query that it is about.
	Problems map[string]string
	// Progress goes with a timeout, if asking again would get further.
	Progress *Progress
	// Matched is set once any row has counted.
	Matched bool
	// BeforeFirstRow is set if the range ends before the table's first row, and Unseen if a filter names what it lacks.
	BeforeFirstRow bool
	Unseen         Unseen
	// KeptSince, unless it is 0, is the time in the range before which the table has no rows.
	KeptSince int64
	// Caption, unless it is blank, is shown in place of the rows or totals, and Qualifier beside the one total.
	Caption, Qualifier string

	// Measure, GroupBy and Groups are for totals and series. Groups come worst first.
	Measure Measure
	GroupBy []event.Field
	Groups  []Group
	// Beside are further numbers of totals.
	Beside []Numbers
	// Times and Step are for series.
	Times []time.Time
	Step  time.Duration

	// Table is for the views that list, Lanes for a timeline, and Spans for a trace.
	Table *Table
	Lanes []Lane
	Spans []Span
}

// Unseen says that a client, a topic or an address was not seen: in a few words, and in a sentence.
type Unseen struct{ Short, Long string }

// Progress is how much a question that timed out has read. A question may read its range more than once, so TotalMs may
// be more than the range. ReadMs can be compared between attempts that have the same Step.
type Progress struct {
	Step    string `json:"step"`
	ReadMs  int64  `json:"readMs"`
	TotalMs int64  `json:"totalMs"`
}

// IsBlank reports whether the answer has no rows, and no number but 0.
func (r *Result) IsBlank() bool {
	hasNumber := slices.ContainsFunc(r.Groups, func(group Group) bool { return group.Total != nil && *group.Total != 0 })
	return !hasNumber && len(r.Lanes)+len(r.Spans) == 0 && (r.Table == nil || len(r.Table.Rows) == 0)
}

// IsCutByLimit reports whether the query's limit has left something out.
func (r *Result) IsCutByLimit() bool {
	return slices.ContainsFunc(r.Notices, func(n Notice) bool { return n.ByLimit })
}

// IsEmpty reports whether the answer has no rows, and no number at all.
func (r *Result) IsEmpty() bool {
	return r.IsBlank() && !slices.ContainsFunc(r.Groups, func(group Group) bool { return group.Total != nil })
}

// Measure describes the number that a series or a total shows.
type Measure struct {
	Name, Title, Meaning string
	Unit                 event.Unit
}

// Numbers has one for each of a result's groups.
type Numbers struct {
	Measure
	Totals []*float64
}

// Group is one total or one series. A nil number is undefined.
type Group struct {
	// Labels has an entry for each of the result's GroupBy fields. No two groups have the same.
	Labels []string
	Total  *float64
	// Points has an entry for each of the result's Times.
	Points []*float64
}

// Lane is one client's states. Each lasts until the next.
type Lane struct {
	Client string
	Times  []time.Time
	States []string
}

// Span is one step on a message's way. Its times are epoch milliseconds.
type Span struct {
	Trace, ID, Parent string
	Client, Operation string
	Start, End        int64
	Failed            bool
	// Tags are pairs of name and value.
	Tags [][2]string
}
