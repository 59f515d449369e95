package presence

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// sharedSlices is more than a panel's series has, so that a dashboard's totals and series send the same statement.
const sharedSlices = 2000

// groupColumns selects the query's groups as c1, c2 and so on, each with a comma after it.
func (s statements) groupColumns() (items sqlgen.Expr) {
	for i, name := range sqlgen.Columns(len(s.GroupBy)) {
		value := s.clientFields()[s.GroupBy[i]]
		if label := slices.Index(s.labelFields(), s.GroupBy[i]); label >= 0 {
			value = s.labels()[label]
		} else if s.GroupBy[i].IsProperty() {
			value = s.properties.reader.Value(s.GroupBy[i])
		}
		items += sqlgen.As(value, name) + ", "
	}
	return items
}

func (s statements) tallySessions(ctx context.Context) (unknown gaps, err error) {
	if len(s.GroupBy) == 0 {
		groups := s.NewGroups()
		unknown, err = s.readLevels(ctx, groups, sqlgen.True, s.Span.Length()/sharedSlices, func(db.Row) *rollup.Group { return groups.Of() }, true)
		if err != nil {
			return 0, err
		}
		return unknown, s.Present(groups)
	}
	groups, isShown, err := s.Worst(ctx, s.tallies())
	if err != nil {
		return 0, err
	}
	groups.FillBuckets = func(_ []*rollup.Group, rest *rollup.Group) error {
		_, err := s.readLevels(ctx, groups, isShown, s.Step, func(labels db.Row) *rollup.Group {
			if labels == nil {
				return rest
			}
			return groups.Of(answer.Labels(labels)...)
		}, false)
		return err
	}
	return gaps(groups.All().NoticeCount), s.Present(groups)
}

// tallies selects each session's part in its group's total.
func (s statements) tallies() sqlgen.Expr {
	during, afterwards := s.stretchLengths()
	if end := sqlgen.Int(s.Past().To); s.Measure.Snapshot && s.View == answer.Totals && !s.Past().Empty() {
		during = sqlgen.OneIf("opened_ms < " + end + " AND ended_ms >= " + end)
	}
	part := func(column, length sqlgen.Expr, of func(rollup.Tally) int64) sqlgen.Expr {
		var counted []sqlgen.Expr
		for one := range phases {
			if of(s.tallyOf(one, 1, 1)) > 0 {
				counted = append(counted, sqlgen.Int(one))
			}
		}
		if counted == nil {
			return "0"
		}
		// With ELSE 0, DataFusion's two planners disagree on whether this can be NULL, and it refuses the statement.
		return sqlgen.ValueIf(sqlgen.And(sqlgen.In(column, counted), s.keepsSession()), length)
	}
	return sqlgen.Format("SELECT %s%s AS counted, %s AS others, %s AS flagged\nFROM %s", s.groupColumns(),
		part("during", during, func(t rollup.Tally) int64 { return t.Numerator }), part("afterwards", afterwards, func(t rollup.Tally) int64 { return t.Remainder }),
		s.sessionGaps(), s.properties.joinedTo(s.sessions(sessionsOnly)))
}

// changes selects how many sessions went from one phase to another in each slice of time, and the sum of those times,
// counted from the range's start. Each session has three such changes. The groups that are not shown come as one.
func (s statements) changes(isShown sqlgen.Expr, width int64) sqlgen.Expr {
	names, start := sqlgen.Columns(len(s.GroupBy)), sqlgen.Int(s.Span.From)
	isKept := sqlgen.And(s.keepsSession(), "next_ms > opened_ms", "next_ms > "+start)
	kept := sqlgen.Format("SELECT %sopened_ms, ended_ms, next_ms, during, afterwards, %s AS kept, %s AS gaps\nFROM %s",
		s.groupColumns(), sqlgen.OneIf(isKept), s.sessionGaps(), s.properties.joinedTo(s.sessions(sessionsOnly)))
	items := []sqlgen.Expr{sqlgen.As(sqlgen.OneIf(isShown), "shown")}
	for _, name := range names {
		items = append(items, sqlgen.As(sqlgen.ValueIf(isShown, name), name))
	}
	changes := sqlgen.Format(`SELECT %s, %s AS at_ms, kept * CASE edge WHEN 0 THEN 0 WHEN 1 THEN during ELSE afterwards END AS was,
kept * CASE edge WHEN 0 THEN during WHEN 1 THEN afterwards ELSE 0 END AS became, CASE edge WHEN 0 THEN gaps ELSE 0 END AS gaps
FROM (SELECT 0 AS edge UNION ALL SELECT 1 AS edge UNION ALL SELECT 2 AS edge) edges CROSS JOIN %s
WHERE kept + gaps > 0`, sqlgen.List(items...), s.clipped("CASE edge WHEN 0 THEN opened_ms WHEN 1 THEN ended_ms ELSE next_ms END"), sqlgen.Subquery(kept, "wanted"))
	sums := sqlgen.Format("%s AS sessions, %s AS since, %s AS all_gaps", sqlgen.CountIf("at_ms < "+sqlgen.Int(s.Past().To)),
		sqlgen.AsInteger(sqlgen.Format("sum(%s)", sqlgen.ValueIf("at_ms < "+sqlgen.Int(s.Past().To), "at_ms - "+start))), sqlgen.AsInteger("sum(gaps)"))
	return mapper.SlicesOf(timegrid.Aligned(s.Span, width)).Aggregate(append([]sqlgen.Expr{"was", "became", "shown"}, names...), sums, sqlgen.Subquery(changes, "changes"))
}

// change is the sessions that entered a phase in one span, less those that left it, and their time until the span's end.
type change struct{ sessions, millis int64 }

// readLevels fills the buckets, and if asked the total, of the groups that groupOf gives. It gets nil for those not shown.
func (s statements) readLevels(ctx context.Context, groups *rollup.Groups, isShown sqlgen.Expr, width int64, groupOf func(labels db.Row) *rollup.Group, intoTotal bool) (unknown gaps, err error) {
	spans, changes := s.spans(groups.Buckets), map[*rollup.Group][][phases]change{}
	err = s.readAll(ctx, s.changes(isShown, s.Session.Slicing.Width(width, groups.Buckets)), func(row db.Row) {
		labels, sums := row[4:4+len(s.GroupBy)], row[4+len(s.GroupBy):]
		if unknown += gaps(sums.Int(2)); row.Int(3) == 0 {
			labels = nil
		}
		group, bucket, count := groupOf(labels), firstSpanAfter(spans, row.Int(0)), sums.Int(0)
		if group == nil || count == 0 {
			return
		}
		if changes[group] == nil {
			changes[group] = make([][phases]change, len(spans))
		}
		left, entered, millis := &changes[group][bucket][row.Int(1)], &changes[group][bucket][row.Int(2)], count*(spans[bucket].To-s.Span.From)-sums.Int(1)
		left.sessions, left.millis = left.sessions-count, left.millis-millis
		entered.sessions, entered.millis = entered.sessions+count, entered.millis+millis
	})
	for group, all := range changes {
		var levels [phases]int64
		for bucket, span := range spans {
			for one, moved := range all[bucket] {
				millis := levels[one]*span.Length() + moved.millis
				levels[one] += moved.sessions
				groups.AddToBucket(group, bucket, s.tallyOf(phase(one), millis, levels[one]))
				if intoTotal {
					group.Total = groups.Add(group.Total, s.totalOf(phase(one), millis, levels[one]))
				}
			}
		}
	}
	return unknown, err
}
