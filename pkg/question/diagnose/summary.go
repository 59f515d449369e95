package diagnose

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var summaryColumns = []event.Field{event.SeverityField, event.Finding, event.Clients, event.ClientID, event.Evidence, event.Advice}

// summary has a row for each kind of finding and severity, with its worst client. Lost messages come first, as they cannot be had again.
func (got report) summary() [][]any {
	var losses, others [][]any
	for _, finding := range graded {
		rows, _ := got.rowsOf(finding, 1)
		for _, row := range rows {
			row = slices.Insert(row, slices.Index(summaryColumns, event.Clients), any(int64(got.found[finding].count)))
			if finding.IsLoss {
				losses = append(losses, row)
			} else {
				others = append(others, row)
			}
		}
	}
	return append(losses, others...)
}
