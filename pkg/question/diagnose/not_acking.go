package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	fewestDeliveries = 5
	healthyPercent   = 90
	// inFlight is how long before a connection is lost a delivery may be left unacked through no fault of the handler.
	inFlight = 5 * timegrid.Second
	// usualKeepalive, in seconds, stands in where the table has no connect.
	usualKeepalive = 60
)

var _ = register(Finding{
	Code: "notAcking", Title: "Not acknowledging", Severity: event.Critical, rank: 120, reads: delivery.AckRatio,
	Meaning: "The client had 5 or more deliveries, and acknowledged under 90% of them. Those in flight when it lost its connection do not count. " +
		"Or it is stalled: still connected, with 5 or more unacknowledged, and no ack since the last of them.",
	advice: "Check that the client's message handler returns, and that it acknowledges if its library leaves that to it. " +
		"Check too that it is not just slower than the ack window, and that no message exceeds its maximum packet size. " +
		"Unacknowledged messages fill mqtt.max_inflight, and then its queue.",
	find: findNotAcking,
})

func acksTooFew(acked, sent int64) bool {
	return sent >= fewestDeliveries && acked*100 < sent*healthyPercent
}

func findNotAcking(ctx context.Context, r *search) (verdict, error) {
	whole, err := r.ackedTime(ctx)
	if err != nil {
		return verdict{}, err
	}
	since, err := r.stallsSince(ctx)
	if err != nil {
		return verdict{}, err
	}
	stalls, err := r.findStalls(ctx, timegrid.Span{From: max(since, 0), To: whole.To})
	if err != nil {
		return verdict{}, err
	}
	found := newSuspects(r.few)
	describeStall := func(one stall) string {
		return fmt.Sprintf("It is connected, has left %d deliveries unacknowledged, and has acknowledged nothing since the last of them, at %s.", one.unacked, answer.InUTC(one.last))
	}
	r.Span = whole
	err = r.eachPoorRatio(ctx, func(one suspect) {
		if stalled, isStalled := stalls[one.client]; isStalled {
			one.weight, one.evidence = max(one.weight, stalled.unacked), one.evidence+" "+describeStall(stalled)
			delete(stalls, one.client)
		}
		found.Add(one)
	})
	for client, one := range stalls {
		found.Add(suspect{client: client, weight: one.unacked, evidence: describeStall(one)})
	}
	return found.verdict(), err
}

// ackedTime is the range, less the deliveries whose acks a writer that has stopped, or lags, may yet bring.
func (r *search) ackedTime(ctx context.Context) (timegrid.Span, error) {
	if r.Span.To <= r.Session.ClosedUntil() {
		return r.Span, nil
	}
	recent := r.Past().To - coverage.RecentWindow
	newest, err := fetch.NewestTimeOfFirst(ctx, r.Session.Send, r.Reader.Table, []timegrid.Span{{From: recent, To: r.Session.Now}, {To: recent}}, sqlgen.True)
	if newest == nil || *newest >= r.Session.Now-stillRouting {
		return r.Span, err
	}
	return timegrid.Span{From: r.Span.From, To: min(r.Span.To, *newest-r.AckWindow)}, err
}

// eachPoorRatio hands over the clients that acked too few of the range's deliveries.
func (r *search) eachPoorRatio(ctx context.Context, take func(suspect)) error {
	if r.Span.Empty() {
		return nil
	}
	most := rollup.FewGroups(r.Session.Slicing)
	ranking := rollup.Ranking{Measure: delivery.AckRatio.Measures[0], Limit: most + 1, MinSamples: fewestDeliveries}
	poor, _, err := r.worstClients(ctx, r.Question.Population(&r.Run), ranking)
	if poor = slices.DeleteFunc(poor, func(one clientTally) bool { return !acksTooFew(one.Numerator, one.Whole()) }); err != nil || len(poor) == 0 {
		return err
	}
	r.Notify(answer.Warn(answer.PartlySearched, "The finding \"Not acknowledging\" was checked only for the %d clients with the lowest ack ratio, and more may have it. Add a filter.", most).
		MisleadsIf(!slices.ContainsFunc(r.outer.GroupBy, isTheClient)).If(len(poor) > most))
	poor = poor[:min(len(poor), most)]
	cutOff, err := r.countCutOff(ctx, poor)
	for _, one := range poor {
		if acked, sent := one.Numerator, one.Whole()-cutOff[one.client]; acksTooFew(acked, sent) {
			evidence := fmt.Sprintf("It acknowledged %d of %d deliveries (%d%%) within %s.", acked, sent, acked*100/sent, answer.InWords(r.AckWindow))
			if cutOff[one.client] > 0 {
				evidence += fmt.Sprintf(" Another %d were in flight when it lost its connection.", cutOff[one.client])
			}
			take(suspect{client: one.client, weight: sent - acked, evidence: evidence})
		}
	}
	return err
}

// countCutOff gives, for each of some clients, its unacked deliveries that went out as its connection was being lost.
func (r *search) countCutOff(ctx context.Context, clients []clientTally) (map[string]int64, error) {
	if !r.Reader.Holds().Has(event.Disconnected) {
		return nil, nil
	}
	fleet, err := r.State().Open(ctx, state.Request{Span: r.Span.Widened(0, r.AckWindow)})
	if err != nil {
		return nil, err
	}
	var history state.History
	dying, counts := map[string][]timegrid.Span{}, map[string]int64{}
	for _, one := range clients {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		fleet.Lookup([]byte(one.client), &history)
		if spans := dyingSpans(&history, r.Span); spans != nil {
			dying[one.client] = spans
		}
	}
	grid := timegrid.Aligned(r.Span, r.Session.Slicing.Width(timegrid.Minute, timegrid.Buckets{}))
	return counts, r.forClients(slices.Sorted(maps.Keys(dying)), func(narrowed *search) error {
		var out db.Output
		p, client, at, part := r.Question.Population(&narrowed.Run), out.Add("c1"), out.Add("at_ms"), map[string]int64{}
		read := fetch.Sliced{Table: r.Reader.Table, Margin: p.Margin, Longest: p.Longest, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
			deliveries := sqlgen.Subquery(p.Rows(cut.Window, []sqlgen.Expr{r.Reader.Value(event.Subscriber)}), "population")
			return sqlgen.Format("SELECT %s, %s\nFROM %s\nWHERE %s", cut.Column(), out.List(), deliveries, rollup.InRemainder)
		}}
		err := r.Session.ReadSlices(ctx, read, []timegrid.Grid{grid}, func(_ int64, row db.Row) error {
			spans, sent := dying[string(row[client])], row.Int(at)
			next, _ := slices.BinarySearchFunc(spans, sent+1, func(span timegrid.Span, at int64) int { return cmp.Compare(span.To, at) })
			if next < len(spans) && spans[next].Holds(sent) {
				part[string(row[client])]++
			}
			return nil
		})
		if err == nil {
			maps.Copy(counts, part)
		}
		return err
	})
}

// dyingSpans are the times, in order, just before the client's connections ended other than by its own goodbye. Before a
// keepalive timeout the link had been dead for 1.5 keepalives.
func dyingSpans(client *state.History, within timegrid.Span) (spans []timegrid.Span) {
	for i := range client.Sessions {
		one := &client.Sessions[i]
		if !one.Ended() || one.End < within.From || one.LeftCleanly() {
			continue
		}
		length := inFlight
		if keepalive, _ := one.Opened.Number(event.Keepalive); slices.Contains(event.KeepaliveTimeouts, one.Reason()) {
			length += cmp.Or(max(keepalive, 0), usualKeepalive) * timegrid.Second * 3 / 2
		}
		spans = append(spans, timegrid.Span{From: one.End - length, To: one.End + 1})
	}
	return timegrid.Union(spans, 0)
}
