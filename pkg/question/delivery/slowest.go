package delivery

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func listOf(r *query.Run, p rollup.Population) listing.List {
	fields := slices.DeleteFunc([]event.Field{event.MessageID, event.Topic, event.Publisher, event.Subscriber, event.QoS},
		func(field event.Field) bool { return p.Reader.AvailableOn(field) == 0 })
	return listing.Measured(p, fields, event.Latency).With(r.Show)
}

func (r pairing) listSlowest(ctx context.Context, p rollup.Population) error {
	table, err := listOf(r.Run, p).By(r.Sort()).Largest(ctx, r.Session, r.Span, r.Limit, r.Result)
	if err != nil {
		return err
	}
	if r.SortBy != "" {
		table.Rows = listing.Keep(r.Result, table.Rows, r.Sort(), r.Limit)
	}
	r.Notify(answer.Cut("Only the slowest %d are shown.", r.Limit).If(len(table.Rows) > r.Limit))
	table.Rows = table.Rows[:min(len(table.Rows), r.Limit)]
	negative := slices.DeleteFunc(slices.Clone(table.Rows), func(row []any) bool { return table.Cell(row, event.Latency).(int64) >= 0 })
	r.Notify(p.Notices(rollup.Tally{NoticeCount: int64(len(negative))})...)
	r.Result.SetTable(table, r.Ascending && r.SortBy == "")
	return nil
}

// slowestTwentieth lists the rows above the p95. Those at it are listed too where that comes nearer to a twentieth, as when
// all the slow ones took the same time.
func slowestTwentieth(ctx context.Context, r *query.Run) (rollup.Population, error) {
	p, err := pairing{r}.latencies(ctx)
	if err != nil {
		return p, err
	}
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: p, Statistic: rollup.Percentile(95)}, r.Span)
	if err != nil {
		return p, err
	}
	all := groups.All()
	r.Notify(p.Notices(all)...)
	bound := all.Statistic
	groups, err = rollup.Count(ctx, r.Session, rollup.Spec{Population: p.Parted(bound)}, r.Span)
	if slow, twentieth := groups.All(), float64(all.Numerator)/20; float64(slow.Numerator)*float64(slow.Whole()) < twentieth*twentieth {
		bound--
	}
	p.Join = state.Join{}
	return p.Parted(bound), err
}
