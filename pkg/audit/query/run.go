package query

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Run is a query set against one table.
type Run struct {
	Query
	Reader   mapper.Reader
	Session  *fetch.Session
	Result   *answer.Result
	Failures *alerting.Failures
	Stores   *state.Stores
	// NeedsAll is set if an answer that Limit cuts is of no use. A question may then give ErrTooManyToRank early.
	NeedsAll bool
	// collection is nil unless the groups are wanted in place of an answer.
	collection *Collection
}

// Past is the part of the range that has happened.
func (r *Run) Past() timegrid.Span {
	return timegrid.Span{From: r.Span.From, To: min(r.Span.To, r.Session.Now)}
}

// Notify adds notices to the result.
func (r *Run) Notify(notices ...answer.Notice) { r.Result.Notify(notices...) }

// Where holds for the rows that pass the query's filters and some more.
func (r *Run) Where(more ...filter.Condition) sqlgen.Expr {
	return r.Reader.Where(slices.Concat(r.Conditions, more)...)
}

// Answer fills the result, with all that it left out.
func (r *Run) Answer(ctx context.Context) error {
	if r.isRankedHere() {
		return r.rankRows(ctx)
	}
	return r.answerUnranked(ctx)
}

func (r *Run) answerUnranked(ctx context.Context) error {
	switch {
	case r.Question.Answer != nil:
		return r.Question.Answer(ctx, r)
	case r.View.Aggregates():
		return r.Aggregate(ctx, r.Population())
	}
	table, err := listing.Of(r.Population()).With(r.Show).By(r.Sort()).First(ctx, r.Session, r.Span, r.Limit, r.Result)
	if err == nil {
		r.Result.SetTable(table, r.Ascending && r.SortBy == "")
	}
	return err
}

// Population is that of a question which has one.
func (r *Run) Population() rollup.Population {
	p := r.Joined(r.Question.Population(r))
	if part, isOne := r.Behind.Part(); isOne {
		p.Listed = part.Flag()
	}
	return p
}

// Editable is the query as one raw SQL statement. It is blank if the query takes more than one.
func (r *Run) Editable() sqlgen.Expr {
	switch {
	case r.Question.Population == nil || !r.Ranking().StandsAlone() || r.Baseline != "" || r.Turnover != "" || r.View == answer.Traits, len(r.Properties()) > 0:
		return ""
	case r.View.Aggregates():
		return r.Spec(r.Question.Population(r)).Editable(r.Ranking())
	}
	return listing.Of(r.Question.Population(r)).With(r.Show).By(r.Sort()).Editable(r.Limit, r.Ascending)
}
