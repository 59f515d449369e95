package gaps

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// dues selects each gap's labels, the number of its reports that fell due in the range as counted, and as over_ms the
// time at which the next would have.
func (r gapFinder) dues() sqlgen.Expr {
	period, half := sqlgen.Int(r.Every), sqlgen.Int(r.Every/2)
	before := sqlgen.Format("GREATEST((%s - 1 - began_ms - %s) / %s, 0)", sqlgen.Int(r.Span.From), half, period)
	return sqlgen.Format("SELECT gaps.*, missed - %s AS counted, 0 AS others, 0 AS flagged, began_ms + %s + (missed + 1) * %s AS over_ms\nFROM %s",
		before, half, period, sqlgen.Subquery(r.gaps(), "gaps"))
}

func (r gapFinder) tally(ctx context.Context) error {
	groups, isShown, err := r.Worst(ctx, r.dues())
	if err != nil {
		return err
	}
	groups.FillBuckets = func(_ []*rollup.Group, rest *rollup.Group) error {
		if len(r.GroupBy) == 0 {
			isShown = sqlgen.True
		}
		return r.fill(ctx, groups, isShown, rest)
	}
	return r.Present(groups)
}

// A gap can span every bucket, so it is not cut up. It is two marks instead: from the first on a report falls due in each
// period, and from the second on one less does. Marks that lie alike in their periods can be added up.

// marks is the sum of some marks' signs, and that of their signs times the numbers of their periods since the epoch.
type marks struct{ signs, periods int64 }

// markRows is the statement that sums the marks by slice, by whether their group is shown, by their phase in whole
// grains, and by label.
type markRows struct {
	statement                           sqlgen.Expr
	start, shown, phase, signs, periods int
	labels                              db.Cells
}

func (r gapFinder) marksIn(width, grain int64, isShown sqlgen.Expr) (m markRows) {
	names, period := sqlgen.Columns(len(r.GroupBy)), sqlgen.Int(r.Every)
	at := "(over_ms - starts * counted * " + period + ")"
	items := []sqlgen.Expr{sqlgen.As(at, "at_ms"), "2 * starts - 1 AS sign", sqlgen.As(sqlgen.OneIf(isShown), "shown"), sqlgen.As(at+" % "+period+" / "+sqlgen.Int(grain), "phase")}
	for _, name := range names {
		items = append(items, sqlgen.As(sqlgen.ValueIf(isShown, name), name))
	}
	rows := sqlgen.Format("SELECT %s\nFROM (SELECT 0 AS starts UNION ALL SELECT 1 AS starts) ends CROSS JOIN %s\nWHERE counted > 0", sqlgen.List(items...), sqlgen.Subquery(r.dues(), "dues"))
	var out db.Output
	// A last mark lies up to a period past the range.
	m.start = out.Add(mapper.SlicesOf(timegrid.Aligned(r.Span.Widened(0, r.Every), width)).Column())
	m.shown, m.phase, m.labels = out.Add("shown"), out.Add("phase"), out.AddAll(names...)
	m.signs, m.periods = out.As(sqlgen.AsInteger("sum(sign)"), "signs"), out.As(sqlgen.AsInteger("sum(sign * (at_ms / "+period+"))"), "periods")
	m.statement = sqlgen.Format("SELECT %s\nFROM %s\nGROUP BY %s", out.List(), sqlgen.Subquery(rows, "marks"), sqlgen.List(append([]sqlgen.Expr{"slice_ms", "shown", "phase"}, names...)...))
	return m
}

// curves has each group's marks by bucket and phase.
type curves map[*rollup.Group]map[int]map[int64]marks

func (c curves) add(group *rollup.Group, bucket int, phase int64, more marks) {
	if group == nil {
		return
	}
	if c[group] == nil {
		c[group] = map[int]map[int64]marks{}
	}
	c[group][bucket] = add(c[group][bucket], phase, more)
}

// grainOf gives the width of slices that cross no bucket's edge, and the length within which phases need not be told apart.
func (r gapFinder) grainOf(buckets timegrid.Buckets) (width, grain int64) {
	width = r.Session.Slicing.Width(r.Step, buckets)
	return width, timegrid.GCD(width, r.Every)
}

func (r gapFinder) fill(ctx context.Context, groups *rollup.Groups, isShown sqlgen.Expr, rest *rollup.Group) error {
	width, grain := r.grainOf(groups.Buckets)
	m, found := r.marksIn(width, grain, isShown), curves{}
	err := r.Session.SendWhole(ctx, m.statement, func(row db.Row) {
		group := rest
		if row.Int(m.shown) == 1 {
			group = groups.Of(answer.Labels(m.labels.Of(row))...)
		}
		found.add(group, groups.Buckets.Index(row.Int(m.start)), row.Int(m.phase)*grain, marks{row.Int(m.signs), row.Int(m.periods)})
	})
	if err != nil {
		return err
	}
	return r.fillFrom(ctx, found, groups)
}

func (r gapFinder) fillFrom(ctx context.Context, found curves, groups *rollup.Groups) error {
	for group, byBucket := range found {
		var passed map[int64]marks
		var counted int64
		for bucket := 0; bucket < groups.Buckets.Len() && ctx.Err() == nil; bucket++ {
			for phase, sum := range byBucket[bucket] {
				passed = add(passed, phase, sum)
			}
			due := r.dueBefore(groups.Buckets.Start(bucket+1), passed)
			groups.AddToBucket(group, bucket, rollup.Tally{Numerator: due - counted})
			counted = due
		}
	}
	return ctx.Err()
}

func add(to map[int64]marks, phase int64, more marks) map[int64]marks {
	if to == nil {
		to = map[int64]marks{}
	}
	to[phase] = marks{to[phase].signs + more.signs, to[phase].periods + more.periods}
	return to
}

// dueBefore counts the reports that fell due before an edge, from all the marks before it.
func (r gapFinder) dueBefore(edge int64, byPhase map[int64]marks) (due int64) {
	for phase, sum := range byPhase {
		if due += sum.signs*(edge/r.Every) - sum.periods; phase < edge%r.Every {
			due += sum.signs
		}
	}
	return due
}
