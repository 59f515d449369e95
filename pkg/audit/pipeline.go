package audit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var (
	ageMeasure = Measure{
		Name: "age", Title: "Age of the newest row", Unit: event.Seconds,
		Meaning: "The seconds from the newest row before the end of the time range to that end, or to now if that is earlier.",
	}
	bytesMeasure = Measure{Name: "bytes", Title: "Size on disk", Unit: event.Bytes, Meaning: "The size of the whole table."}
	ttlMeasure   = Measure{Name: "ttl", Title: "Retention", Unit: event.Seconds, Meaning: "How long the table keeps a row. Empty if it keeps them for ever."}
)

var pipeline = Question{
	Name: "pipeline", Title: "Audit health", Events: event.All,
	Meaning:   "Whether the audit itself can be trusted: which events the table records, when each was last written, and how many a day.",
	Views:     []View{Rows, Totals},
	Measures:  []Measure{ageMeasure, bytesMeasure, ttlMeasure},
	Options:   []Option{lookbackOption},
	filtersBy: anyOf(event.Node), groupsBy: anyOf(), anyTable: true,
	answer: (*run).checkPipeline,
}

func (r *run) checkPipeline(ctx context.Context) (err error) {
	r.matched = true
	if r.reader.Overwrites {
		r.notify(warn(Overwrites, "Table %q is not in append mode, so rows with the same key and millisecond overwrite each other and counts come out low. "+
			"Create it again WITH ('append_mode'='true') before the broker writes to it.", r.reader.Name))
	}
	if err := r.checkTimeUnit(ctx); err != nil {
		return err
	}
	var value *float64
	switch r.measure.Name {
	case ageMeasure.Name:
		value, err = r.ageOfNewestRow(ctx)
	case bytesMeasure.Name:
		value, err = r.tableBytes(ctx)
	case ttlMeasure.Name:
		if r.reader.TTL > 0 {
			value = new(r.reader.TTL.Seconds())
		}
	default:
		return r.listEventTypes(ctx)
	}
	if !r.result.Unrecorded {
		r.result.Groups = []Group{{Total: value}}
	}
	return err
}

// lately is where the newest row of a working pipeline is, so that the rest of the table need not be read.
const lately = 10 * slice.Minute

func (r *run) ageOfNewestRow(ctx context.Context) (*float64, error) {
	for _, span := range []slice.Span{{From: r.end() - lately, To: r.span.To}, {To: r.end() - lately}} {
		newest, err := newestTime(ctx, r.send, r.reader.Table, span, r.reader.Where(r.conditions...))
		if err != nil {
			return nil, err
		}
		if newest != nil {
			return new(seconds(max(r.end()-*newest, 0))), nil
		}
	}
	r.notify(warn(NoRows, "Table %q has no row before the end of the time range. Check the broker's rule, action and connector.", r.reader.Name))
	return nil, nil
}

func (r *run) tableBytes(ctx context.Context) (*float64, error) {
	if r.reader.IsScoped() {
		return nil, errors.New("the table's size takes in rows outside this data source's scope: ask a data source without one")
	}
	size, statement, err := r.auditor.db.TableBytes(ctx, r.reader.Name)
	r.trail.record(statement)
	if size == nil {
		r.result.Unrecorded = true
		r.result.Notices = []Notice{warn(NotRecorded, "Not recorded: this login cannot see the size of table %q. Let it read information_schema.", r.reader.Name)}
		return nil, err
	}
	return new(float64(*size)), nil
}

// A clock read in a unit 1000 times too small gives a day in 1970, and in one too large a year past 50,000.
const (
	earliestSane = 365 * slice.Day
	latestSane   = 200 * 365 * slice.Day
)

func (r *run) checkTimeUnit(ctx context.Context) error {
	for _, check := range []struct {
		comparison sqlgen.Expr
		bound      int64
		when       string
	}{{" < ", earliestSane, "in 1970"}, {" >= ", latestSane, "centuries from now"}} {
		found, err := newestTime(ctx, r.send, r.reader.Table, slice.AllTime, r.reader.Time()+check.comparison+sqlgen.Timestamp(instant(check.bound)))
		if err != nil {
			return err
		}
		if found != nil {
			r.notify(warn(WrongTimeUnit, "Table %q has rows dated %s, so its time column is written in the wrong unit and no time range finds them. "+
				"Set the precision of the broker's action to ms (milliseconds), the unit of ${timestamp}.", r.reader.Name, check.when))
		}
	}
	return nil
}

func (r *run) listEventTypes(ctx context.Context) error {
	latest := statistic{kind: latestTime}
	tallies := func(span slice.Span, kinds event.Kinds) (map[string]tally, error) {
		inner, byName := r.totals(), map[string]tally{}
		inner.span, inner.reader.Events = span, kinds
		groups, err := inner.merge(ctx, rollup{population: rowsWhere()(inner), groupBy: []event.Field{event.Event}, statistic: latest}, true)
		if err != nil {
			return nil, err
		}
		for _, group := range groups.groups {
			byName[group.labels[0]] = group.total
		}
		return byName, nil
	}
	inRange, err := tallies(r.span, event.All)
	if err != nil {
		return err
	}
	var absent event.Kinds
	for kind := range r.reader.Holds().Each() {
		if inRange[kind.String()].counted == 0 {
			absent |= kind
		}
	}
	var before map[string]tally
	if absent != 0 && r.lookback > 0 {
		if before, err = tallies(slice.Span{From: r.span.From - r.lookback, To: r.span.From}, absent); err != nil {
			return err
		}
	}

	kept := r.past()
	if ttl := r.reader.TTL.Milliseconds(); ttl > 0 {
		kept.From = max(kept.From, r.now-ttl)
		r.notify(inform(Retention, "Table %q keeps its rows for %s.", r.reader.Name, inWords(ttl)))
	}
	table := &Table{Columns: []event.Field{event.Event, event.Recorded, event.LastSeen, event.RowsPerDay, event.Meaning}}
	unknown, _ := partition(slices.Sorted(maps.Keys(inRange)), func(name string) bool { return event.KindOf(name) == event.Unknown })
	for _, name := range append(event.All.Names(), unknown...) {
		kind, last := event.KindOf(name), latest.add(inRange[name], before[name])
		recorded := last.counted > 0 || r.reader.Holds().Has(kind)
		if last.counted == 0 && recorded && r.reader.Layout.Optional.Has(kind) {
			if recorded, err = r.seemsToHaveRow(ctx, r.reader.Table, kind); err != nil {
				return err
			}
		}
		var meaning any
		switch {
		case !recorded:
			meaning = "Not recorded: " + missingEvents(r.reader.Table, kind)
		case last.counted == 0 && event.Incidental.Has(kind):
			meaning = "None lately, and not every rule selects this event."
		case last.counted == 0:
			meaning = "None in the time range, or in the " + inWords(r.lookback) + " before it."
		}
		perDay := float64(inRange[name].counted) * float64(slice.Day) / float64(kept.Length())
		table.Rows = append(table.Rows, []any{name, recorded, cellIf(last.counted > 0, instant(last.statistic)), cellIf(recorded && !kept.Empty(), perDay), meaning})
	}
	r.result.Table = table
	return nil
}
