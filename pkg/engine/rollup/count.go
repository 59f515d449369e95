package rollup

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// TooLargeLife is how long a plan that gave too many rows is passed over. The answer is the same either way.
const TooLargeLife = 30 * timegrid.Minute

// FewGroups is how many groups are worth holding in the plugin, where the database could pick the worst instead.
func FewGroups(policy timegrid.Policy) int { return policy.MostRows / 5 }

// Count gives a spec's groups over a span, by the first of its plans that fits.
func Count(ctx context.Context, session *fetch.Session, spec Spec, span timegrid.Span) (groups *Groups, err error) {
	slicer, err := session.Slicer(ctx, spec.Reader.Table)
	if err != nil {
		return NewGroups(spec, span), err
	}
	if spec.ReadsProperties() {
		return countJoined(ctx, session, planner{spec, span, slicer, spec.buckets(span)})
	}
	for _, plan := range untried(session, spec, span, slicer) {
		if groups = NewGroups(spec, span); plan.Ranking != "" && spec.MostGroups > 0 {
			return groups, TooManyGroups(spec.MostGroups)
		} else if plan.NextOnTooManyRows && spec.Ranking != nil {
			groups.most = cmp.Or(spec.MostGroups, FewGroups(session.Slicing))
		}
		err = plan.run(ctx, session, spec, groups)
		if plan.NextOnTooManyRows && errors.Is(err, fetch.ErrTooManyRows) {
			session.Notes.Add(plan.tooLarge(spec, span), session.Now)
		} else if !plan.NextOnOutOfMemory || !fetch.IsOutOfMemory(err) {
			break
		}
	}
	return groups, err
}

// untried leaves out the plans that have lately given too many rows.
func untried(session *fetch.Session, spec Spec, span timegrid.Span, slicer fetch.Slicer) []Plan {
	return slices.DeleteFunc(Plans(spec, span, slicer), func(plan Plan) bool {
		return plan.NextOnTooManyRows && session.NotedWithin(plan.tooLarge(spec, span), TooLargeLife)
	})
}

func (p Plan) tooLarge(spec Spec, span timegrid.Span) fetch.Key {
	return fetch.KeyOf("too large", p.Name, p.Reads[0].CacheKey(), spec.GroupBy, spec.Step, spec.MostGroups, timegrid.StepAtLeast(span.Length()))
}

func (p Plan) run(ctx context.Context, session *fetch.Session, spec Spec, groups *Groups) error {
	if p.Ranking != "" {
		return readWorstGroups(ctx, session, spec, groups)
	}
	for _, read := range p.Reads {
		err := session.ReadSlices(ctx, read.Sliced, read.Grids, func(start int64, row db.Row) error { return read.reduce(groups, start, row) })
		if err != nil {
			return err
		}
	}
	groups.Finish()
	return nil
}
