package dashboards

import (
	"reflect"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"

	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// query is a query as the editor saves it.
type query struct {
	RefID      string     `json:"refId"`
	QueryType  string     `json:"queryType"`
	View       string     `json:"view"`
	Measure    string     `json:"measure,omitempty"`
	Field      string     `json:"field,omitempty"`
	Stage      string     `json:"stage,omitempty"`
	GroupBy    []string   `json:"groupBy,omitempty"`
	Filters    []filter   `json:"filters,omitempty"`
	Having     *threshold `json:"having,omitempty"`
	Beside     []string   `json:"beside,omitempty"`
	Show       []string   `json:"show,omitempty"`
	SortBy     string     `json:"sortBy,omitempty"`
	Limit      int        `json:"limit,omitempty"`
	MinSamples int        `json:"minSamples,omitempty"`
	Lookback   int        `json:"lookbackSeconds,omitempty"`
	Expect     bool       `json:"expectSubscribers,omitempty"`
	Baseline   string     `json:"baseline,omitempty"`
	Against    string     `json:"against,omitempty"`
	Periods    int        `json:"periods,omitempty"`
	Period     string     `json:"periodSeconds,omitempty"`
	Only       string     `json:"only,omitempty"`
	Every      string     `json:"everySeconds,omitempty"`
	Requests   string     `json:"requestTopic,omitempty"`
	Replies    string     `json:"replyTopic,omitempty"`
	Window     string     `json:"replyWindowSeconds,omitempty"`
	Target     string     `json:"uptimeTarget,omitempty"`
	MonthsBack int        `json:"monthsBack,omitempty"`
	Messages   int        `json:"messages,omitempty"`
	EmptyText  string     `json:"emptyText,omitempty"`
	Table      string     `json:"table,omitempty"`
}

type threshold struct {
	Op    string `json:"op"`
	Value int    `json:"value"`
}

type filter struct {
	Field  string   `json:"field"`
	Op     string   `json:"op"`
	Values []string `json:"values"`
}

func where(field, op string, values ...string) filter { return filter{field, op, values} }

// The populations that several dashboards and rules share, so that a tile, its details and its alert agree.
var (
	losses        = ask("drops", where("class", "=", "loss"))
	unrouted      = ask("drops", where("class", "=", "unrouted"))
	brokenOff     = ask("disconnects", where("class", "!=", "clean"))
	takenOver     = ask("disconnects", where("class", "=", "replaced"))
	accepted      = ask("lifecycle", where("event", "=", "client.connected"))
	denials       = ask("denials")
	refusals      = ask("loginFailures")
	publishes     = ask("publishes")
	acks          = ask("ackRatio")
	latency       = ask("latency")
	sessions      = ask("sessions")
	outages       = ask("outages")
	findings      = ask("diagnose")
	clientsOnline = sessions.total("online")
	blindRules    = ask("alerts")
	auditAge      = ask("pipeline").total("age")
)

func finding(code string) query { return findings.where(where("finding", "=", code)) }

func ask(question string, filters ...filter) query {
	return query{QueryType: question, Filters: filters}
}

func (q query) where(filters ...filter) query {
	q.Filters = slices.Concat(q.Filters, filters)
	return q
}

func (q query) total(measure string, groupBy ...string) query {
	q.View, q.Measure, q.GroupBy = "totals", measure, groupBy
	return q
}

func (q query) series(measure string, groupBy ...string) query {
	q.View, q.Measure, q.GroupBy = "series", measure, groupBy
	return q
}

func (q query) as(view string) query {
	q.View = view
	return q
}

func (q query) rows(limit int) query { return q.as("rows").top(limit) }

func (q query) top(limit int) query {
	q.Limit = limit
	return q
}

func (q query) atLeast(samples int) query {
	q.MinSamples = samples
	return q
}

// or gives the words that stand in place of an empty answer. The back end has others for one that is not recorded.
func (q query) or(empty string) query {
	q.EmptyText = empty
	return q
}

func (q query) sortedBy(column string) query {
	q.SortBy = column
	return q
}

func (q query) lookingBack(seconds int) query {
	q.Lookback = seconds
	return q
}

func (q query) against(baseline string) query {
	q.Baseline = baseline
	return q
}

// before is the number of one period earlier.
func (q query) before(seconds string) query {
	q.Baseline, q.Periods, q.Period = "expected", 1, seconds
	return q
}

func (q query) having(op string, value int) query {
	q.Having = &threshold{op, value}
	return q
}

func (q query) only(groups string) query {
	q.Only = groups
	return q
}

func (q query) monthBefore() query {
	q.MonthsBack = 1
	return q
}

func (q query) ofStage(stage string) query {
	q.Stage = stage
	return q
}

func refID(position int) string { return string(rune('A' + position)) }

// The methods below make a query a target for the Foundation SDK.

func (query) ImplementsDataqueryVariant()            {}
func (query) DataqueryType() string                  { return plugin.ID }
func (query) Validate() error                        { return nil }
func (q query) Equals(other variants.Dataquery) bool { return reflect.DeepEqual(q, other) }
func (q query) Build() (variants.Dataquery, error)   { return q, nil }
