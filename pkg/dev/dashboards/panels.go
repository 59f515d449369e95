package dashboards

import (
	"cmp"
	"maps"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/logs"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/text"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// These are a query's words for an answer that is recorded, and empty.
const (
	noLosses      = "No losses"
	noDrops       = "No drops"
	noDeliveries  = "No QoS 1 or 2 deliveries to rate"
	noTimes       = "No acknowledged deliveries to time"
	noDisconnects = "No such disconnects"
	noSessions    = "No sessions"
	noDenials     = "No denials"
	noRefusals    = "No refused logins"
	noFindings    = "No findings"
	noMessages    = "No such messages"
	noClients     = "No such clients"
	noSamples     = "No samples"
)

// These are a panel's own words for when it gets no rows. Grafana shows them after an error too.
const (
	noAnswer = "No answer"
	// A graph or a log cannot show the query's words.
	noGraph = "Not recorded, or the query failed"
	noLines = "No rows to show"
)

type panel struct {
	*dashboard.PanelBuilder
	title     string
	id, width uint32
	// columns are those that a table shows, and links replace their usual onward links.
	columns []string
	links   map[string]link
	// opened, unless it is blank, is the dashboard that its number leads to.
	opened page
	// hasLabels is set if those columns hold groups' labels, such as (none), rather than values.
	hasLabels bool
	// showsMore is set if it takes the variable for more columns.
	showsMore bool
}

type property = dashboard.DynamicConfigValue

func set(id string, value any) property { return property{Id: id, Value: value} }

func newPanel(kind, title, description string, defaults dashboard.FieldConfig, options any, queries ...query) panel {
	built := dashboard.NewPanelBuilder().Type(kind).Title(title).Description(description).Datasource(datasource).Options(options).
		FieldConfig(dashboard.FieldConfigSource{Defaults: defaults, Overrides: []dashboard.DashboardFieldConfigSourceOverrides{}})
	for i, q := range queries {
		q.RefID, q.Table = refID(i), "$table"
		built.WithTarget(q)
	}
	return panel{PanelBuilder: built, title: title}
}

func (p panel) wide(width uint32) panel {
	p.width = width
	return p
}

// withID is for a panel that was added among others, whose ids saved links depend on.
func (p panel) withID(id uint32) panel {
	p.id = id
	return p
}

func (p panel) linking(column string, to link) panel {
	p.links = map[string]link{column: to}
	return p
}

func (p panel) opens(to page) panel {
	p.opened = to
	return p
}

func (p panel) placedOn(b board) *dashboard.PanelBuilder {
	if p.opened != (page{}) {
		p.OverrideByFieldType("number", b.opening(p.opened))
	}
	links := maps.Clone(onward)
	maps.Copy(links, b.links)
	maps.Copy(links, p.links)
	for _, column := range p.columns {
		if next, ok := links[column]; ok {
			p.OverrideByName(column, next.properties(b, p.hasLabels))
		}
	}
	return p.PanelBuilder
}

// tile shows one ungrouped total, or the words that come in its place: a caption, or a long question's progress.
func tile(title, description string, q query, s scale) panel {
	options := stat.NewOptions()
	options.GraphMode, options.TextMode, options.Orientation = common.BigValueGraphModeNone, common.BigValueTextModeValue, common.VizOrientationAuto
	options.ReduceOptions.Calcs, options.ReduceOptions.Fields = []string{"last"}, new("/.*/")
	return newPanel("stat", title, description, s.config(noAnswer), options, q.or(cmp.Or(q.EmptyText, noSamples)))
}

// note is a few sentences in Markdown.
func note(title, content string) panel {
	options := text.Options{Mode: text.TextModeMarkdown, Content: content}
	return panel{PanelBuilder: dashboard.NewPanelBuilder().Type("text").Title(title).Options(options), title: title}
}

var (
	legend  = common.VizLegendOptions{ShowLegend: true, DisplayMode: common.LegendDisplayModeList, Placement: common.LegendPlacementBottom, Calcs: []string{}}
	tooltip = common.VizTooltipOptions{Mode: common.TooltipDisplayModeMulti, Sort: common.SortOrderDescending}
	stacked = common.GraphFieldConfig{
		DrawStyle: new(common.GraphDrawStyleBars), FillOpacity: new(80.0), ShowPoints: new(common.VisibilityModeNever),
		// A bucket is stamped at its start.
		BarAlignment: new(common.BarAlignmentAfter), Stacking: &common.StackingConfig{Mode: new(common.StackingModeNormal)},
	}
	// Points keep a lone bucket between two nulls visible.
	lined = common.GraphFieldConfig{DrawStyle: new(common.GraphDrawStyleLine), LineWidth: new(2.0), ShowPoints: new(common.VisibilityModeAlways), PointSize: new(4.0)}
)

// graphPoints keeps bars wide enough to see.
const graphPoints = 120

func graph(title, description string, defaults dashboard.FieldConfig, style common.GraphFieldConfig, queries ...query) panel {
	defaults.Custom = style
	p := newPanel("timeseries", title, description, defaults, timeseries.Options{Legend: legend, Tooltip: tooltip}, queries...)
	p.MaxDataPoints(graphPoints)
	return p
}

// bars stacks a count by one field: in the colours of that field's words, and any others in shades of one colour.
func bars(title, description, empty string, q query, colour string) panel {
	field := q.GroupBy[0]
	defaults := count(colour).config(noGraph)
	defaults.DisplayName = new("${__field.labels." + field + "}")
	defaults.Color = &dashboard.FieldColor{Mode: dashboard.FieldColorModeIdShades, FixedColor: &colour}
	p := graph(title, description, defaults, stacked, q.or(empty))
	colours := wordColours[field]
	if apart, areAlike := barColours[field]; areAlike {
		colours = apart
	}
	p.OverrideByRegexp("/^"+empty+"/", []property{set("color", fixed(harmless))})
	for _, word := range slices.Sorted(maps.Keys(colours)) {
		p.OverrideByRegexp(`/\b`+word+`\b/`, []property{set("color", fixed(colours[word]))})
	}
	return p
}

// curve is one ungrouped series.
type curve struct {
	name, colour string
	query        query
}

func curves(title, description string, s scale, each ...curve) panel {
	queries := make([]query, len(each))
	for i, c := range each {
		queries[i] = c.query.or(noSamples)
	}
	p := graph(title, description, s.config(noGraph), lined, queries...)
	for i, c := range each {
		p.OverrideByQuery(refID(i), []property{set("displayName", c.name), set("color", fixed(c.colour))})
	}
	return p
}

func timeline(title, description string, q query) panel {
	options := statetimeline.NewOptions()
	options.Legend, options.Tooltip = legend, common.VizTooltipOptions{Mode: common.TooltipDisplayModeSingle, Sort: common.SortOrderNone}
	options.PerPage = nil // With any, Grafana draws a pager, even for one lane.
	defaults := dashboard.FieldConfig{Unit: new("string"), NoValue: new(noAnswer), Color: fixed(harmless), Mappings: mappings(laneColours, nil)}
	return newPanel("state-timeline", title, description, defaults, options, q.as("timeline").or(noSessions))
}

func eventLog(title, description string, q query) panel {
	options := logs.Options{
		ShowTime: true, WrapLogMessage: true, EnableLogDetails: true, SortOrder: common.LogsSortOrderDescending, DedupStrategy: common.LogsDedupStrategyNone,
	}
	return newPanel("logs", title, description, dashboard.FieldConfig{Unit: new("string"), NoValue: new(noLines)}, options, q)
}

// spans draws the newest message alone, as Grafana would draw several as one.
func spans(title, description string, q query) panel {
	q.Messages = 1
	return newPanel("traces", title, description, dashboard.FieldConfig{Unit: new("ms"), NoValue: new(noAnswer)}, struct{}{}, q.as("trace"))
}
