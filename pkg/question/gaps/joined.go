package gaps

import (
	"cmp"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// due is the reports of one gap that fell due in the range. The next would have at over.
type due struct {
	labels        db.Row
	counted, over int64
}

// eachDue hands over the gaps that pass the filters on properties, and tallies those whose properties are not known.
func (r gapFinder) eachDue(ctx context.Context, groups *rollup.Groups, take func(due)) error {
	var out db.Output
	var properties []event.Field
	positions := make([]int, len(r.GroupBy))
	for i, field := range r.GroupBy {
		if positions[i] = len(properties); field.IsProperty() {
			properties = append(properties, field)
		} else {
			positions[i] = out.Add("c" + sqlgen.Int(i+1))
		}
	}
	resolver, err := r.Join().For(r.Reader.Events, properties...).Open(ctx, r.Span.Widened(r.Lookback, 0))
	if err != nil {
		return err
	}
	counted, over, joined := out.Add("counted"), out.Add("over_ms"), out.AddAll(sqlgen.Named(resolver.ExactColumnsOf(owners, "began_ms"), "joined")...)
	labels := make(db.Row, len(r.GroupBy))
	return r.Session.SendToReduce(ctx, sqlgen.Format("SELECT %s\nFROM %s\nWHERE counted > 0", out.List(), sqlgen.Subquery(r.dues(), "dues")), func(row db.Row) {
		found := resolver.At(joined.Of(row))
		if groups.AddUnknown(found.Unknown, rollup.Tally{Numerator: row.Int(counted)}); !found.Kept {
			return
		}
		for i, field := range r.GroupBy {
			if field.IsProperty() {
				labels[i] = found.Values[positions[i]]
			} else {
				labels[i] = row[positions[i]]
			}
		}
		take(due{labels, row.Int(counted), row.Int(over)})
	})
}

// tallyJoined is tally for a query that reads properties, which the database does not have.
func (r gapFinder) tallyJoined(ctx context.Context) error {
	var tallies rollup.Tallies
	unknown := r.NewGroups()
	if err := r.eachDue(ctx, unknown, func(one due) { tallies.Add(one.labels, rollup.Tally{Numerator: one.counted}) }); err != nil {
		return err
	}
	r.NotifyOfUnknown(unknown, rollup.Numerator)
	groups := r.WorstOf(&tallies)
	groups.FillBuckets = func(_ []*rollup.Group, rest *rollup.Group) error {
		found := curves{}
		_, grain := r.grainOf(groups.Buckets)
		err := r.eachDue(ctx, unknown, func(one due) {
			group := cmp.Or(groups.Find(one.labels), rest)
			for sign, at := range map[int64]int64{1: one.over - one.counted*r.Every, -1: one.over} {
				found.add(group, groups.Buckets.Index(at), timegrid.RoundDown(at%r.Every, grain), marks{sign, sign * (at / r.Every)})
			}
		})
		if err != nil {
			return err
		}
		return r.fillFrom(ctx, found, groups)
	}
	return r.Present(groups)
}
