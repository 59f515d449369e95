package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	fewestDeliveries = 5
	healthyPercent   = 90
	// inFlight is how long before a connection is lost a delivery may be left unacked through no fault of the handler.
	inFlight = 5 * timegrid.Second
	// usualKeepalive, in seconds, stands in where the connect is out of sight.
	usualKeepalive = 60
	// mostCheckedShare divides a statement's most rows into the most clients whose connections are looked at: 10,000.
	mostCheckedShare = 25
)

var notAcking = Finding{
	Code: "notAcking", Title: "Not acknowledging", Severity: event.Critical, reads: delivery.AckRatio,
	Meaning: "The client had 5 or more deliveries, and acknowledged under 90% of them. Those in flight when it lost its connection do not count.",
	advice: "Check that the client's message handler returns, and that it acknowledges if its library leaves that to it. " +
		"Check too that no message exceeds its maximum packet size. Unacknowledged messages fill mqtt.max_inflight, and then its queue.",
	find: findNotAcking,
}

func acksTooFew(acked, sent int64) bool {
	return sent >= fewestDeliveries && acked*100 < sent*healthyPercent
}

// poorAckers gives the tallies of the clients that acknowledge too few, the lowest ratio first. It says so if it leaves some out.
func (r *run) poorAckers(ctx context.Context) (clients []string, tallies map[string]rollup.Tally, err error) {
	most := r.Session.Slicing.MostRows / mostCheckedShare
	ranking := &rollup.Ranking{Measure: delivery.AckRatio.Measures[0], Limit: most + 1, MinSamples: fewestDeliveries}
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: r.Question.Population(&r.Run), GroupBy: []event.Field{event.ClientID}, Ranking: ranking}, r.Span)
	tallies = map[string]rollup.Tally{}
	for group := range groups.Each() {
		if acksTooFew(group.Total.Numerator, group.Total.Whole()) {
			tallies[answer.Unlabel(group.Labels[0])] = group.Total
		}
	}
	clients = slices.SortedFunc(maps.Keys(tallies), func(a, b string) int {
		return cmp.Or(cmp.Compare(tallies[a].Numerator*tallies[b].Whole(), tallies[b].Numerator*tallies[a].Whole()), cmp.Compare(a, b))
	})
	r.Notify(answer.Warn(answer.PartlySearched, "The finding \"Not acknowledging\" was checked only for the %d clients with the lowest ack ratio, and more may have it. Add a filter.", most).If(len(clients) > most))
	return clients[:min(len(clients), most)], tallies, err
}

func findNotAcking(ctx context.Context, r *run) (found []suspect, err error) {
	clients, tallies, err := r.poorAckers(ctx)
	if err != nil {
		return nil, err
	}
	err = r.forClients(clients, func(narrowed *run) error {
		cutOff, err := narrowed.countCutOff(ctx)
		if err != nil {
			return err
		}
		for _, id := range narrowed.named {
			if acked, sent := tallies[id].Numerator, tallies[id].Whole()-cutOff[id]; acksTooFew(acked, sent) {
				evidence := fmt.Sprintf("It acknowledged %d of %d deliveries (%d%%) within %s.", acked, sent, acked*100/sent, answer.InWords(r.AckWindow))
				if cutOff[id] > 0 {
					evidence += fmt.Sprintf(" Another %d were in flight when it lost its connection.", cutOff[id])
				}
				found = append(found, suspect{client: id, weight: sent - acked, evidence: evidence})
			}
		}
		return nil
	})
	return found, err
}

// countCutOff gives, for each named client, its unacked deliveries that went out as its connection was being lost.
func (r *run) countCutOff(ctx context.Context) (map[string]int64, error) {
	if !r.Reader.Holds().Has(event.Disconnected) {
		return nil, nil
	}
	connections := r.Run
	connections.Conditions, connections.Span = []filter.Condition{filter.Is(event.ClientID, r.named...)}, r.Span.Widened(0, r.AckWindow)
	histories, err := presence.ReadConnections(ctx, &connections, r.most)
	dying := map[string][]timegrid.Span{}
	for _, id := range r.named {
		if spans := dyingSpans(histories[id]); spans != nil {
			dying[id] = spans
		}
	}
	if err != nil || len(dying) == 0 {
		return nil, err
	}
	p, counts := r.Question.Population(&r.Run), map[string]int64{}
	read := fetch.Sliced{Table: r.Reader.Table, Margin: p.Margin, Longest: p.Longest, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		unacked := sqlgen.Subquery(p.Rows(cut.Window, []sqlgen.Expr{r.Reader.Value(event.Subscriber)}), "population") + "\nWHERE " + rollup.InRemainder
		return sqlgen.Format("SELECT %s, c1, at_ms\nFROM %s", cut.Column(), unacked)
	}}
	grid := timegrid.Aligned(r.Span, r.Session.Slicing.Width(timegrid.Minute, timegrid.Buckets{}))
	return counts, r.Session.ReadSlices(ctx, read, []timegrid.Grid{grid}, func(_ int64, row db.Row) error {
		spans, at := dying[string(row[0])], row.Int(1)
		if next, _ := slices.BinarySearchFunc(spans, at+1, func(span timegrid.Span, at int64) int { return cmp.Compare(span.To, at) }); next < len(spans) && spans[next].Holds(at) {
			counts[string(row[0])]++
		}
		return nil
	})
}

// dyingSpans are the times, in order, just before the client's connections ended other than by its own goodbye. Before a
// keepalive timeout the link had been dead for 1.5 keepalives.
func dyingSpans(client *presence.History) (spans []timegrid.Span) {
	if client == nil {
		return nil
	}
	for _, one := range client.Sessions() {
		if one.Closed == nil || one.Closed.Class() == event.Clean {
			continue
		}
		length := inFlight
		if keepalive := int64(one.Opened.Keepalive); slices.Contains(event.KeepaliveTimeouts, one.Closed.Reason) {
			length += cmp.Or(max(keepalive, 0), usualKeepalive) * timegrid.Second * 3 / 2
		}
		spans = append(spans, timegrid.Span{From: one.Closed.At - length, To: one.Closed.At + 1})
	}
	return timegrid.Union(spans, 0)
}
