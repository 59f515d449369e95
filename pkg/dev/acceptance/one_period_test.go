package acceptance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestOnePeriodEarlierIsThePlainAnswerOfThatTime(t *testing.T) {
	random := roll(2)
	_, rows := random.stays()
	talk := keeping(random.talkers(), func(one testdb.Row) bool { return one["event"] == publish })
	s := openIn(t, newDatabase(t, sized(append(rows, talk...)...)).Settings(nil), clockAt(second(3600), timegrid.DefaultPolicy))
	sessions, sizes, reports := total("sessions", "client.username"), total("publishes", "topic"), total("gaps", "topic").of("ratio")
	reports.Every = 4
	for _, q := range []query{sessions.of("count"), sessions.of("connected"), sessions.of("peak"), sessions.of("p95"), sizes.of("maxBytes"), sizes.of("meanBytes"), reports} {
		start := at(0) / 5000 * 5000
		q.step = 5 * time.Second
		plain, compared := q.between(start+20_000, start+50_000), q.between(start+50_000, start+80_000).with("expected")
		compared.Periods, compared.Period = 1, 30
		want := s.ask(t, plain).totals()
		require.NotEmpty(t, want, q)
		require.Equal(t, want, s.ask(t, compared).totals(), q)
		plain.View, compared.View = "series", "series"
		require.ElementsMatch(t, s.ask(t, plain).seriesLines(q.GroupBy...), s.ask(t, compared).seriesLines(q.GroupBy...), q)
	}
}
