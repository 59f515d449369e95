package acceptance

import (
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestFanOutCountsEachSubscriberOfAMessageOnce(t *testing.T) {
	t.Parallel()
	sends := func(at float64, id, topic string) testdb.Row {
		return row(second(at), publish, "id", id, "clientid", "sender", "topic", topic)
	}
	gets := func(at float64, id, subscriber string) testdb.Row {
		return row(second(at), delivered, "id", id, "clientid", subscriber, "from_clientid", "sender", "topic", "rewritten")
	}
	table := sized(
		sends(10, "m1", "wide"), gets(10, "m1", "a"), gets(9, "m1", "behind"), gets(40, "m1", "a"), gets(69, "m1", "late"), gets(71, "m1", "too late"),
		sends(59, "m2", "wide"), gets(61, "m2", "a"), sends(20, "m3", "unheard"), sends(150, "m4", "pending"), gets(150, "m4", "a"))
	database, q := newDatabase(t, table), total("publishes", "topic").of("fanOut")
	for _, slicing := range slicings {
		s := openIn(t, database.Settings(nil), clockAt(second(200), slicing))
		require.Equal(t, map[string]any{"wide": 2.0, "unheard": 0.0}, s.ask(t, q.between(second(0), second(60))).totals())
		all := s.ask(t, total("publishes").of("fanOut").between(second(0), second(200)))
		require.InDelta(t, 4.0/3, all.value(), 1e-9)
		require.Contains(t, all.noticeText(), "Messages of the last minute (1)")
	}
	open(t, public, nil).ask(t, q.on(recorded.Lifecycle)).requireNotRecorded()
}

func TestTheKnownStageIsTheLongestThatATableCanGive(t *testing.T) {
	t.Parallel()
	message := []any{"id", "m", "clientid", "sink", "from_clientid", "sender", "topic", "t", "qos", 1}
	sent, ack := row(second(12), delivered, message...), row(second(13), acked, message...)
	q := query{QueryType: "latency", View: "totals", Measure: "max", Stage: "known"}

	withoutReceiving := open(t, newDatabase(t, recording.FullLinkTable(sent, ack)), nil).ask(t, q)
	require.Equal(t, 1000.0, withoutReceiving.value())
	require.Contains(t, withoutReceiving.noticeText(), "Only the time from delivery to ack")

	received := []any{"publish_received_at", second(10)}
	whole := open(t, newDatabase(t, sized(row(second(12), delivered, append(message, received...)...), ack)), nil).ask(t, q)
	require.Equal(t, 3000.0, whole.value())
	require.NotContains(t, whole.noticeText(), "Only the time")
}

func TestAWeekThatTheTTLDeletesIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	database, now := newDatabase(t, recording.FullLinkTable(check(70, "a", "deny"))), at(time.Hour)
	q := total("denials").with("change")
	q.Periods, q.Period = 1, int(7*timegrid.Day/1000)
	got := asker(t, withOptions{DB: connectTo(t, database.Config()), ttl: 7 * 24 * time.Hour}, cached(0, &now))(q)
	require.True(t, got.empty())
	require.Contains(t, got.noticeText(), "Raise its TTL to 8 days")
}

func TestShownColumnsStandBesideTheClientAndAnEmptyOneIsNamed(t *testing.T) {
	t.Parallel()
	got := open(t, public, nil).ask(t, list("clients").showing("client.attr.site", "client.attr.Site"))
	require.Equal(t, []string{"clientid", "client.attr.site", "client.attr.Site"}, each(got.Frames[0].Fields[:3], func(f *data.Field) string { return f.Name }))
	require.Contains(t, got.noticeText(), "None of these rows has client.attr.Site")
	require.NotContains(t, got.noticeText(), "client.attr.site")
}
