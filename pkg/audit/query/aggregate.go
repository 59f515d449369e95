package query

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Every total and series leaves its question through Aggregate or Present. So a step that stands over the
// question can collect its groups there, whichever question it is.

// Collection is a question's groups over one span.
type Collection struct {
	Span timegrid.Span
	// Buckets, unless it is nil, makes it a series. Its span may be a part of Span.
	Buckets *timegrid.Buckets
	// Past MostGroups, collecting fails with fetch.ErrTooManyRows if the database could rank them instead.
	MostGroups int
	// Only, unless it is nil, has the labels of the groups that are needed.
	Only [][]string
	// Dry stops before anything is counted.
	Dry bool

	// Spec is nil unless the question counts a population.
	Spec *rollup.Spec
	// Tallies is blank unless one statement gives its groups.
	Tallies  sqlgen.Expr
	Readings *rollup.Readings
	Notices  []answer.Notice
}

var errDry = errors.New("query: the collection is dry")

// Collect fills a collection as if the query had been asked of its span.
func (r Run) Collect(ctx context.Context, c *Collection) error {
	r.Span, r.Result, r.collection, r.buckets = c.Span, &answer.Result{}, c, c.Buckets
	if c.Buckets == nil {
		r.Step = 0
	} else {
		r.Span = c.Buckets.Span()
	}
	err := r.Answer(ctx)
	if c.Notices = r.Result.Notices; errors.Is(err, errDry) {
		return nil
	}
	return err
}

// Spec counts a population as the query asks.
func (r *Run) Spec(p rollup.Population) rollup.Spec {
	spec := rollup.Spec{Population: p, GroupBy: r.GroupBy, Statistic: cmp.Or(r.Measure.Statistic, p.Carries), Step: r.Step, Zone: r.Zone, Buckets: r.buckets}
	if ranking := r.Ranking(); len(r.GroupBy) > 0 && ranking.StandsAlone() && !spec.ReadsProperties() {
		spec.Ranking = &ranking
	}
	return spec
}

// Ranking says which groups the query shows.
func (r *Run) Ranking() rollup.Ranking {
	numeratorOnly := slices.DeleteFunc(slices.Clone(r.GroupBy), func(field event.Field) bool { return !r.NumeratorOnly(field) })
	ranking := rollup.Ranking{Measure: r.Measure, Limit: r.Limit, MinSamples: r.MinSamples, BestFirst: r.Ascending, NumeratorOnly: numeratorOnly, Now: r.Session.Now}
	if r.collection == nil {
		ranking.Having = r.Having // A step that collects the groups tests its own numbers.
	}
	return ranking
}

// Aggregate answers in the totals or series view.
func (r *Run) Aggregate(ctx context.Context, p rollup.Population) error {
	spec, divisor := r.Spec(p), r.activeClients()
	if c := r.collection; c != nil {
		switch {
		// A group that is divided by others needs those too.
		case c.Only != nil && r.Ranking().StandsAlone():
			spec = spec.Among(c.Only)
		case c.Buckets != nil:
			spec.Ranking = nil // All of a series' groups are needed, and not just the worst.
		case spec.Ranking != nil:
			spec.MostGroups, c.Tallies = c.MostGroups, spec.Tallies(r.Span)
		}
		if c.Spec = &spec; c.Dry {
			return errDry
		}
	}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	if err != nil {
		return err
	}
	r.Notify(p.Notices(groups.All())...)
	r.NotifyOfUnknown(groups, rollup.Numerator)
	var active *rollup.Groups
	if divisor != nil {
		if active, err = rollup.Count(ctx, r.Session, *divisor, r.Span); err != nil {
			return err
		}
	}
	return r.present(groups, active)
}

// activeClients counts those that the measure divides by, if it does.
func (r *Run) activeClients() *rollup.Spec {
	if r.Measure.Per != rollup.PerActiveClient {
		return nil
	}
	_, conditions := filter.Split(r.Conditions, r.NumeratorOnly)
	all := r.Reader.Of(r.DenominatorEvents())
	spec := r.Spec(r.Joined(rollup.Selection(all, all.Where(conditions...), sqlgen.True)))
	spec.GroupBy, spec.Statistic = slices.DeleteFunc(slices.Clone(r.GroupBy), r.NumeratorOnly), rollup.DistinctClients
	return &spec
}

// NewGroups is for a question that tallies by itself, and then calls Present.
func (r *Run) NewGroups() *rollup.Groups {
	return rollup.NewGroups(r.Spec(rollup.Population{}), r.Span)
}

// WorstOf is for a question that tallies by itself. It gives the groups that are needed of some tallies, for Present.
func (r *Run) WorstOf(tallies *rollup.Tallies) *rollup.Groups {
	groups := r.NewGroups()
	switch c := r.collection; {
	case c == nil || len(r.GroupBy) == 0:
		r.Ranking().PickWorst(tallies, groups)
	case c.Only != nil:
		tallies.PickNamed(c.Only, groups)
	default:
		tallies.Lend(groups)
	}
	return groups
}

// Present answers with the worst groups.
func (r *Run) Present(groups *rollup.Groups) error { return r.present(groups, nil) }

func (r *Run) present(groups, activeClients *rollup.Groups) (err error) {
	if r.collection == nil {
		return r.Ranking().Present(r.Result, groups, activeClients)
	}
	r.collection.Readings, err = r.Ranking().Readings(groups, activeClients)
	return err
}
