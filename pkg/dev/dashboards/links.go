package dashboards

import (
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// link leads from a cell to the dashboard whose variable takes the cell's value.
type link struct {
	title    string
	to       page
	variable string
	// fromField, unless it is blank, is a variable that takes the row's column field. keeps are those that a list passes on.
	fromField string
	keeps     []string
}

var (
	toClient      = link{title: "What happened to this client?", to: clientPage, variable: "client"}
	toConnections = link{title: "Connections from here", to: connectionsPage, variable: "address"}
	toTrace       = link{title: "Messages on this topic", to: tracePage, variable: "topic"}
	toDenials     = link{title: "Denials on this topic", to: accessPage, variable: "topic"}
	toDelivery    = link{title: "Delivery on this topic", to: deliveryPage, variable: "topic"}
)

// onward holds the usual link of each column.
var onward = map[string]link{
	"clientid": toClient, "publisher": toClient, "subscriber": toClient,
	"ip": toConnections, "subnet": toConnections,
	"topic":  toDelivery,
	"msg_id": {title: "Where did this message go?", to: tracePage, variable: "message"},
}

// url keeps the time range, the data source and the table.
func (p page) url() string {
	return "/d/" + p.uid() + "?${__url_time_range}&var-datasource=${datasource:percentencode}&var-table=${table:percentencode}"
}

type dataLink struct {
	Title string `json:"title"`
	URL   string `json:"url"`
}

// undecodable ends a link. Some versions of Grafana's URL sanitiser undo percent-encoding, which would turn a link to
// the client a&b into one to a. They leave alone a URL that does not decode.
const undecodable = "&raw=%"

func keeping(variables ...string) (parameters string) {
	for _, name := range variables {
		parameters += "&var-" + name + "=${" + name + ":percentencode}"
	}
	return parameters
}

// narrowing keeps all that narrows this dashboard and can narrow another, so that a number opens as the same number. A link
// from a list leaves that behind, or it would hide a part of the story of the client or message that was clicked.
func (b board) narrowing(to page, except ...string) string {
	theirs := to.board().variableNames()
	shared := slices.DeleteFunc(b.variableNames(), func(name string) bool { return !slices.Contains(theirs, name) || slices.Contains(except, name) })
	return keeping(shared...) + "&${filters:queryparam}"
}

// opening links a whole number.
func (b board) opening(to page) []property {
	return []property{set("links", []dataLink{{"Open " + to.title, to.url() + b.narrowing(to) + undecodable}})}
}

// properties give a column its link. Grafana links every cell or none, so a cell that names nobody is left blank, with
// nothing to click. A label is shown and linked as the value that it stands for, and has a number beside it.
func (l link) properties(from board, isLabel bool) []property {
	blank := dashboard.ValueMappingResult{Text: new("")}
	nobody := []dashboard.ValueMapping{special(dashboard.SpecialValueMatchNull, blank), special(dashboard.SpecialValueMatchEmpty, blank)}
	value, others := "raw", keeping(l.keeps...)
	if l.fromField != "" {
		others += "&var-" + l.fromField + "=${__data.fields.field:percentencode}"
	}
	if isLabel {
		value, others = "text", others+from.narrowing(l.to, l.variable, l.fromField)
		nobody = append(nobody, rewrite(`/^\((none|other)\)$/`, ""), rewrite(`/^"("*\((none|other)\)"*)"$/`, "$1"))
	}
	url := l.to.url() + others + "&var-" + l.variable + "=${__value." + value + ":percentencode}" + undecodable
	return []property{set("links", []dataLink{{l.title, url}}), set("mappings", nobody)}
}

func special(match dashboard.SpecialValueMatch, result dashboard.ValueMappingResult) dashboard.ValueMapping {
	return dashboard.ValueMapping{SpecialValueMap: &dashboard.SpecialValueMap{
		Type: dashboard.MappingTypeSpecialValue, Options: dashboard.DashboardSpecialValueMapOptions{Match: match, Result: result},
	}}
}

func rewrite(pattern, text string) dashboard.ValueMapping {
	return dashboard.ValueMapping{RegexMap: &dashboard.RegexMap{
		Type: dashboard.MappingTypeRegexToText, Options: dashboard.DashboardRegexMapOptions{Pattern: pattern, Result: dashboard.ValueMappingResult{Text: &text}},
	}}
}

func (b board) menuLink() *dashboard.DashboardLinkBuilder {
	return dashboard.NewDashboardLinkBuilder(b.title).Type(dashboard.DashboardLinkTypeLink).Icon("dashboard").Tags([]string{}).
		Tooltip(b.description).Url("/d/" + b.uid()).KeepTime(true).IncludeVars(true)
}

func toCohort(on page) link {
	return link{title: "Narrow to these clients", to: on, variable: "value", fromField: "trait"}
}
