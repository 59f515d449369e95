package delivery

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/listing"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Latency is how long deliveries took.
var Latency = &query.Question{
	Name: "latency", Title: "Latency", Keywords: "delay lag", Events: event.Delivered,
	Meaning: "How long QoS 1 and 2 deliveries took over one stage of their way. Rows are the slowest. The age of a replayed retained message is no latency.",
	Offer: query.Offer{
		Views: query.Stage.Views,
		Measures: []rollup.Measure{
			percentileMeasure("p95", 95, "The time within which 95 in 100 were done."),
			percentileMeasure("p50", 50, "The time within which half were done."),
			percentileMeasure("p99", 99, "The time within which 99 in 100 were done."),
			{Name: "max", Title: "Slowest", Meaning: "The longest time.", Unit: event.Milliseconds, Statistic: rollup.SampleMax},
			{Name: "avg", Title: "Mean", Meaning: "The mean time.", Unit: event.Milliseconds, Per: rollup.PerNumerator, Statistic: rollup.SampleSum},
		},
		Options: []query.Option{
			query.Stage, query.Limit, query.Order, query.Timezone, query.SortBy,
			query.AckWindow.Except(query.Stage, query.DeviceStage), query.Lookback.Except(query.Stage, query.AckStage, query.DeviceStage),
		},
		Columns: []event.Field{event.Time, event.MessageID, event.Topic, event.Publisher, event.Subscriber, event.QoS, event.Latency},
	},
	Vocabulary:   query.Vocabulary{Showable: func(event.Field) bool { return true }},
	Requirements: query.Requirements{Needs: Fields, Joins: event.Acked},
	Method: query.Method{
		Answer:   measureLatency,
		Troubles: slowestTwentieth,
		List: func(ctx context.Context, r *query.Run) (listing.List, error) {
			if r.Behind.View == answer.Traits {
				p, err := slowestTwentieth(ctx, r)
				return listOf(r, r.Joined(p)), err
			}
			p, err := pairing{r}.latencies(ctx)
			return listOf(r, p), err
		},
		Variant: func(q query.Query) *query.Question {
			staged := *q.Question
			switch q.Stage {
			case query.BrokerStage, query.TotalStage:
				staged.Lacks = lacksReceivedTime
			case query.DeviceStage:
				staged.Events, staged.Joins, staged.Needs = event.Published, 0, []event.Field{event.DeviceTime, event.ReceivedAt}
			}
			return &staged
		},
	},
}

func percentileMeasure(name string, percent int, meaning string) rollup.Measure {
	return rollup.Measure{Name: name, Title: name, Meaning: meaning, Unit: event.Milliseconds, Statistic: rollup.Percentile(percent)}
}

func measureLatency(ctx context.Context, q *query.Run) error {
	r := pairing{q}
	p, err := r.latencies(ctx)
	if err != nil {
		return err
	}
	if r.View == answer.Rows {
		return r.listSlowest(ctx, p)
	}
	return r.Aggregate(ctx, p)
}

func (r pairing) latencies(ctx context.Context) (p rollup.Population, err error) {
	if r.Stage == query.KnownStage {
		r.Stage = query.TotalStage
		if missing, err := lacksReceivedTime(ctx, r.Run, 0); err != nil {
			return p, err
		} else if missing != "" {
			r.Stage = query.AckStage
			r.Notify(answer.Inform(answer.PartlyRecorded, "Only the time from delivery to ack is measured: %s", missing))
		}
	}
	var replays Replays
	if r.Stage == query.BrokerStage || r.Stage == query.TotalStage {
		if replays, err = ReplaysOf(ctx, r.Run, r.publishedWithin()); err != nil {
			return p, err
		}
		r.Notify(answer.Inform(answer.PartlyRecorded, "Table %q records neither subscribes nor the retain flag, so it cannot tell a replayed retained message from a late one. "+
			"A full-link table can.", r.Reader.Name).If(!replays.AreSeen()))
	}
	p = r.deviceLatencies()
	if r.Stage != query.DeviceStage {
		p = r.deliveryLatencies(replays)
	}
	p = r.Joined(p)
	if r.joinsPublishes() {
		written, err := coverage.ProbeOf(r.Run).IsWritten(ctx, event.ReceivedAt)
		if err != nil {
			return p, err
		}
		r.Notify(answer.Inform(answer.Substituted, "Table %q does not keep when the broker received a message, so the time of its publish row stands in. That can be a little later.",
			r.Reader.Name).If(!written || r.Reader.StoredOn(event.ReceivedAt) == 0))
	}
	return p, nil
}

// joinsPublishes reports whether the time of receiving must be taken from the message's publish row.
func (r pairing) joinsPublishes() bool {
	return (r.Stage == query.BrokerStage || r.Stage == query.TotalStage) && r.Reader.Of(event.Delivered).AvailableOn(event.ReceivedAt) == 0
}

func lacksReceivedTime(ctx context.Context, r *query.Run, _ event.Kinds) (string, error) {
	if table := r.Reader.Table; !(pairing{r}).joinsPublishes() {
		if written, err := coverage.ProbeOf(r).IsWritten(ctx, event.ReceivedAt); !written {
			return coverage.NeverWritten(table, event.ReceivedAt), err
		}
	} else if table.Optional().Has(event.Published) || !table.Holds().Has(event.Published) {
		return coverage.MissingField(table, event.ReceivedAt, event.Delivered), nil
	}
	return "", nil
}

// measured selects a population's rows from a source that gives the time taken. A row without one is in the
// remainder, unless it is pending or a replay.
func measured(columns []sqlgen.Expr, taken, isPending, inNotice, rows sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s, %s, %s\nFROM %s", mapper.Projected(columns), sqlgen.As(taken, rollup.Sample),
		rollup.Flags(taken+" IS NOT NULL", sqlgen.And(taken+" IS NULL", sqlgen.Unless(isPending)), inNotice), rows)
}

// deliveryLatencies counts for a notice the pending deliveries at the ack stage, and at the others the times below 0.
func (r pairing) deliveryLatencies(replays Replays) rollup.Population {
	found := r.population(func(deliveries source) rollup.Source {
		return func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			rows, from, isReplay := r.withStageStart(deliveries, replays, window, columns)
			taken, pending := "(at_ms - "+from+")", sqlgen.False
			if r.Stage != query.BrokerStage {
				taken, pending = sqlgen.ValueIf(r.settled(window), "(first_ack_ms - "+from+")"), sqlgen.Unless(r.settled(window))
			}
			if r.Stage == query.AckStage {
				return measured(columns, taken, pending, pending, rows)
			}
			if isReplay != sqlgen.False {
				taken, pending = sqlgen.ValueIf("NOT "+isReplay, taken), sqlgen.Or(pending, isReplay)
			}
			return measured(columns, taken, pending, taken+" < 0", rows)
		}
	})
	if r.joinsPublishes() {
		// The publish row can be stamped by another node's clock.
		found.Margin = fetch.Margin{Before: max(r.AckWindow, r.publishedWithin()), After: max(r.AckWindow, ClockSkew)}
		// Each statement reads the whole look-back.
		found.Longest = max(found.Longest, found.Margin.Before)
	} else if r.Stage != query.AckStage {
		found.Margin.Before = max(found.Margin.Before, replays.Margin())
	}
	found.Caveats = func(all rollup.Tally) []answer.Notice {
		why := map[string]string{
			query.AckStage:    "were not acknowledged in time",
			query.BrokerStage: "have no time of receiving within the look-back",
			query.TotalStage:  "were not acknowledged in time, or have no time of receiving within the look-back,",
		}[r.Stage]
		return []answer.Notice{
			answer.Inform(answer.Unmeasured, "Deliveries that %s (%d) have no latency, and are left out.", why, all.Remainder).If(all.Remainder > 0),
			r.pending(all, r.Stage == query.AckStage).If(r.Stage != query.BrokerStage),
			skewed(all, "the broker's nodes").If(r.Stage != query.AckStage),
		}
	}
	return found
}

// publishedWithin is how far back a delivery's publish row is looked for. With less than a minute, only the quick
// deliveries would be measured.
func (r pairing) publishedWithin() int64 { return max(r.Lookback, timegrid.Minute) }

// withStageStart gives a source of deliveries, its column that holds when the stage began, and a test for replays.
func (r pairing) withStageStart(deliveries source, replays Replays, window mapper.Window, columns []sqlgen.Expr) (rows, from, isReplay sqlgen.Expr) {
	withAcks := r.Stage != query.BrokerStage
	switch {
	case r.Stage == query.AckStage:
		return sqlgen.Subquery(deliveries(window, columns, withAcks), "deliveries"), "at_ms", sqlgen.False
	case !r.joinsPublishes():
		read := append(slices.Clone(columns), r.Reader.Value(event.ReceivedAt), replays.Flag())
		received, flag := sqlgen.Columns(len(read))[len(columns)], sqlgen.Columns(len(read))[len(columns)+1]
		return replays.Joined(sqlgen.Subquery(deliveries(window, read, withAcks), "deliveries"), window, nil), received, "(" + replays.Cause(flag, received) + " IS NOT NULL)"
	}
	publishes := r.Reader.Of(event.Published)
	received := publishes.Select(window.Widened(r.publishedWithin(), ClockSkew), sqlgen.True, sqlgen.As(publishes.Value(event.MessageID), "published"),
		sqlgen.Format("min(COALESCE(%s, %s)) AS publish_ms", publishes.Value(event.ReceivedAt), publishes.Millis())) + "\nGROUP BY 1"
	// The bounds are repeated for each delivery, so that its latency does not depend on the span.
	return sqlgen.Subquery(sqlgen.Format("SELECT deliveries.*, publish_ms\nFROM %s LEFT JOIN %s ON published = message AND publish_ms >= at_ms - %s AND publish_ms < at_ms + %s",
		sqlgen.Subquery(deliveries(window, columns, withAcks), "deliveries"), sqlgen.Subquery(received, "publishes"), sqlgen.Int(r.publishedWithin()), sqlgen.Int(ClockSkew)), "received"), "publish_ms", sqlgen.False
}

func (r pairing) deviceLatencies() rollup.Population {
	reader := r.Reader
	return rollup.Population{
		Reader: reader,
		Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			taken := sqlgen.As(reader.Value(event.ReceivedAt)+" - "+reader.Value(event.DeviceTime), "taken")
			return measured(columns, "taken", sqlgen.False, "taken < 0", sqlgen.Subquery(reader.Select(window, reader.Where(r.Conditions...), reader.Projection(columns...), taken), "publishes"))
		},
		Caveats: func(all rollup.Tally) []answer.Notice {
			return []answer.Notice{
				answer.Inform(answer.Unmeasured, "Messages without the device's time (%d) have no latency, and are left out.", all.Remainder).If(all.Remainder > 0),
				skewed(all, "the devices"),
			}
		},
	}
}

func skewed(all rollup.Tally, whose string) answer.Notice {
	return answer.Warn(answer.ClockSkew, "Some latencies (%d) are below 0, and count as they are. Check the clocks of %s.", all.NoticeCount, whose).If(all.NoticeCount > 0)
}
