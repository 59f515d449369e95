package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// hasContent reports whether an answer has a row, a number other than 0, or clients whose traits it compares.
func (a answer) hasContent(q query) bool {
	if q.View == "traits" {
		return !strings.Contains(a.noticeText(), "No client is affected")
	}
	for _, frame := range a.Frames {
		for i := range frame.Rows() {
			if value := number(frame.Fields[len(frame.Fields)-1], i); q.View != "totals" && q.View != "series" || value != nil && value != 0.0 {
				return true
			}
		}
	}
	return false
}

// catalogShapes has each question in each view and measure, and with each option that reads rows in another way.
func catalogShapes() (shapes []query) {
	for _, question := range plugin.NewCatalog().Questions {
		for _, view := range question.Views {
			q := query{QueryType: question.Name, View: string(view.Name)}
			if question.Name == "gaps" {
				q.Every = 2
			}
			if !view.Aggregates && !question.Raw {
				shapes = append(shapes, q)
			}
			for i := 0; i < len(question.Measures) && view.Aggregates; i++ {
				// Only messages have a size.
				if name := question.Measures[i].Name; name != "bytes" && !q.of(name).readsSizes() || slices.Contains(question.Events, publish) {
					shapes = append(shapes, q.of(name))
				}
			}
		}
	}
	late := total("events", "clientid").between(second(100), second(115))
	usual, fresh := late.with("expected"), late
	usual.Period, fresh.Only = 15, "missing"
	return append(shapes, usual, fresh, late.with("expected").amongPeers(), expecting(), expecting().where("outcome", "=", "notSent"),
		list("trace").where("outcome", "=", "denied"), query{QueryType: "latency", View: "rows", Stage: "total"}, query{QueryType: "latency", View: "totals", Stage: "broker"})
}

// Properties are applied in the plugin, so each way of reading has to do that itself.
func TestAFilterOnAPropertyIsNeverDropped(t *testing.T) {
	t.Parallel()
	table := sized(append(slices.Clone(recorded.Recommended.Rows), row(second(5), publish, "clientid", "steady-dev-01", "topic", "t", "payload_size", 9))...)
	// At this moment the last deliveries are still pending.
	s := openIn(t, newDatabase(t, table).Settings(nil), clockAt(recorded.To.UnixMilli()+20_000, timegrid.DefaultPolicy))
	tried, exports := map[string]bool{}, 0
	for _, q := range catalogShapes() {
		roles, shape := []string{"client"}, fmt.Sprint(q.QueryType, q.View, q.Expect, q.Filters)
		isFirstMeasure := !tried[shape]
		if tried[shape] = true; isFirstMeasure {
			roles = append(roles, "publisher", "subscriber")
		}
		for _, role := range roles {
			filtered := q.where(role+".username", "=", "nobody")
			got := s.send(t, filtered.dataQuery(), nil)
			if got.Error != nil {
				require.ErrorContains(t, got.Error, "cannot filter", filtered)
				continue
			}
			assert.False(t, got.hasContent(q) && !slices.Contains(got.codes(), "notRecorded"), filtered)
			if role == "client" {
				assert.True(t, s.ask(t, q).hasContent(q), "%s is empty anyway, so it proves nothing", q)
			}
			if !isFirstMeasure || q.View == "series" {
				continue
			}
			if exported := s.export(t, filtered, "ndjson"); exported.status != http.StatusBadRequest {
				assert.Empty(t, exported.rows(), filtered)
				exports++
			}
		}
	}
	require.Greater(t, exports, 20)
}
