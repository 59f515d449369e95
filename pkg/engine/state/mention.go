package state

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mention is set for a client that has any row at all. One that only listens at QoS 0 leaves no sign of life.
type mention bool

func (m mention) then(later mention, _ *dictionary) mention { return m || later }

func (r reader) mentions() digestQuery[mention] {
	rows, q := r.ownRows().Of(event.All), digestQuery[mention]{reader: r}
	q.Add("count(at_ms) AS all_rows")
	q.decode = func(db.Row, *dictionary) mention { return true }
	q.from = func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr {
		client := rows.Value(event.ClientID)
		return sqlgen.Subquery(rows.Select(window, sqlgen.And(client+" <> ''", r.whose(rows)), rows.Projection(client)), "mentions") + "\nGROUP BY " + keys
	}
	return q
}

// Mentioned gives a test for whether the table has any row about a client of the request's, up to the range's end.
func (f *Fleet) Mentioned(ctx context.Context) (func(*History) bool, error) {
	found, err := activityOf(ctx, f.store, f.reader.forActivity().mentions(), timegrid.Span{To: f.Span.To})
	return func(client *History) bool {
		return len(client.Rows) > 0 || bool(found.of(found.numberOf(client.Client())))
	}, err
}
