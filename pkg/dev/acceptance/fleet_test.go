package acceptance

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestTheArticlesFleetWrites54MillionRowsADay(t *testing.T) {
	rows := 0
	fleet.Article.Each(timegrid.Span{From: timegrid.Day, To: timegrid.Day + timegrid.Minute}, func(e fleet.Event) {
		if e.Kind.String() != publish {
			rows++
		}
	})
	require.InDelta(t, 54e6, rows*24*60, 1e6)
}

func TestThePlantedIncidentsAreFoundInEachLayout(t *testing.T) {
	hour := time.Now().Add(-2 * time.Hour).Truncate(time.Hour).UnixMilli()
	span := timegrid.Span{From: hour + 9*timegrid.Minute, To: hour + 16*timegrid.Minute}
	small := fleet.Fleet{Seed: 2, Devices: 500, Consumers: 3, Publishes: 2, Deliveries: 1}
	database := newDatabase(t)
	for name, layout := range fleet.Layouts {
		require.NoError(t, small.Load(t.Context(), database, layout, span, io.Discard))
		s := open(t, database, nil)
		ask := func(q query) answer { return s.ask(t, q.on(layout.Table).between(span.From, span.To)) }
		const once = float64(fleet.IncidentSeconds)
		require.Equal(t, once, ask(total("ackRatio").of("unacked").where("subscriber", "=", fleet.StalledConsumer)).value(), name)
		if name == "audit" || name == "traces" {
			continue
		}
		require.Equal(t, once, ask(total("drops").where("subscriber", "=", fleet.StalledConsumer)).value())
		require.Equal(t, map[string]any{fleet.GuesserIP: once}, ask(total("loginFailures", "ip")).totals())
		findings := ask(list("diagnose"))
		// These minutes have no subscribe.
		require.Regexp(t, `^These findings were not checked: Subscriber lost, Session lost\. [^\n]*$`, findings.noticeText())
		require.Subset(t, findings.pick("finding", "clientid"), []string{
			"queueOverflow | " + fleet.StalledConsumer, "notAcking | " + fleet.StalledConsumer, "duplicateClientId | " + fleet.Twin,
			"flapping | " + fleet.Flapper, "denied | " + fleet.Trespasser, "loginFailing | " + fleet.Guesser,
		})
	}
}
