package acceptance

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func TestClientsThatNeverGotInAreOfferedAndListed(t *testing.T) {
	s := open(t, public, nil)
	require.Contains(t, s.ask(t, query{QueryType: "values", Field: "clientid"}).column("value"), "banned-dev")
	require.Empty(t, s.ask(t, query{QueryType: "values", Field: "clientid"}.between(second(-600), second(-60))).rows(), "only values of the range are offered")
	require.Equal(t, []string{"unknown | 0"}, s.ask(t, list("clients").where("clientid", "=", "banned-dev")).pick("state", "connects"))
}

func TestPasswordGuessingShowsByAddressAndUser(t *testing.T) {
	guesses := open(t, public, nil).ask(t, total("loginFailures", "ip", "username").where("ip", "=", "203.0.113.66")).totals()
	require.Equal(t, 4.0, guesses["203.0.113.66 | guest"])
	all := 0.0
	for _, count := range guesses {
		all += count.(float64)
	}
	require.Equal(t, 12.0, all)
}

func TestDenialsSayWhatRefusedAndHowManyClients(t *testing.T) {
	s := open(t, public, nil)
	first := s.ask(t, total("denials", "authz_source").where("clientid", "=", "acl-limited").where("action", "=", "publish"))
	require.Equal(t, map[string]any{"built_in_database": 1.0, "cache": 3.0}, first.totals())
	require.Contains(t, first.Frames[0].Fields[0].Config.Description, "cache repeats an earlier answer")
	s.ask(t, total("denials", "authz_source").on(recorded.Lifecycle)).requireNotRecorded("authz_source")

	outage := madeUp(t, check(11, "a", "deny"), check(12, "a", "deny"), check(13, "a", "deny"), check(71, "a", "deny"), check(72, "b", "deny"), check(73, "c", "deny"))
	series := outage.ask(t, query{QueryType: "denials", Measure: "distinctClients", step: time.Minute}.between(second(10), second(130)))
	require.Equal(t, []any{1.0, 3.0}, series.seriesLines()[0].Numbers)
}

func TestTopicsThatNobodyHearsAndWhoPublishesThem(t *testing.T) {
	unrouted := open(t, public, nil).ask(t, total("drops", "topic", "publisher").where("class", "=", "unrouted")).totalLines()
	require.Equal(t, []line{{"factory/nosubs/void0 | nosubs-pub", []any{14.0}}, {"factory/nosubs/void1 | nosubs-pub", []any{10.0}}}, unrouted[:2])
}

func TestTheEditorDefinesDeliveredAndAcked(t *testing.T) {
	for _, question := range plugin.NewCatalog().Questions {
		if question.Name == "ackRatio" {
			require.Regexp(t, `sent .*\(delivered\).*confirmed .*\(acked\)`, question.Meaning)
			return
		}
	}
	t.Fatal("the catalog has no ackRatio")
}

func TestAnAdHocFilterThatCannotApplySaysSo(t *testing.T) {
	s := open(t, public, nil)
	with := func(q query, field, value string) answer {
		q.AdHoc = filters(field, "=", value)
		return s.ask(t, q)
	}
	applied := with(total("drops"), "subscriber", "slow-sub")
	require.Equal(t, 7.0, applied.value())
	require.NotContains(t, applied.codes(), "filterIgnored")
	require.Equal(t, 8.0, with(total("publishes").on(recorded.Lifecycle), "publisher", "unsub-pub").value())

	for field, q := range map[string]query{"topic": total("disconnects"), "state": total("publishes"), "qos": total("clients"), "ip": total("denials").on(recorded.Lifecycle)} {
		ignored := with(q, field, "1")
		require.Equal(t, s.ask(t, q).value(), ignored.value(), field)
		require.Contains(t, ignored.codes(), "filterIgnored")
		require.Contains(t, ignored.noticeText(), field)
	}
	require.ErrorContains(t, s.send(t, total("clients").where("qos", "=", "1").dataQuery(), nil).Error, "clients cannot filter by qos")
	require.ErrorContains(t, s.send(t, total("sessions", "topic").dataQuery(), nil).Error, "sessions cannot group by topic")
}
