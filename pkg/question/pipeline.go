package question

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var (
	ageMeasure = rollup.Measure{
		Name: "age", Title: "Age of the newest row", Unit: event.Seconds,
		Meaning: "The seconds from the newest row before the end of the time range to that end, or to now if that is earlier.",
	}
	bytesMeasure = rollup.Measure{Name: "bytes", Title: "Size on disk", Unit: event.Bytes, Meaning: "The size of the whole table."}
	ttlMeasure   = rollup.Measure{Name: "ttl", Title: "Retention", Unit: event.Seconds, Meaning: "How long the table keeps a row. Empty if it keeps them for ever."}
)

var pipelineColumns = []event.Field{event.Event, event.Recorded, event.LastSeen, event.RowsPerDay, event.Repeats, event.Meaning}

// Pipeline is the health of the audit.
var Pipeline = &query.Question{
	Name: "pipeline", Title: "Audit health", Events: event.All,
	Meaning: "Whether the audit itself can be trusted: which events the table records, when each was last written, and how many a day.",
	Offer: query.Offer{
		Views:       []answer.View{answer.Rows, answer.Totals},
		Measures:    []rollup.Measure{ageMeasure, bytesMeasure, ttlMeasure, repeatsMeasure},
		Options:     []query.Option{query.Lookback.In(answer.Rows)},
		Columns:     pipelineColumns,
		OldestFirst: true,
		NoBaseline:  true,
	},
	Vocabulary:   query.Vocabulary{Filterable: event.OneOf(event.Node, event.Client), Groupable: event.OneOf()},
	Requirements: query.Requirements{AnyTable: true},
	Method:       query.Method{Answer: checkPipeline},
}

func checkPipeline(ctx context.Context, r *query.Run) (err error) {
	r.Result.Matched = true
	if err := checkTimeUnit(ctx, r); err != nil {
		return err
	}
	if _, err := coverage.UnknownEvents(ctx, r); err != nil {
		return err
	}
	var value *float64
	switch r.Measure.Name {
	case ageMeasure.Name:
		value, err = ageOfNewestRow(ctx, r)
	case bytesMeasure.Name:
		value, err = tableBytes(ctx, r)
	case repeatsMeasure.Name:
		value, err = totalRepeats(ctx, r)
	case ttlMeasure.Name:
		if r.Reader.TTL > 0 {
			value = new(r.Reader.TTL.Seconds())
		}
	default:
		return listEventTypes(ctx, r)
	}
	if !r.Result.Unrecorded {
		r.Result.Groups = []answer.Group{{Total: value}}
	}
	return err
}

func ageOfNewestRow(ctx context.Context, r *query.Run) (*float64, error) {
	recent := r.Past().To - coverage.RecentWindow
	newest, err := fetch.NewestTimeOfFirst(ctx, r.Session.Send, r.Reader.Table, []timegrid.Span{{From: recent, To: r.Span.To}, {To: recent}}, r.Where())
	if err != nil {
		return nil, err
	}
	if newest != nil {
		return new(answer.Seconds(max(r.Past().To-*newest, 0))), nil
	}
	if onClient, _ := r.ConditionsOn(event.Client); len(onClient) == 0 {
		r.Notify(coverage.NoRows(r.Reader.Table, "before the end of the time range").MisleadsIf(false))
		return nil, nil
	}
	err = coverage.CheckSubjects(ctx, r)
	r.Notify(answer.Warn(answer.UnknownValue, "Table %q has no row of this client before the end of the time range.", r.Reader.Name).MisleadsIf(false).If(r.Result.Unseen == answer.Unseen{}))
	return nil, err
}

func tableBytes(ctx context.Context, r *query.Run) (*float64, error) {
	if r.Reader.IsScoped() {
		return nil, errors.New("the table's size takes in rows outside this data source's scope: ask a data source without one")
	}
	if len(r.Conditions) > 0 {
		return nil, errors.New("the size is that of the whole table: remove the filters")
	}
	size, statement, err := r.Session.DB.TableBytes(ctx, r.Reader.Name)
	r.Session.Record(statement)
	if size == nil {
		r.Result.Unrecorded = true
		r.Result.Notices = []answer.Notice{answer.Warn(answer.NotRecorded, "Not recorded: this login cannot see the size of table %q. Let it read information_schema.", r.Reader.Name)}
		return nil, err
	}
	return new(float64(*size)), nil
}

// A clock read in a unit 1000 times too small gives a day in 1970, and in one too large a year past 50,000.
const (
	earliestSane = 365 * timegrid.Day
	latestSane   = 200 * 365 * timegrid.Day
)

func checkTimeUnit(ctx context.Context, r *query.Run) error {
	for _, check := range []struct {
		comparison sqlgen.Expr
		bound      int64
		when       string
	}{{" < ", earliestSane, "in 1970"}, {" >= ", latestSane, "centuries from now"}} {
		found, err := fetch.NewestTime(ctx, r.Session.Send, r.Reader.Table, timegrid.AllTime, r.Reader.Time()+check.comparison+r.Reader.Bound(check.bound))
		if err != nil {
			return err
		}
		if found != nil {
			r.Notify(answer.Warn(answer.WrongTimeUnit, "Table %q has rows dated %s, so its time column is written in the wrong unit and no time range finds them. "+
				"Set the precision of the broker's action to ms (milliseconds), the unit of ${timestamp}.", r.Reader.Name, check.when))
		}
	}
	return nil
}

// byEvent gives the count and the newest time of each event in a span, by its name.
func byEvent(ctx context.Context, r *query.Run, span timegrid.Span, kinds event.Kinds) (map[string]rollup.Tally, error) {
	reader, byName := r.Reader.Of(kinds), map[string]rollup.Tally{}
	spec := rollup.Spec{Population: rollup.Selection(reader, reader.Where(r.Conditions...), sqlgen.True), GroupBy: []event.Field{event.Event}, Statistic: rollup.LatestTime}
	groups, err := rollup.Count(ctx, r.Session, spec, span)
	for group := range groups.Each() {
		byName[group.Labels[0]] = group.Total
	}
	return byName, err
}

func listEventTypes(ctx context.Context, r *query.Run) error {
	inRange, err := byEvent(ctx, r, r.Span, event.All)
	if err != nil {
		return err
	}
	var absent event.Kinds
	for kind := range r.Reader.Holds().Each() {
		if inRange[kind.String()].Numerator == 0 {
			absent |= kind
		}
	}
	var before map[string]rollup.Tally
	if absent != 0 && r.Lookback > 0 {
		if before, err = byEvent(ctx, r, timegrid.Span{From: r.Span.From - r.Lookback, To: r.Span.From}, absent); err != nil {
			return err
		}
	}

	kept := r.Past()
	if ttl := r.Reader.TTL.Milliseconds(); ttl > 0 {
		kept.From = max(kept.From, r.Session.Now-ttl)
		r.Notify(answer.Inform(answer.Retention, "Table %q keeps its rows for %s.", r.Reader.Name, answer.InWords(ttl)))
	}
	isRecorded, err := coverage.ProbeOf(r).Recorded(ctx, absent, absent&^r.Reader.Optional())
	if err != nil {
		return err
	}
	repeats, err := countRepeats(ctx, r)
	if err != nil {
		return err
	}
	table := &answer.Table{Columns: pipelineColumns}
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(inRange)), func(name string) bool { return event.KindOf(name) != event.Unknown })
	for _, name := range append(event.All.Names(), unknown...) {
		kind, last := event.KindOf(name), rollup.LatestTime.Add(inRange[name], before[name])
		recorded := last.Numerator > 0 || isRecorded.Has(kind)
		var meaning any
		switch {
		case name == answer.NoValue:
			meaning = "These rows name no event. " + coverage.HowToNameEvents(r.Reader.Table)
		case !recorded:
			meaning = "Not recorded: " + coverage.MissingEvents(r.Reader.Table, kind)
		case last.Numerator == 0 && event.Incidental.Has(kind):
			meaning = "None lately, and not every rule selects this event."
		case last.Numerator == 0:
			meaning = "None in the time range, or in the " + answer.InWords(r.Lookback) + " before it."
		}
		perDay := float64(inRange[name].Numerator) * float64(timegrid.Day) / float64(kept.Length())
		table.Rows = append(table.Rows, []any{
			name, recorded, answer.CellIf(last.Numerator > 0, answer.Instant(last.Statistic)), answer.CellIf(recorded && !kept.Empty(), perDay),
			answer.CellIf(recorded && repeatable(r).Has(kind), repeats[name]), meaning,
		})
	}
	r.Result.Table = table
	return nil
}
