package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
)

// Word finishes a result for its reader: it names the limit that cut it, and gives it a caption if the query asks for one.
func (q Query) Word(result *answer.Result) {
	for i, notice := range result.Notices {
		if notice.ByLimit {
			result.Notices[i].Text += " " + q.limitAdvice()
		}
	}
	if result.Notify(q.Unused.If(!result.Unrecorded)); q.EmptyText == "" {
		return
	}
	caption := q.caption(result)
	switch {
	case caption == "" && result.KeptSince != 0 && q.View == answer.Totals:
		q.qualify(result, "only since "+answer.Instant(result.KeptSince).In(q.Zone).Format("2 Jan 15:04"))
	case caption == "":
	case q.View == answer.Timeline:
		// A state timeline needs a time field to show anything.
		result.Lanes = []answer.Lane{{Client: answer.NoValue, Times: []time.Time{answer.Instant(q.Span.From)}, States: []string{caption}}}
	case q.View == answer.Series:
		captionSeries(result, caption)
	case slices.Contains(EmptyText.Views, q.View):
		result.Caption = caption
	}
}

// qualify puts words where a reader cannot take the numbers in without them: beside a tile's, or in a table's header.
func (q Query) qualify(result *answer.Result, words string) {
	if result.Measure.Title += ", " + words; len(q.GroupBy) == 0 {
		result.Qualifier = words
	}
}

func (q Query) limitAdvice() string {
	const narrow = "To see the rest, add a filter, shorten the time range, or raise "
	if q.Limit < q.RowLimit {
		return narrow + "Limit in the query."
	}
	return fmt.Sprintf(narrow+"Row limit in the data source's settings. With Grafana's own limit, it allows %d.", q.RowLimit)
}

// caption is blank if the answer speaks for itself. One for a single number is short enough for a tile.
func (q Query) caption(result *answer.Result) string {
	isTile := q.View == answer.Totals && len(q.GroupBy) == 0
	has := func(test func(answer.Notice) bool) bool { return slices.ContainsFunc(result.Notices, test) }
	switch {
	case result.Unrecorded, result.BeforeFirstRow:
		return "Not recorded"
	case result.Unseen.Short != "" && isTile:
		return result.Unseen.Short
	case result.Unseen.Short != "" && q.View != answer.Series:
		return result.Unseen.Long
	case !result.IsEmpty():
		return ""
	case has(func(n answer.Notice) bool { return n.Code == answer.NoBaseline }):
		return "No baseline"
	case !isTile && has(func(n answer.Notice) bool { return n.Warning }):
		return q.EmptyText + ", but see the warning"
	}
	return cmp.Or(result.Unseen.Short, q.EmptyText)
}

// captionSeries puts the caption in the legend, as a graph shows no text. What is not recorded gets no graph at all.
func captionSeries(result *answer.Result, caption string) {
	switch {
	case result.BeforeFirstRow:
		result.Groups = nil
	case len(result.Groups) == 0 && len(result.Times) > 0:
		result.Groups = []answer.Group{{Labels: slices.Repeat([]string{caption}, len(result.GroupBy)), Points: make([]*float64, len(result.Times))}}
	}
}
