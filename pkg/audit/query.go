package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

// Request is a saved query and the circumstances in which it is asked.
type Request struct {
	JSON []byte
	// QueryType, Interval and MaxPoints may also be in the JSON.
	QueryType string
	Interval  time.Duration
	MaxPoints int64
	From, To  time.Time
	// RowLimit is the most rows or groups that the caller takes.
	RowLimit int
}

// savedQuery is the public format. Unknown keys are allowed, since Grafana adds its own.
type savedQuery struct {
	Version          lenient.Text                `json:"version"`
	QueryType        lenient.Text                `json:"queryType"`
	View             lenient.Text                `json:"view"`
	Measure          lenient.Text                `json:"measure"`
	Table            lenient.Text                `json:"table"`
	GroupBy          lenient.List[lenient.Text]  `json:"groupBy"`
	Filters          lenient.List[filter.Filter] `json:"filters"`
	Limit            lenient.Text                `json:"limit"`
	Order            lenient.Text                `json:"order"`
	MinSamples       lenient.Text                `json:"minSamples"`
	Timezone         lenient.Text                `json:"timezone"`
	AckWindowSeconds lenient.Text                `json:"ackWindowSeconds"`
	Field            lenient.Text                `json:"field"`
	IntervalMs       lenient.Text                `json:"intervalMs"`
	MaxDataPoints    lenient.Text                `json:"maxDataPoints"`
	// Misspelt is an easy slip that, if ignored like other unknown keys, would drop every filter.
	Misspelt json.RawMessage `json:"filter"`
}

const (
	formatVersion = 1

	ascending  = "asc"
	descending = "desc"

	defaultSeries = 20
	defaultRows   = 1000
	maxWhole      = math.MaxInt32
)

// query is a checked query with its defaults filled in. What its view does not use is blank.
type query struct {
	question   *Question
	view       View
	measure    Measure
	table      string
	groupBy    []event.Field
	conditions []filter.Condition
	field      event.Field
	limit      int
	ascending  bool
	minSamples int64
	ackWindow  int64
	span       slice.Span
	buckets    slice.Buckets
}

func parseQuery(request Request) (query, error) {
	var saved savedQuery
	if len(request.JSON) > 0 {
		if err := lenient.Unmarshal(request.JSON, &saved); err != nil {
			return query{}, fmt.Errorf(`the query's JSON cannot be read (%w): correct it, or start again from {"queryType": "events"}`, err)
		}
	}
	if version, err := saved.Version.Int("version", formatVersion, maxWhole); err != nil || version > formatVersion {
		return query{}, fmt.Errorf("the query has format version %q, and this release reads version %d: update the plugin", saved.Version, formatVersion)
	}
	if request.To.Before(request.From) {
		return query{}, errors.New("the time range ends before it starts: swap its ends")
	}
	q := query{table: saved.Table.Trimmed(), span: slice.Span{From: request.From.UnixMilli(), To: request.To.UnixMilli()}}
	for _, parse := range []func(savedQuery, Request) error{q.parseQuestion, q.parseFields, q.parseOptions, q.parseBuckets} {
		if err := parse(saved, request); err != nil {
			return query{}, err
		}
	}
	return q, nil
}

func (q *query) parseQuestion(saved savedQuery, request Request) (err error) {
	name := saved.QueryType
	if name.Trimmed() == "" {
		name = lenient.Text(request.QueryType)
	}
	if name.Trimmed() == "" {
		name = noValue // A question has no default.
	}
	if q.question, err = lenient.Choose("question (queryType)", name, Questions, func(q *Question) string { return q.Name }); err != nil {
		return err
	}
	if q.view, err = lenient.ChooseName(q.question.Name+" view", saved.View, q.question.Views...); err != nil {
		return err
	}
	if q.question.Measures == nil {
		return nil
	}
	measure, err := lenient.Choose(q.question.Name+" measure", saved.Measure, q.question.Measures, func(m Measure) string { return m.Name })
	if q.view.Aggregates() {
		q.measure = measure
	}
	return err
}

func (q *query) parseFields(saved savedQuery, _ Request) (err error) {
	if saved.Misspelt != nil {
		return errors.New(`the query has the key "filter": call it "filters"`)
	}
	if q.conditions, err = filter.Parse(saved.Filters, q.question.Events); err != nil {
		return err
	}
	for _, name := range saved.GroupBy {
		if name.Trimmed() == "" {
			continue
		}
		field, err := parseGroupable("groupBy", name)
		if err != nil {
			return err
		}
		if q.view.Aggregates() && !slices.Contains(q.groupBy, field) {
			q.groupBy = append(q.groupBy, field)
		}
	}
	if slices.ContainsFunc(q.question.Options, func(o Option) bool { return o.Name == fieldOption.Name }) {
		if saved.Field.Trimmed() == "" {
			saved.Field = lenient.Text(fieldOption.Default)
		}
		q.field, err = parseGroupable(fieldOption.Name, saved.Field)
	}
	return err
}

func parseGroupable(key string, name lenient.Text) (event.Field, error) {
	field, err := event.ParseField(string(name))
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", key, err)
	case field == event.Client:
		return "", fmt.Errorf("%s: %q is for filters only: choose clientid, publisher or subscriber", key, name)
	case !field.Groupable():
		return "", fmt.Errorf("%s: %q is a time: use the series view to group by time", key, name)
	}
	return field, nil
}

func (q *query) parseOptions(saved savedQuery, request Request) error {
	defaultLimit := map[View]int{Series: defaultSeries, Totals: request.RowLimit, Rows: defaultRows, Logs: defaultRows}[q.view]
	limit, limitErr := saved.Limit.Positive("limit", defaultLimit, maxWhole)
	minSamples, samplesErr := saved.MinSamples.Int("minSamples", 0, maxWhole)
	ackWindow, windowErr := saved.AckWindowSeconds.Positive("ackWindowSeconds", defaultAckWindowSeconds, int(slice.Day/slice.Second))
	orders := []string{descending, ascending}
	if q.question.oldestFirst {
		slices.Reverse(orders)
	}
	order, orderErr := lenient.ChooseName("order", saved.Order, orders...)

	q.limit, q.ackWindow, q.ascending = min(limit, request.RowLimit), int64(ackWindow)*slice.Second, order == ascending
	if q.measure.IsRatio() {
		q.minSamples = int64(minSamples)
	}
	return errors.Join(limitErr, samplesErr, windowErr, orderErr)
}

// fields lists what the query itself asks to read.
func (q query) fields() []event.Field {
	fields := append(fieldsOf(q.conditions), q.groupBy...)
	if q.field != "" {
		fields = append(fields, q.field)
	}
	return fields
}

func fieldsOf(conditions []filter.Condition) []event.Field {
	fields := make([]event.Field, len(conditions))
	for i, condition := range conditions {
		fields[i] = condition.Field
	}
	return fields
}
