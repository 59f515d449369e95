package dashboards

import (
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

// rankingLength is how many groups a ranking lists. A notice says when there are more.
const rankingLength = 50

func width(pixels int) property { return set("custom.width", pixels) }

func percent(pixels int) []property {
	return []property{set("unit", "percentunit"), set("decimals", 1), width(pixels)}
}

var (
	instant = []property{set("unit", "time:YYYY-MM-DD HH:mm:ss.SSS"), width(190)}
	seconds = []property{set("unit", "s"), set("decimals", 1), width(100)}
)

// proseColumns hold sentences. They take the room that a table has, and the columns beside them get a fixed width.
var proseColumns = []string{"evidence", "advice", "meaning", "attributes"}

const besideProse = 170

// inPlaceOfRows are the only columns of an answer that is empty, and of one that is still being read.
var inPlaceOfRows = []string{frames.Caption, "Progress"}

// columnStyles holds how a column looks in every table.
var columnStyles = map[string][]property{
	"time": instant, "end": instant, "last_seen": instant, "disconnected_at": instant,
	"duration": seconds, "silent": seconds, "age": seconds, "keepalive": {set("unit", "suffix: s"), width(100)},
	"rows_per_day": {set("decimals", 0), width(110)}, "recorded": {width(90)}, "repeats": {width(90)}, "origin": {width(90)}, "ack_ms": {set("unit", "ms"), width(105)}, "reply_ms": {set("unit", "ms"), width(115)},
	"reason": {width(210)}, "event": {width(260)}, "msg_id": {width(305)}, "qos": {width(60)}, "sends": {width(70)}, "finding": {width(160)}, "missed": {width(130)},
	"severity": {width(90)}, "outcome": {width(105)}, "class": {width(100)}, "state": {width(90)}, "action": {width(100)},
	"publisher_state": {width(130)}, "subscriber_state": {width(140)}, "ended_by": {width(120)}, "share": percent(90),
	"field": {width(160)}, "affected": {width(90)}, "clients": {width(90)}, "rate": percent(100), "rest_rate": percent(115),
}

func newTable(title, description string, defaults dashboard.FieldConfig, q query, columns []string) panel {
	defaults.Custom = map[string]any{"minWidth": 80}
	p := newPanel("table", title, description, defaults, table.Options{ShowHeader: true}, q)
	p.columns = columns
	// Otherwise the panel's empty text would fill each empty cell, and an id made of digits would be written as a number.
	p.OverrideByRegexp("/.*/", []property{set("noValue", "-")})
	// Links without a value clears the back end's links to Explore: a cell with two links takes two clicks.
	p.OverrideByFieldType("string", []property{set("unit", "string"), set("links", nil)})
	p.OverrideByName(frames.Caption, []property{set("custom.wrapText", true)})
	hasProse := slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(proseColumns, column) })
	for _, column := range columns {
		switch {
		case slices.Contains(proseColumns, column):
			p.OverrideByName(column, []property{set("custom.wrapText", true), set("custom.minWidth", 250)})
		case hasProse && columnStyles[column] == nil:
			p.OverrideByName(column, []property{width(besideProse)})
		}
		if style, ok := columnStyles[column]; ok {
			p.OverrideByName(column, style)
		}
		if colours, texts := wordColours[column], wordTexts[column]; colours != nil || texts != nil {
			p.OverrideByName(column, []property{
				set("mappings", mappings(colours, texts)), set("color", fixed("text")), set("custom.cellOptions", map[string]string{"type": "color-text"}),
			})
		}
	}
	return p
}

// ranking lists a grouped total, worst first.
func ranking(title, description, empty string, q query, s scale) panel {
	p := newTable(title, description, s.config(noAnswer), q.top(rankingLength).or(empty), q.GroupBy)
	numbers := []property{set("custom.cellOptions", map[string]string{"type": "gauge", "mode": "basic", "valueDisplayMode": "text"}), width(140)}
	if s.isWide {
		numbers = numbers[:1]
	}
	if s.noun != "" {
		numbers = append(numbers, set("displayName", s.noun))
	}
	p.OverrideByFieldType("number", numbers)
	p.hasLabels = true
	return p
}

func (p panel) calling(column, header string) panel {
	p.OverrideByName(column, []property{set("displayName", header)})
	return p
}

// list shows these columns of a question's rows. If they are about clients, it also shows those that the viewer has chosen.
func list(title, description, empty string, q query, columns string) panel {
	names, question := strings.Fields(columns), audit.Questions[slices.IndexFunc(audit.Questions, func(one *queries.Question) bool { return one.Name == q.QueryType })]
	// A transformation would drop a frame that has none of these fields, and with it the notices.
	hidden := map[string]any{"mode": "exclude", "names": slices.Concat(names, inPlaceOfRows)}
	// A client that is refused has no connection, and so no attributes.
	own := q.Show
	if q.View == "rows" && q.QueryType != "loginFailures" && question.Shows(event.PropertyOf(event.ClientID, event.Attribute)) {
		q.Show = append(slices.Clip(q.Show), "$show")
		hidden = map[string]any{"mode": "include", "names": slices.DeleteFunc(slices.Clone(question.RowColumns()), func(column event.Field) bool { return slices.Contains(names, string(column)) })}
	}
	p := newTable(title, description, dashboard.FieldConfig{Unit: new("locale"), NoValue: new(noAnswer)}, q.or(empty), slices.Concat(names, own))
	p.WithOverride(dashboard.MatcherConfig{Id: "byNames", Options: hidden}, []property{set("custom.hideFrom.viz", true)})
	p.showsMore = q.Show != nil
	return p
}

// number is a column of a sheet. Its name is that of the query's own measure, or one that stands beside it.
type number struct {
	name, header, unit string
	decimals           *float64
}

// sheet lists a grouped total with several numbers, by the first of them.
func sheet(title, description, empty string, q query, numbers ...number) panel {
	for _, one := range numbers[1:] {
		q.Beside = append(q.Beside, one.name)
	}
	p := newTable(title, description, dashboard.FieldConfig{Unit: new("locale"), NoValue: new(noAnswer)}, q.or(empty), q.GroupBy)
	for _, one := range numbers {
		style := []property{set("displayName", one.header), set("unit", one.unit), width(130)}
		if one.decimals != nil {
			style = append(style, set("decimals", *one.decimals))
		}
		p.OverrideByName(one.name, style)
	}
	p.hasLabels = true
	return p
}
