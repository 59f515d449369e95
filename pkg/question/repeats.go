package question

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var repeatsMeasure = rollup.Measure{Name: "repeats", Title: "Rows sent twice", Meaning: "The rows of the time range that repeat another, as when the broker sends a batch again."}

// repeatable gives the events of which two rows that are alike must be one, sent twice. Overlapping subscriptions write
// deliveries and acks that are alike, and a burst of publishes does checks.
func repeatable(r *query.Run) event.Kinds {
	all := r.Reader.Of(r.Reader.Holds())
	return all.AvailableOn(event.MessageID)&(event.Published|event.Drops) | all.AvailableOn(event.Peername)&(event.Logins|event.Connections)
}

// countRepeats counts the range's by their event's name.
func countRepeats(ctx context.Context, r *query.Run) (map[string]int64, error) {
	reader, byName, all := r.Reader.Of(repeatable(r)), map[string]int64{}, int64(0)
	if reader.Events == 0 {
		return byName, nil
	}
	spec := rollup.Spec{Population: rollup.Repeats(reader, reader.Where(r.Conditions...)), GroupBy: []event.Field{event.Event}, Statistic: rollup.SampleSum}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	for group := range groups.Each() {
		byName[group.Labels[0]], all = group.Total.Statistic, all+group.Total.Statistic
	}
	r.Notify(answer.Warn(answer.Repeated, "The broker sent some rows twice (at least %d), as it does when it retries a batch. They make no second session, delivery or finding. "+
		"Counts of rows, such as events and drops, count each copy.", all).If(all > 0))
	return byName, err
}

func totalRepeats(ctx context.Context, r *query.Run) (*float64, error) {
	if repeatable(r) == 0 {
		r.Result.Unrecorded = true
		r.Result.Notices = []answer.Notice{answer.Warn(answer.NotRecorded, "Not recorded: table %q keeps neither addresses nor message ids, so rows that are alike may be genuine.", r.Reader.Name)}
		return nil, nil
	}
	byName, err := countRepeats(ctx, r)
	total := 0.0
	for _, count := range byName {
		total += float64(count)
	}
	return &total, err
}
