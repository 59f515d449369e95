package diagnose

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// newestConnects gives the row that a client's properties are read from. A finding that names no client has none.
type newestConnects struct {
	fleet       *state.Fleet
	history     state.History
	unconnected int64
}

func openConnects(ctx context.Context, r *query.Run) (*newestConnects, error) {
	fleet, err := r.Fleet(ctx, state.Request{})
	return &newestConnects{fleet: fleet}, err
}

func (n *newestConnects) of(client string) state.Subject {
	if client == "" || n.fleet == nil {
		return state.Subject{}
	}
	n.fleet.Lookup([]byte(client), &n.history)
	connect := n.history.NewestConnect()
	if !connect.Exists() {
		n.unconnected++
	}
	return state.Subject{Row: connect, Connect: connect}
}

// labels are those of a projection's fields. A finding about a node or a user has that in place of its client's.
func (n *newestConnects) labels(one suspect, projection *state.Projection, fields []event.Field) db.Row {
	labels := projection.Labels(n.of(one.client))
	for i, field := range fields {
		if value, isAbout := one.about[field.Base()]; isAbout {
			labels[i] = []byte(value)
		}
	}
	return labels
}

func (n *newestConnects) notice() answer.Notice {
	return answer.Unconnected("findings", n.unconnected, event.ClientID)
}

func addShown(ctx context.Context, r *query.Run, table *answer.Table, listed []suspect) error {
	if len(r.Show) == 0 {
		return nil
	}
	connects, err := openConnects(ctx, r)
	if err != nil {
		return err
	}
	shown := state.Project(nil, r.Show, nil)
	table.Widen(r.Show, func(i int) db.Row { return connects.labels(listed[i], shown, r.Show) })
	r.Notify(connects.notice())
	return nil
}

// affected gives the clients that have a finding.
func affected(ctx context.Context, r *query.Run, take func([]byte, state.Row)) error {
	got, err := reportOf(ctx, r)
	if err != nil || r.Result.Unrecorded {
		return err
	}
	connects, err := openConnects(ctx, r)
	if err != nil {
		return err
	}
	for _, finding := range graded {
		for _, one := range got.found[finding].suspects {
			if one.client != "" && ctx.Err() == nil {
				take([]byte(one.client), connects.of(one.client).Connect)
			}
		}
		r.Notify(got.cutNotice(finding))
	}
	return ctx.Err()
}

func (got report) cutNotice(finding *Finding) answer.Notice {
	found := got.found[finding]
	return answer.Warn(answer.Truncated, "Of the %d clients with the finding %q, only the worst %d are counted. Add a filter.", found.count, finding.Title, len(found.suspects)).
		If(found.count > len(found.suspects))
}
