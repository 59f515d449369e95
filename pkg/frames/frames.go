// Package frames turns answers into Grafana's data frames.
package frames

import (
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
)

// Custom is the public content of a frame's meta.custom.
type Custom struct {
	Table   string       `json:"table"`
	Notices []audit.Code `json:"notices"`
	// SQL is the query as raw SQL. Only the first frame has it.
	SQL string `json:"sql,omitempty"`
}

// Without a version, Grafana's expressions ignore a frame's type and guess.
var typeVersion = data.FrameTypeVersion{0, 1}

var frameTypes = map[audit.View]data.FrameType{
	audit.Totals: data.FrameTypeNumericLong,
	audit.Series: data.FrameTypeTimeSeriesMulti,
	audit.Rows:   data.FrameTypeTable,
	audit.Logs:   data.FrameTypeLogLines,
}

var visualizations = map[audit.View]data.VisType{
	audit.Totals:   data.VisTypeTable,
	audit.Series:   data.VisTypeGraph,
	audit.Rows:     data.VisTypeTable,
	audit.Logs:     data.VisTypeLogs,
	audit.Timeline: data.VisTypeTable,
	audit.Trace:    data.VisTypeTrace,
}

// Of gives at least one frame. A result with nothing to show is a typed frame with no fields, which Grafana reads as
// "no data". The first frame carries the notices and the SQL.
func Of(result audit.Result) data.Frames {
	frames := contents(result)
	custom := Custom{Table: result.TableName, Notices: []audit.Code{}}
	for _, notice := range result.Notices {
		if !slices.Contains(custom.Notices, notice.Code) {
			custom.Notices = append(custom.Notices, notice.Code)
		}
	}
	for _, frame := range frames {
		frame.Meta = &data.FrameMeta{
			Type: frameTypes[result.View], TypeVersion: typeVersion,
			PreferredVisualization: visualizations[result.View], Custom: custom,
		}
	}
	custom.SQL = result.EditableSQL
	frames[0].Meta.Custom, frames[0].Meta.ExecutedQueryString = custom, executedSQL(result)
	for _, notice := range result.Notices {
		severity := data.NoticeSeverityInfo
		if notice.Warning {
			severity = data.NoticeSeverityWarning
		}
		frames[0].AppendNotices(data.Notice{Severity: severity, Text: notice.Text})
	}
	return frames
}

func contents(result audit.Result) data.Frames {
	switch {
	case result.Table != nil && result.View == audit.Logs:
		return data.Frames{logs(result.Table)}
	case result.Table != nil:
		return data.Frames{rows(result.Table)}
	case len(result.Lanes) > 0:
		return timeline(result.Lanes)
	case len(result.Spans) > 0:
		return data.Frames{spans(result.Spans)}
	case len(result.Groups) == 0:
		return data.Frames{data.NewFrame("")}
	case result.View == audit.Series:
		return series(result)
	}
	return data.Frames{totals(result)}
}

func executedSQL(result audit.Result) string {
	if len(result.Statements) == 0 {
		return "-- No table was read."
	}
	texts := make([]string, len(result.Statements))
	for i, statement := range result.Statements {
		texts[i] = statement.String()
	}
	return strings.Join(texts, "\n\n")
}
