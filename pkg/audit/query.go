package audit

import (
	"cmp"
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
	AdHocFilters     lenient.List[filter.Filter] `json:"adhocFilters"`
	Stage            lenient.Text                `json:"stage"`
	SortBy           lenient.Text                `json:"sortBy"`
	LookbackSeconds  lenient.Text                `json:"lookbackSeconds"`
	FollowSeconds    lenient.Text                `json:"followSeconds"`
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
	maxQueryBytes = 1 << 20

	defaultLookbackSeconds = 86_400
)

// query is a checked query with its defaults filled in. What its view does not use is blank.
type query struct {
	question *Question
	view     View
	measure  Measure
	table    string
	groupBy  []event.Field
	// conditions are on events, and onResult on the question's own fields.
	conditions, onResult []filter.Condition
	// adHoc join the conditions if the table has their fields. ignored says which no table could apply, and unapplied
	// which this one cannot.
	adHoc              []filter.Condition
	ignored, unapplied []Notice
	stage              stage
	sortBy             event.Field
	lookback, follow   int64
	field              event.Field
	limit              int
	ascending          bool
	minSamples         int64
	ackWindow          int64
	span               slice.Span
	buckets            slice.Buckets
}

func parseQuery(request Request) (query, error) {
	if len(request.JSON) > maxQueryBytes {
		return query{}, fmt.Errorf("the query is larger than %d MB: give its filters fewer values, or use a prefix or a regex in their place", maxQueryBytes>>20)
	}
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
	for _, parse := range []func(savedQuery, Request) error{q.parseQuestion, q.parseFilters, q.parseGroups, q.parseOptions, q.parseBuckets} {
		if err := parse(saved, request); err != nil {
			return query{}, err
		}
	}
	if q.question.variant != nil {
		q.question = q.question.variant(q)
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

func (q *query) parseOptions(saved savedQuery, request Request) error {
	defaultLimit := cmp.Or(map[View]int{Series: defaultSeries, Timeline: defaultSeries, Totals: request.RowLimit}[q.view], defaultRows)
	limit, limitErr := saved.Limit.Positive("limit", defaultLimit, maxWhole)
	minSamples, samplesErr := saved.MinSamples.Int("minSamples", 0, maxWhole)
	ackWindow, windowErr := saved.AckWindowSeconds.Positive("ackWindowSeconds", defaultAckWindowSeconds, int(slice.Day/slice.Second))
	lookback, lookbackErr := saved.LookbackSeconds.Int(lookbackOption.Name, defaultLookbackSeconds, maxWhole)
	follow, followErr := saved.FollowSeconds.Positive(followOption.Name, defaultFollowSeconds, maxWhole)
	var stageErr, sortErr error
	if q.question.has(stageOption) {
		q.stage, stageErr = lenient.ChooseName(stageOption.Name, saved.Stage, stages...)
	}
	if q.question.has(sortByOption) {
		q.sortBy, sortErr = lenient.ChooseName(sortByOption.Name, saved.SortBy, clientSortKeys...)
	}
	orders := []string{descending, ascending}
	if q.question.oldestFirst || q.sortBy != "" && q.sortBy.Definition().Type == event.Text {
		slices.Reverse(orders)
	}
	order, orderErr := lenient.ChooseName("order", saved.Order, orders...)

	q.limit, q.ascending = min(limit, request.RowLimit), order == ascending
	q.ackWindow, q.lookback, q.follow = int64(ackWindow)*slice.Second, int64(lookback)*slice.Second, int64(follow)*slice.Second
	if q.measure.IsRatio() && q.question.has(minSamplesOption) {
		q.minSamples = int64(minSamples)
	}
	return errors.Join(limitErr, samplesErr, windowErr, lookbackErr, followErr, stageErr, sortErr, orderErr)
}
