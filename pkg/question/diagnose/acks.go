package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/question/presence"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

const (
	fewestDeliveries = 5
	healthyPercent   = 90
	// inFlight is how long before a connection is lost a delivery may be left unacked through no fault of the handler.
	inFlight = 5 * slice.Second
	// usualKeepalive, in seconds, stands in where the connect is out of sight.
	usualKeepalive = 60
	// mostNamed is how many clients are worth naming in a statement.
	mostNamed = 2000
)

var notAcking = Finding{
	Code: "notAcking", Severity: event.Critical, reads: delivery.AckRatio,
	Meaning: "The client had 5 or more deliveries, and acknowledged under 90% of them. Those in flight when it lost its connection do not count.",
	advice: "Check that the client's message handler returns, and that it acknowledges if its library leaves that to it. " +
		"Check too that no message exceeds its maximum packet size. Unacknowledged messages fill mqtt.max_inflight, and then its queue.",
	find: findNotAcking,
}

func acksTooFew(acked, sent int64) bool {
	return sent >= fewestDeliveries && acked*100 < sent*healthyPercent
}

func findNotAcking(ctx context.Context, r *run) (found []suspect, err error) {
	all, err := r.byClient(ctx, r.Question.Population(&r.Run), rollup.Statistic{})
	if maps.DeleteFunc(all, func(_ string, c *clientTally) bool { return !acksTooFew(c.total.Numerator, c.total.Whole()) }); err != nil || len(all) == 0 {
		return nil, err
	}
	cutOff, err := r.countCutOff(ctx, slices.Sorted(maps.Keys(all)))
	for id, client := range all {
		if acked, sent := client.total.Numerator, client.total.Whole()-cutOff[id]; acksTooFew(acked, sent) {
			evidence := fmt.Sprintf("It acknowledged %d of %d deliveries (%d%%) within %s.", acked, sent, acked*100/sent, answer.InWords(r.AckWindow))
			if cutOff[id] > 0 {
				evidence += fmt.Sprintf(" Another %d were in flight when it lost its connection.", cutOff[id])
			}
			found = append(found, suspect{client: id, weight: sent - acked, evidence: evidence})
		}
	}
	return found, err
}

// among narrows a run's conditions to some clients, unless they are too many to name.
func among(conditions []filter.Condition, clients []string) []filter.Condition {
	if len(clients) > mostNamed {
		return conditions
	}
	return append(slices.Clone(conditions), filter.Is(event.ClientID, clients...))
}

// countCutOff gives, for each client, its unacked deliveries that went out as its connection was being lost.
func (r *run) countCutOff(ctx context.Context, clients []string) (map[string]int64, error) {
	if !r.Reader.Holds().Has(event.Disconnected) {
		return nil, nil
	}
	narrowed := r.Run
	narrowed.Conditions, narrowed.Span = among(nil, clients), r.Span.Widened(0, r.AckWindow)
	histories, err := presence.ReadConnections(ctx, &narrowed)
	dying := map[string][]slice.Span{}
	for _, id := range clients {
		if spans := dyingSpans(histories[id]); spans != nil {
			dying[id] = spans
		}
	}
	if err != nil || len(dying) == 0 {
		return nil, err
	}
	narrowed.Conditions = among(r.Conditions, slices.Sorted(maps.Keys(dying)))
	p, counts := r.Question.Population(&narrowed), map[string]int64{}
	read := fetch.Sliced{Table: r.Reader.Table, Margin: p.Margin, Longest: p.Longest, InHalves: true, Statement: func(cut scan.Slices) sqlgen.Expr {
		unacked := sqlgen.Subquery(p.Rows(cut.Window, []sqlgen.Expr{r.Reader.Value(event.Subscriber)}), "population") + "\nWHERE " + rollup.InRemainder
		return sqlgen.Format("SELECT %s, c1, at_ms\nFROM %s", cut.Column(), unacked)
	}}
	grid := slice.Aligned(r.Span, r.Session.Slicing.Width(slice.Minute, slice.Buckets{}))
	return counts, r.Session.ReadSlices(ctx, read, []slice.Grid{grid}, func(_ int64, row tables.Row) error {
		spans, at := dying[string(row[0])], row.Int(1)
		if next, _ := slices.BinarySearchFunc(spans, at+1, func(span slice.Span, at int64) int { return cmp.Compare(span.To, at) }); next < len(spans) && spans[next].Holds(at) {
			counts[string(row[0])]++
		}
		return nil
	})
}

// dyingSpans are the times, in order, just before the client's connections ended other than by its own goodbye. Before a
// keepalive timeout the link had been dead for 1.5 keepalives.
func dyingSpans(client *presence.History) (spans []slice.Span) {
	if client == nil {
		return nil
	}
	for _, one := range client.Sessions() {
		if one.Closed == nil || one.Closed.Class() == event.Clean {
			continue
		}
		length := inFlight
		if keepalive := int64(one.Opened.Keepalive); slices.Contains(event.KeepaliveTimeouts, one.Closed.Reason) {
			length += cmp.Or(max(keepalive, 0), usualKeepalive) * slice.Second * 3 / 2
		}
		spans = append(spans, slice.Span{From: one.Closed.At - length, To: one.Closed.At + 1})
	}
	return slice.Union(spans, 0)
}
