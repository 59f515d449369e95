package query

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// State is the memory of the table's fleet.
func (r *Run) State() state.Source {
	return state.Source{Stores: r.Stores, Session: r.Session, Table: r.Reader.Table}
}

// Fleet opens the clients that the query's filters on the id keep, over its range.
func (r *Run) Fleet(ctx context.Context, request state.Request) (*state.Fleet, error) {
	request.Span = r.Span
	if request.Clients, _ = r.ConditionsOn(event.ClientID); r.HasLookback {
		request.RetiredBefore = r.Span.From - r.Lookback
	}
	return r.State().Open(ctx, request)
}

// Join applies the query's conditions on properties.
func (r *Run) Join() state.Join { return state.Join{Source: r.State(), Conditions: r.OnProperties} }

// Joined gives a population's rows their properties, and keeps those that pass the query's conditions on them.
func (r *Run) Joined(p rollup.Population) rollup.Population {
	p.Join.Source, p.Join.Conditions = r.State(), r.OnProperties
	return p
}

// NotifyOfUnknown says how many of the rows behind a count lack their properties.
func (r *Run) NotifyOfUnknown(groups *rollup.Groups, listed rollup.Part) {
	if r.Measure.IsRatio() {
		listed = rollup.Whole
	} else if r.View.Aggregates() {
		listed = r.Measure.Shows
	}
	for _, owner := range event.Owners {
		r.Notify(answer.Unconnected("rows", groups.Unknown[owner].Of(listed), owner))
	}
}
