package rollup

import (
	"cmp"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Plan is one way to count a spec. Every plan of a spec gives the same numbers.
type Plan struct {
	Name string
	// A plan has Reads, or else one statement that ranks the groups.
	Reads   []Read
	Ranking sqlgen.Expr
	// The next plan is tried only after one of these failures.
	NextOnTooManyRows, NextOnOutOfMemory bool
}

// Read is a statement, the slices of time that it is sent for, and how its rows are reduced to groups.
type Read struct {
	fetch.Sliced
	Grids  []timegrid.Grid
	reduce func(groups *Groups, start int64, row db.Row) error
}

const (
	// slicesPerTotal keeps the partial results few where no series dictates their width.
	slicesPerTotal = 24
	// sharedSlices is as many as a panel's series usually has, so that totals and series agree on a width.
	sharedSlices = 400
	// shortRange is as much as the database can take grouped percentiles of at once.
	shortRange = 2 * timegrid.Hour
)

// Plans lists the ways to count a spec over a span, in the order in which to try them.
func Plans(spec Spec, span timegrid.Span, slicer fetch.Slicer) []Plan {
	p := planner{spec, span, slicer, spec.buckets(span)}
	var plans []Plan
	if finer := p.finer(); finer != nil {
		plans = append(plans, Plan{Name: "shared", Reads: finer, NextOnTooManyRows: true})
	}
	addsUp := spec.Statistic.addsUp()
	if spec.Ranking != nil {
		plans = append(plans,
			Plan{Name: "own", Reads: p.own(false), NextOnTooManyRows: true, NextOnOutOfMemory: !addsUp},
			Plan{Name: "ranked", Ranking: spec.worstGroups(span).statement, NextOnOutOfMemory: true})
	}
	if spec.Ranking == nil || addsUp {
		plans = append(plans, Plan{Name: "own in halves", Reads: p.own(true), NextOnOutOfMemory: !addsUp})
	}
	if !addsUp {
		// Unlike the statistic, counts of each value can be read in pieces that fit the database's memory.
		grid := timegrid.Whole(span)
		if spec.Step > 0 {
			grid = p.grid(spec.Step, spec.Margin)
		}
		plans = append(plans, Plan{Name: "histogram", Reads: []Read{p.histogram(grid, true)}})
	}
	return plans
}

func (s Spec) buckets(span timegrid.Span) timegrid.Buckets {
	switch {
	case s.Step == 0:
		return timegrid.Buckets{}
	case s.Buckets != nil:
		return *s.Buckets
	}
	return timegrid.NewBuckets(span, s.Step, s.Zone)
}

type planner struct {
	Spec
	span    timegrid.Span
	slicer  fetch.Slicer
	buckets timegrid.Buckets
}

// finer reads more than this spec needs, so that other queries share the statement and its cached slices. It is nil
// where that would not pay.
func (p planner) finer() []Read {
	if p.only != "" || !p.slicer.Caches(p.span, p.Margin) {
		return nil
	}
	stepsBelow := func(width int64) bool { return p.Step > 0 && p.Step < min(width, p.slicer.Widest) }
	width, grouped := max(p.span.Length()/sharedSlices, timegrid.Minute), len(p.GroupBy) > 0
	if p.Statistic.kind == samplePercentile {
		// With short steps or with groups there are nearly as many counts as samples.
		if stepsBelow(timegrid.Minute) || grouped && p.span.Length() <= shortRange {
			return nil
		}
		if grouped && p.Step == 0 {
			width = p.span.Length() / slicesPerTotal
		}
		return []Read{p.histogram(p.grid(width, p.Margin), false)}
	}
	if p.Statistic.kind != noStatistic || p.Shared == nil {
		return nil
	}
	shared := p.Shared(p.GroupBy)
	if shared == nil || stepsBelow(shared.Finest) {
		return nil
	}
	reads := []Read{{shared.Sliced, []timegrid.Grid{p.grid(width, shared.Margin)}, adding(shared.Decode, true, p.Step > 0)}}
	if p.Plus != nil {
		p.Population = *p.Plus
		reads = append(reads, p.own(true)...)
	}
	return reads
}

// own reads just what the spec asks for.
func (p planner) own(inHalves bool) []Read {
	addsUp := p.Statistic.addsUp()
	p.asSpelled, p.withUsualPercents = p.only == "" && addsUp, true
	sliced := p.sliced()
	sliced.InHalves = inHalves
	read := func(intoTotals, intoBuckets bool, grids ...timegrid.Grid) Read {
		return Read{sliced, grids, adding(p.decode, intoTotals, intoBuckets)}
	}
	whole := read(true, false, timegrid.Whole(p.span))
	switch {
	case p.Step == 0 && (!addsUp || !p.slicer.Caches(p.span, p.Margin)):
		return []Read{whole}
	case addsUp:
		return []Read{read(true, p.Step > 0, p.grid(cmp.Or(p.Step, p.span.Length()/slicesPerTotal), p.Margin))}
	case len(p.GroupBy) == 0:
		// One group needs no ranking, so only the counts of its total matter, and they do add up.
		return []Read{read(true, true, p.buckets.Grids()...)}
	}
	return []Read{whole, read(false, true, p.buckets.Grids()...)}
}

// grid cuts the span into slices that cross no bucket's edge and are about as wide as given.
func (p planner) grid(width int64, margin fetch.Margin) timegrid.Grid {
	grid := timegrid.Aligned(p.span, p.slicer.Width(width, p.buckets))
	if p.slicer.Caches(p.span, margin) {
		return grid.WithNarrowEnds(p.slicer.Closed(margin))
	}
	return grid
}

func adding(decode func(db.Row) (db.Row, Tally), intoTotals, intoBuckets bool) func(*Groups, int64, db.Row) error {
	return func(groups *Groups, start int64, row db.Row) error {
		labels, counts := decode(row)
		return groups.addRow(start, labels, counts, intoTotals, intoBuckets)
	}
}
