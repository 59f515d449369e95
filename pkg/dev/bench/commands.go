package bench

import (
	"context"
	"fmt"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// commandRows reads the rows of the commands, and the publishes of their replies.
const commandRows = "SELECT $millis, event, id, topic, clientid, qos, reason, correlation_data" + inRange + `topic LIKE 'cmd/%' AND (event = 'message.publish'
OR topic LIKE '%/req' AND event IN ('message.delivered', 'message.acked', 'message.dropped', 'delivery.dropped'))`

// commands sets each of two first questions beside one read of their rows, and holds the outcomes to the fleet's own.
func (b *bench) commands(ctx context.Context) error {
	span, want := b.last(0.25, b.end), numbers{}
	b.fleet.Each(span.RoundedOut(timegrid.Second), func(e fleet.Event) {
		if e.Outcome != "" && span.Holds(e.At) {
			want[e.Outcome]++
		}
	})
	asked := fmt.Sprintf(`{"queryType": "commands", "requestTopic": %q, "replyTopic": %q`, fleet.RequestTopic, fleet.ReplyTopic)
	byOutcome := panel{name: "count by outcome", query: asked + `, "view": "totals", "measure": "count", "groupBy": ["outcome"]}`}
	for _, one := range []panel{{name: "ratio over time", query: asked + "}"}, byOutcome} {
		t, err := b.timeAgainstRead(ctx, []sqlgen.Expr{expand(commandRows, span)}, b.inFreshProcess, func(p *process) (load, error) { return p.load(ctx, []panel{one}, span) })
		if err != nil {
			return err
		}
		b.reportRead(fmt.Sprintf("Commands, %s, %s", one.name, b.hours(0.25)), t)
		if got := t.firsts[0].ours.answers[0]; one.name == byOutcome.name && !maps.Equal(got, want) {
			return fmt.Errorf("the outcomes are %v, and the fleet's were %v", got, want)
		}
	}
	return nil
}
