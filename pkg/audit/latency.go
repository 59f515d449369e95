package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// stage is a stretch of a message's way.
type stage string

const (
	ackStage    stage = "ack"
	brokerStage stage = "broker"
	totalStage  stage = "total"
	deviceStage stage = "device"
)

var stages = []stage{ackStage, brokerStage, totalStage, deviceStage}

var stageOption = Option{
	Name: "stage", Title: "Stage", Kind: ChoiceOption, Default: string(ackStage), Choices: texts(stages), Views: []View{Series, Totals, Rows},
	Meaning: "ack: from delivery to its ack. broker: from the broker's receiving the message to delivery. total: from receiving to the ack. " +
		"device: from the device's own clock to receiving.",
}

var latency = Question{
	Name: "latency", Title: "Latency", Events: event.Delivered,
	Meaning: "How long QoS 1 and 2 deliveries took over one stage of their way. Rows are the slowest.",
	Views:   []View{Series, Totals, Rows},
	Measures: []Measure{
		percentileMeasure("p95", 95, "The time within which 95 in 100 were done."),
		percentileMeasure("p50", 50, "The time within which half were done."),
		percentileMeasure("p99", 99, "The time within which 99 in 100 were done."),
		{Name: "max", Title: "Slowest", Meaning: "The longest time.", Unit: event.Milliseconds, numerator: ofStatistic, statistic: statistic{kind: sampleMax}},
		{Name: "avg", Title: "Mean", Meaning: "The mean time.", Unit: event.Milliseconds, numerator: ofStatistic, divisor: byCounted, statistic: statistic{kind: sampleSum}},
	},
	Options: []Option{stageOption, limitOption, orderOption, timezoneOption, ackWindowOption, lookbackOption},
	needs:   deliveryFields,
	joins:   event.Acked,
	answer:  (*run).measureLatency,
	variant: func(q query) *Question {
		staged := *q.question
		switch q.stage {
		case brokerStage, totalStage:
			staged.lacks = (*run).lacksReceivedTime
		case deviceStage:
			staged.Events, staged.joins, staged.needs = event.Published, 0, []event.Field{event.DeviceTime, event.ReceivedAt}
		case ackStage:
		}
		return &staged
	},
}

func percentileMeasure(name string, percent int, meaning string) Measure {
	return Measure{Name: name, Title: name, Meaning: meaning, Unit: event.Milliseconds, numerator: ofStatistic, statistic: statistic{samplePercentile, percent}}
}

func texts[T ~string](values []T) []string {
	converted := make([]string, len(values))
	for i, value := range values {
		converted[i] = string(value)
	}
	return converted
}

func (r *run) measureLatency(ctx context.Context) error {
	p := r.deviceLatencies()
	if r.stage != deviceStage {
		p = r.deliveryLatencies()
	}
	if r.joinsPublishes() {
		written, err := r.isWritten(ctx, r.reader.Table, event.ReceivedAt)
		if err != nil {
			return err
		}
		if !written || r.reader.Stores(event.ReceivedAt) == 0 {
			r.notify(inform(Substituted, "Table %q does not keep when the broker received a message, so the time of its publish row stands in. That can be a little later.", r.reader.Name))
		}
	}
	if r.view == Rows {
		return r.listSlowest(ctx, p)
	}
	return r.aggregate(ctx, p)
}

// receivedOnPublish reports whether the time of receiving must be taken from the message's publish row.
func (p plan) receivedOnPublish() bool {
	return p.reader.Of(event.Delivered).Carries(event.ReceivedAt) == 0
}

func (p plan) joinsPublishes() bool {
	return (p.stage == brokerStage || p.stage == totalStage) && p.receivedOnPublish()
}

func (r *run) lacksReceivedTime(ctx context.Context, p coverage) (string, error) {
	table := p.reader.Table
	if p.receivedOnPublish() {
		if table.AlwaysHolds(event.Published) {
			return "", nil
		}
		return missingField(table, event.ReceivedAt, event.Delivered), nil
	}
	written, err := r.isWritten(ctx, table, event.ReceivedAt)
	if written {
		return "", err
	}
	return neverWritten(table, event.ReceivedAt), err
}

// measured selects a population's rows from a source that gives the time taken. A row without one is an other, unless
// it is pending.
func measured(columns int, taken, isPending, isFlagged, source sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT %s, %s, %s\nFROM %s", projected(columns), named(taken, sampleColumn),
		flags(taken+" IS NOT NULL", sqlgen.And(taken+" IS NULL", sqlgen.Unless(isPending)), isFlagged), source)
}

// deliveryLatencies flags the pending deliveries at the ack stage, and at the others the times below 0.
func (r *run) deliveryLatencies() population {
	found := r.overDeliveries(func(deliveries deliverySource) rowSource {
		return func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			source, from := r.withStageStart(deliveries, span, columns)
			taken, pending := "(at_ms - "+from+")", sqlgen.False
			if r.stage != brokerStage {
				taken, pending = sqlgen.ValueIf(r.settled(span), "(first_ack_ms - "+from+")"), sqlgen.Unless(r.settled(span))
			}
			if r.stage == ackStage {
				return measured(len(columns), taken, pending, pending, source)
			}
			return measured(len(columns), taken, pending, taken+" < 0", source)
		}
	})
	if r.joinsPublishes() {
		// The publish row can be stamped by another node's clock.
		found.reach = reach{max(found.before, r.publishedWithin()), max(found.after, clockSkew)}
		// Each statement reads the whole look-back.
		found.longest = max(found.longest, found.before)
	}
	found.caveats = func(all tally) []Notice {
		why := map[stage]string{
			ackStage:    "were not acknowledged in time",
			brokerStage: "have no time of receiving within the look-back",
			totalStage:  "were not acknowledged in time, or have no time of receiving within the look-back,",
		}[r.stage]
		notices := noticeIf(all.others, inform(Unmeasured, "Deliveries that %s (%d) have no latency, and are left out.", why, all.others))
		switch r.stage {
		case ackStage:
			return append(notices, r.pendingNotices(all)...)
		case totalStage:
			notices = append(notices, r.mayBePending()...)
		default:
		}
		return append(notices, skewNotices(all, "the broker's nodes")...)
	}
	return found
}

// publishedWithin is how far back a delivery's publish row is looked for. With less than a minute, only the quick
// deliveries would be measured.
func (r *run) publishedWithin() int64 { return max(r.lookback, slice.Minute) }

// withStageStart gives a source of deliveries, and its column that holds when the stage began.
func (r *run) withStageStart(deliveries deliverySource, span slice.Span, columns []sqlgen.Expr) (source, from sqlgen.Expr) {
	withAcks := r.stage != brokerStage
	switch {
	case r.stage == ackStage:
		return subquery(deliveries(span, columns, withAcks), "deliveries"), "at_ms"
	case !r.joinsPublishes():
		read := append(slices.Clone(columns), r.reader.Value(event.ReceivedAt))
		return subquery(deliveries(span, read, withAcks), "deliveries"), columnNames(len(read))[len(columns)]
	}
	publishes := r.reader.Of(event.Published)
	received := rowsOf(publishes, span.Widened(r.publishedWithin(), clockSkew), sqlgen.True, named(publishes.Value(event.MessageID), "published"),
		sqlgen.Format("min(COALESCE(%s, %s)) AS publish_ms", publishes.Value(event.ReceivedAt), publishes.Millis())) + "\nGROUP BY 1"
	// The bounds are repeated for each delivery, so that its latency does not depend on the span.
	return subquery(sqlgen.Format("SELECT deliveries.*, publish_ms\nFROM %s LEFT JOIN %s ON published = message AND publish_ms >= at_ms - %s AND publish_ms < at_ms + %s",
		subquery(deliveries(span, columns, withAcks), "deliveries"), subquery(received, "publishes"), sqlgen.Int(r.publishedWithin()), sqlgen.Int(clockSkew)), "received"), "publish_ms"
}

func (r *run) deviceLatencies() population {
	reader := r.reader
	return population{
		reader: reader,
		rows: func(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
			taken := named(reader.Value(event.ReceivedAt)+" - "+reader.Value(event.DeviceTime), "taken")
			return measured(len(columns), "taken", sqlgen.False, "taken < 0", subquery(rowsOf(reader, span, reader.Where(r.conditions...), projection(reader, columns), taken), "publishes"))
		},
		caveats: func(all tally) []Notice {
			return append(noticeIf(all.others, inform(Unmeasured, "Messages without the device's time (%d) have no latency, and are left out.", all.others)),
				skewNotices(all, "the devices")...)
		},
	}
}

func skewNotices(all tally, whose string) []Notice {
	return noticeIf(all.flagged, warn(ClockSkew, "Some latencies (%d) are below 0, and count as they are. Check the clocks of %s.", all.flagged, whose))
}

func (r *run) listSlowest(ctx context.Context, p population) error {
	fields := slices.DeleteFunc([]event.Field{event.MessageID, event.Topic, event.Publisher, event.Subscriber, event.QoS},
		func(field event.Field) bool { return p.reader.Carries(field) == 0 })
	names := columnNames(len(fields))
	order := []sqlgen.Expr{sampleColumn + " DESC", "at_ms DESC"}
	for i, field := range fields {
		if field == event.MessageID || field == event.Subscriber {
			order = append(order, sqlgen.Bytewise(names[i]))
		}
	}
	table := &Table{Columns: slices.Concat([]event.Field{event.Time}, fields, []event.Field{event.Latency})}
	taken := func(row []any) int64 { return table.cell(row, event.Latency).(int64) }
	err := inHalves(r.span, func(span slice.Span) (bool, error) {
		statement := sqlgen.Format("SELECT at_ms, %s, sample\nFROM %s\nWHERE is_counted\nORDER BY %s\nLIMIT %s",
			sqlgen.List(names...), subquery(p.rows(span, sqlgen.Each(fields, p.reader.Value)), "population"), sqlgen.List(order...), sqlgen.Int(r.limit+1))
		err := r.send(ctx, statement, func(row tables.Row) {
			cells := make([]any, len(row))
			for i, field := range table.Columns {
				cells[i] = cell(field, row, i)
			}
			table.Rows = append(table.Rows, cells)
		})
		// Newer halves come first, so equally slow rows are in order already.
		slices.SortStableFunc(table.Rows, func(a, b []any) int { return cmp.Compare(taken(b), taken(a)) })
		table.Rows = table.Rows[:min(len(table.Rows), r.limit+1)]
		return false, err
	})
	if err != nil {
		return err
	}
	if len(table.Rows) > r.limit {
		table.Rows = table.Rows[:r.limit]
		r.notify(warn(Truncated, "Only the slowest %d are shown. Add a filter, or raise the limit.", r.limit))
	}
	negative, _ := partition(table.Rows, func(row []any) bool { return taken(row) < 0 })
	r.notifyOf(p, tally{flagged: int64(len(negative))})
	r.setTable(table)
	return nil
}
