// Package frames turns answers into Grafana's data frames.
package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

// Custom is the public content of a frame's meta.custom.
type Custom struct {
	Table   string        `json:"table"`
	Notices []answer.Code `json:"notices"`
	// Editable is set if the query can be had as raw SQL, and SQL is that if it was asked for. Only the first frame has them.
	Editable bool   `json:"editable,omitempty"`
	SQL      string `json:"sql,omitempty"`
	// Unrecorded is set if the table records none of the answer. The notice notRecorded may be about one column only.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// Problems go with an error, and give its text by the key of the query that it is about.
	Problems map[string]string `json:"problems,omitempty"`
	// Progress goes with a timeout, if asking again would get further.
	Progress *answer.Progress `json:"progress,omitempty"`
}

// Caption names the only field of a frame that says in words why there is nothing to show, or what a number leaves out.
const Caption = "caption"

// Without a version, Grafana's expressions ignore a frame's type and guess.
var typeVersion = data.FrameTypeVersion{0, 1}

var frameTypes = map[answer.View]data.FrameType{
	answer.Totals:   data.FrameTypeNumericLong,
	answer.Series:   data.FrameTypeTimeSeriesMulti,
	answer.Rows:     data.FrameTypeTable,
	answer.Logs:     data.FrameTypeLogLines,
	answer.Traits:   data.FrameTypeTable,
	answer.Summary:  data.FrameTypeTable,
	answer.Evidence: data.FrameTypeLogLines,
}

var visualizations = map[answer.View]data.VisType{
	answer.Totals:   data.VisTypeTable,
	answer.Series:   data.VisTypeGraph,
	answer.Rows:     data.VisTypeTable,
	answer.Logs:     data.VisTypeLogs,
	answer.Timeline: data.VisTypeTable,
	answer.Trace:    data.VisTypeTrace,
	answer.Traits:   data.VisTypeTable,
	answer.Summary:  data.VisTypeTable,
	answer.Evidence: data.VisTypeLogs,
}

// Of gives at least one frame. A result with nothing to show is a typed frame with no fields, which Grafana reads as
// "no data". The first frame carries the notices and the SQL.
func Of(result answer.Result) data.Frames {
	frames := contents(result)
	if result.Caption != "" {
		result.View = answer.Rows
	}
	custom := Custom{Table: result.TableName, Notices: []answer.Code{}, Unrecorded: result.Unrecorded}
	for _, frame := range frames {
		frame.Meta = &data.FrameMeta{
			Type: frameTypes[result.View], TypeVersion: typeVersion,
			PreferredVisualization: visualizations[result.View], Custom: custom,
		}
	}
	custom.Editable, custom.SQL, custom.Problems, custom.Progress = result.Editable, result.EditableSQL, result.Problems, result.Progress
	frames[0].Meta.Custom, frames[0].Meta.ExecutedQueryString = custom, executedSQL(result)
	if result.Qualifier != "" {
		frames = append(frames, captioned(result.Qualifier).SetMeta(&data.FrameMeta{Type: data.FrameTypeTable, TypeVersion: typeVersion}))
	}
	for _, notice := range result.Notices {
		Notify(frames, notice)
	}
	return frames
}

// Notify adds a notice to frames that Of made: its text to the first, and its code to all.
func Notify(frames data.Frames, notice answer.Notice) {
	for _, frame := range frames {
		if custom, ours := frame.Meta.Custom.(Custom); ours && !slices.Contains(custom.Notices, notice.Code) {
			custom.Notices = append(slices.Clip(custom.Notices), notice.Code)
			frame.Meta.Custom = custom
		}
	}
	severity := data.NoticeSeverityInfo
	if notice.Warning {
		severity = data.NoticeSeverityWarning
	}
	if notice.Text != "" {
		frames[0].AppendNotices(data.Notice{Severity: severity, Text: notice.Text})
	}
}

func contents(result answer.Result) data.Frames {
	switch {
	case result.Caption != "":
		return data.Frames{captioned(result.Caption)}
	case result.Table != nil && frameTypes[result.View] == data.FrameTypeLogLines:
		return data.Frames{logs(result.Table)}
	case result.Table != nil:
		return data.Frames{rows(result.Table)}
	case len(result.Lanes) > 0:
		return timeline(result.Lanes)
	case len(result.Spans) > 0:
		return data.Frames{spans(result.Spans)}
	case len(result.Groups) == 0:
		return data.Frames{data.NewFrame("")}
	case result.View == answer.Series:
		return series(result)
	}
	return data.Frames{totals(result)}
}

func captioned(words string) *data.Frame {
	return data.NewFrame("", data.NewField(Caption, nil, []string{words}).SetConfig(&data.FieldConfig{DisplayNameFromDS: "Answer"}))
}

func executedSQL(result answer.Result) string {
	if len(result.Statements) == 0 {
		return "-- No table was read."
	}
	// A long list of values stands in each statement, perhaps several times.
	const mostEach, mostInAll = 256 << 10, 2 << 20
	var shown []string
	room := mostInAll
	for i, statement := range result.Statements {
		if room < 0 {
			shown = append(shown, fmt.Sprintf("-- %s more", answer.Plural(int64(len(result.Statements)-i), "statement")))
			break
		}
		if len(statement) > mostEach {
			statement = strings.ToValidUTF8(statement[:mostEach], "") + fmt.Sprintf("\n-- and %d bytes more", len(statement)-mostEach)
		}
		shown, room = append(shown, statement), room-len(statement)
	}
	return strings.Join(shown, "\n\n")
}
