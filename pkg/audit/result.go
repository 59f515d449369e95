package audit

import (
	"fmt"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// Result is an answer. One that comes with an error or is Unrecorded has no numbers and no rows.
type Result struct {
	View View
	// TableName is the table that was read.
	TableName  string
	Notices    []Notice
	Statements []sqlgen.Statement
	// EditableSQL is the query as one raw SQL statement, or blank.
	EditableSQL string
	// Unrecorded is set if the table cannot answer. The first notice says why.
	Unrecorded bool

	// Measure, GroupBy and Groups are for totals and series. Groups come worst first.
	Measure Measure
	GroupBy []event.Field
	Groups  []Group
	// Times and Step are for series.
	Times []time.Time
	Step  time.Duration

	// Table is for rows and logs, Lanes for a timeline, and Spans for a trace.
	Table *Table
	Lanes []Lane
	Spans []Span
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

// Notice says what an answer left out, or what else its reader must know.
type Notice struct {
	Code Code
	// Warning is set where the answer may fall short of what was asked.
	Warning bool
	Text    string
}

// Code identifies a kind of notice. Codes are stable; texts are not.
type Code string

// The codes.
const (
	NotRecorded     Code = "notRecorded"
	PartlyRecorded  Code = "partlyRecorded"
	Substituted     Code = "substituted"
	Truncated       Code = "truncated"
	BeyondRetention Code = "beyondRetention"
	ChosenTopics    Code = "chosenTopics"
	Unreadable      Code = "unreadable"
	Pending         Code = "pending"
	FewSamples      Code = "fewSamples"
	UnknownValue    Code = "unknownValue"
	FilterIgnored   Code = "filterIgnored"
	Lookback        Code = "lookback"
	PartlySearched  Code = "partlySearched"
	Unmeasured      Code = "unmeasured"
	ClockSkew       Code = "clockSkew"
	NoRows          Code = "noRows"
	Retention       Code = "retention"
	Overwrites      Code = "overwrites"
	WrongTimeUnit   Code = "wrongTimeUnit"
)

func warn(code Code, format string, args ...any) Notice {
	return Notice{Code: code, Warning: true, Text: fmt.Sprintf(format, args...)}
}

func inform(code Code, format string, args ...any) Notice {
	return Notice{Code: code, Text: fmt.Sprintf(format, args...)}
}
