package dashboards

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// page identifies a dashboard. Saved links depend on the name, and Grafana pairs an imported copy by its title.
type page struct{ name, title string }

var (
	overviewPage    = page{"overview", "Fleet overview"}
	clientPage      = page{"client", "Client"}
	connectionsPage = page{"connections", "Connections"}
	deliveryPage    = page{"delivery", "Delivery"}
	commandsPage    = page{"commands", "Commands"}
	tracePage       = page{"trace", "Message trace"}
	accessPage      = page{"access", "Access"}
	servicePage     = page{"service", "Service report"}
	trafficPage     = page{"traffic", "Traffic"}
	incidentPage    = page{"incident", "Incident"}
)

func (p page) uid() string { return "emqx-audit-" + p.name }

func (p page) board() board {
	all := boards()
	return all[slices.IndexFunc(all, func(b board) bool { return b.page == p })]
}

type board struct {
	page
	description string
	// since is the start of the default time range. A monthly dashboard opens on this calendar month instead.
	since, refresh string
	isMonthly      bool
	variables      []variable
	// links replace the usual onward links of these columns.
	links map[string]link
	lines []line
}

// line is a band of panels that fills the grid's width.
type line struct {
	height uint32
	panels []panel
}

func across(height uint32, panels ...panel) line { return line{height, panels} }

func (l line) showsMore() bool {
	return slices.ContainsFunc(l.panels, func(p panel) bool { return p.showsMore })
}

const gridWidth = 24

type variable = cog.Builder[dashboard.VariableModel]

// One file serves both import and provisioning, because it names its data source only through this variable.
var datasource = common.DataSourceRef{Type: new(plugin.ID), Uid: new("${datasource}")}

func (b board) variableNames() (names []string) {
	for _, one := range b.variables {
		built, _ := one.Build() // Building the dashboard reports any error.
		names = append(names, built.Name)
	}
	return names
}

func selected(value string) dashboard.VariableOption {
	text := dashboard.StringOrArrayOfString{String: &value}
	return dashboard.VariableOption{Text: text, Value: text}
}

// textBox starts blank, which turns off the filters that use it.
func textBox(name, label, description string) variable {
	return filledBox(name, label, description, "")
}

func filledBox(name, label, description, value string) variable {
	return dashboard.NewTextBoxVariableBuilder(name).Label(label).Description(description).
		DefaultValue(dashboard.StringOrMap{String: &value}).Current(selected(value))
}

// choice starts with its first value, and takes typed ones too. Each is written as "what the reader sees : value".
func choice(name, label, description string, values ...string) variable {
	text, value, _ := strings.Cut(values[0], " : ")
	first := selected(value)
	first.Text.String = &text
	return dashboard.NewCustomVariableBuilder(name).Label(label).Description(description).AllowCustomValue(true).
		Values(dashboard.StringOrMap{String: new(strings.Join(values, ","))}).Current(first)
}

var (
	showChoice = dashboard.NewCustomVariableBuilder("show").Label("Show").Multi(true).AllowCustomValue(true).Current(selected("none")).
			Description("More columns in the lists: attributes that the client had at the time. You can type any other, such as client.attr.batch.").
			Values(dashboard.StringOrMap{String: new("none,firmware : client.attr.fw,tenant : client.attr.tenant,site : client.attr.site,model : client.attr.model,username : client.username")})
	topicBox   = textBox("topic", "Topic", "A topic or an MQTT filter, such as factory/+/temp. Blank means all.")
	onTopic    = where("topic", "topic", "$topic")
	addressBox = textBox("address", "Address", "An IP address or a network, such as 203.0.113.0/24. Blank means all.")
	atAddress  = where("ip", "cidr", "$address")
	// A cohort is the clients that share one value of a trait.
	cohortBoxes = []variable{
		choice("trait", "Trait", "A property of the clients. Click a value under In common to fill it in, or type any, such as client.attr.fw.",
			"Username : client.username", "Node : client.node", "Subnet : client.subnet"),
		textBox("value", "Value", "Narrows every panel to the clients whose trait has this value. Blank means all."),
	}
	inCohort = where("$trait", "=", "$value")
)

//nolint:staticcheck // The deprecated types make schema v1, the form in which plugins include dashboards.
func (b board) build() (dashboard.Dashboard, error) {
	built := dashboard.NewDashboardBuilder("EMQX Audit: "+b.title).Uid(b.uid()).Description(b.description).
		Tags([]string{"emqx-audit", "mqtt"}).Time(b.since, "now").Refresh(b.refresh).Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type(plugin.ID)).
		WithVariable(textBox("table", "Table", "The audit table to read. Blank means the data source's own choice."))
	if b.isMonthly {
		built.Time("now/M", "now/M").Timezone("browser").Timepicker(dashboard.NewTimePickerBuilder().QuickRanges(reportRanges()))
	}
	for _, own := range b.variables {
		built.WithVariable(own)
	}
	if slices.ContainsFunc(b.lines, line.showsMore) {
		built.WithVariable(showChoice)
	}
	built.WithVariable(dashboard.NewAdHocVariableBuilder("filters").Label("Filters").Datasource(datasource))
	for _, other := range boards() {
		if other.page != b.page {
			built.Link(other.menuLink())
		}
	}
	for _, band := range b.numbered() {
		for i, width := range band.widths() {
			built.WithPanel(band.panels[i].placedOn(b).Id(band.panels[i].id).Span(width).Height(band.height))
		}
	}
	return built.Build()
}

// reportRanges are rounded by Grafana, in the viewer's time zone.
func reportRanges() (ranges []cog.Builder[dashboard.TimeOption]) {
	for _, one := range [][3]string{
		{"This month", "now/M", "now/M"},
		{"Previous month", "now-1M/M", "now-1M/M"},
		{"Two months ago", "now-2M/M", "now-2M/M"},
		{"Three months ago", "now-3M/M", "now-3M/M"},
		{"Last 24 hours", "now-24h", "now"},
		{"Last 7 days", "now-7d", "now"},
		{"This year", "now/y", "now/y"},
	} {
		ranges = append(ranges, dashboard.NewTimeOptionBuilder().Display(one[0]).From(one[1]).To(one[2]))
	}
	return ranges
}

// numbered counts up the panels that have no id of their own.
func (b board) numbered() (lines []line) {
	var last uint32
	for _, band := range b.lines {
		band.panels = slices.Clone(band.panels)
		for i := range band.panels {
			if band.panels[i].id == 0 {
				last++
				band.panels[i].id = last
			}
		}
		lines = append(lines, band)
	}
	return lines
}

// widths shares what the panels with a width of their own leave among the others.
func (l line) widths() []uint32 {
	free, sharing := uint32(gridWidth), uint32(0)
	for _, p := range l.panels {
		if free -= p.width; p.width == 0 {
			sharing++
		}
	}
	widths := make([]uint32, len(l.panels))
	for i, p := range l.panels {
		if widths[i] = p.width; p.width == 0 {
			widths[i] = free / sharing
		}
	}
	return widths
}

func (b board) file() ([]byte, error) {
	built, err := b.build()
	if err != nil {
		return nil, err
	}
	content, err := indented(built)
	if err != nil {
		return nil, err
	}
	// Grafana offers to update an imported copy whose revision differs. A checksum cannot be forgotten.
	built.Revision = new(int64(crc32.ChecksumIEEE(content) >> 1))
	return indented(built)
}

func (b board) panelID(title string) (int, error) {
	for _, band := range b.numbered() {
		for _, p := range band.panels {
			if p.title == title {
				return int(p.id), nil
			}
		}
	}
	return 0, fmt.Errorf("dashboard %s has no panel %q", b.name, title)
}
