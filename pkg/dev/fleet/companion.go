package fleet

import (
	"context"
	"io"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A companion table is named for the one beside it, and holds a copy of its events of these kinds.
const (
	CompanionSuffix = "_connections"
	CompanionKinds  = event.Connected | event.Disconnected | event.Subscribed | event.Unsubscribed
)

// LoadCompanion is Load for the companion of the layout's table. Its rows are few, so a file holds a day.
func (f Fleet) LoadCompanion(ctx context.Context, database Loader, layout Layout, span timegrid.Span, out io.Writer) error {
	layout.Table.Name, layout.Table.Options, layout.holds = layout.Table.Name+CompanionSuffix, "'append_mode'='true', 'ttl'='400d'", CompanionKinds
	f.Publishes = 0
	return load(ctx, database, layout, Days(span), f.Each, out)
}

// Days cuts a span at each midnight in UTC.
func Days(span timegrid.Span) (days []timegrid.Span) {
	for from := timegrid.RoundDown(span.From, timegrid.Day); from < span.To; from += timegrid.Day {
		days = append(days, timegrid.Span{From: from, To: from + timegrid.Day}.Within(span))
	}
	return days
}
