package answer

// Code identifies a kind of notice. Codes are stable; texts are not.
type Code string

// Explained is a code with its meaning.
type Explained struct {
	Code    Code   `json:"name"`
	Meaning string `json:"meaning"`
	// FailsAlert says when an alert rule, which reads no notice, gets it as an error.
	FailsAlert string `json:"failsAlert"`
}

// Codes are all of them.
var Codes []Explained

func define(code Code, failsAlert, meaning string) Code {
	Codes = append(Codes, Explained{code, meaning, failsAlert})
	return code
}

const always, never = "Always", "Never"

// The codes.
var (
	NotRecorded        = define("notRecorded", always, "The table does not record what was asked, so there is no number. If that concerns only a further column, just that is left out.")
	PartlyRecorded     = define("partlyRecorded", "If a number may be wrong", "Some of the events are not recorded, or lack a field that the query uses.")
	Substituted        = define("substituted", never, "Other rows stood in, such as publish checks for publishes.")
	Truncated          = define("truncated", "If the answer passed its size in bytes, raw SQL was cut, or a total of findings is too low", "Rows, groups or payloads were cut. The text names the limit.")
	BeyondRetention    = define("beyondRetention", "Except from pipeline and alerts", "The table has deleted the start of the time range. That part counts as empty.")
	ChosenTopics       = define("chosenTopics", "If a filter names another topic", "The table records only some topics, and the answer may reach beyond them.")
	Unreadable         = define("unreadable", always, "Some rows' JSON details are broken. They count as lacking those fields.")
	Pending            = define("pending", never, "Some deliveries, messages or commands are too recent to count.")
	FewSamples         = define("fewSamples", never, "The option minSamples left something out.")
	UnknownValue       = define("unknownValue", "If a slip leaves the answer blank, but not for an unseen id or a command's topic", "A filter's value matches nothing, and looks like a slip. Client ids that are near it are named.")
	UnusedOption       = define("unusedOption", never, "A key of the query has nothing to act on, and was ignored.")
	NoRows             = define("noRows", "If it has none, except from pipeline, or none where only or under 3 periods need them", "The table has no rows, or none that early.")
	UnknownEvents      = define("unknownEvents", "If those may be what was asked for", "The time range has events with an unknown name, or with none.")
	Scoped             = define("scoped", "If it keeps no row, or the query follows a publisher", "The data source's scope may hide the other end of a message, or keeps no row at all.")
	FilterIgnored      = define("filterIgnored", always, "An ad hoc filter does not apply to this question or table.")
	Lookback           = define("lookback", never, "Says how far before the time range the question looked.")
	NoConnect          = define("noConnect", "If the query reads a property", "Some clients connected before the table's first row, so their properties are not known.")
	NoSubscribe        = define("noSubscribe", always, "Some clients got messages with no subscription in the table. They likely subscribed before its first row.")
	PartlySearched     = define("partlySearched", "If a finding was left out, or only partly counted", "Says where a search stopped, or which finding or check was left out.")
	NoBaseline         = define("noBaseline", never, "There is too little history to compare with.")
	NothingStandsOut   = define("nothingStandsOut", never, "The affected clients share no trait.")
	Unmeasured         = define("unmeasured", never, "Some deliveries have no latency, or some sessions no length.")
	ClockSkew          = define("clockSkew", always, "Some latencies are below 0, so clocks disagree.")
	Overwrites         = define("overwrites", "Except from pipeline and alerts", "The table is not in append mode, so rows of one millisecond are lost.")
	WrongTimeUnit      = define("wrongTimeUnit", never, "Some rows are dated 1970, or centuries ahead.")
	Repeated           = define("repeated", never, "The broker sent some rows twice.")
	Retention          = define("retention", never, "Says how long the table keeps a row.")
	StillArriving      = define("stillArriving", never, "An export ends so recently that more rows may come.")
	UnexpandedVariable = define("unexpandedVariable", always, "Raw SQL has a variable inside quotes that was not replaced.")
	DatabaseMessage    = define("databaseMessage", always, "Gives the database's own words on raw SQL that failed. They may quote a row, so they stay out of the logs.")
)
