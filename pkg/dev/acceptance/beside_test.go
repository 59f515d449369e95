package acceptance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// In senders, a sends most and c only the largest message. b is denied once, and d does nothing else.
func senders() []testdb.Row {
	sends := func(at float64, id string, size int) testdb.Row {
		return row(second(at), publish, "id", id+ms(second(at)), "clientid", id, "topic", "t", "payload_size", size)
	}
	return []testdb.Row{sends(1, "a", 1), sends(2, "a", 2), sends(3, "a", 3), sends(4, "b", 10), sends(5, "b", 20), sends(6, "c", 500), check(7, "b", "deny"), check(8, "d", "deny")}
}

func TestFurtherNumbersLoseNoGroupAndInventNoZero(t *testing.T) {
	t.Parallel()
	s := open(t, newDatabase(t, sized(senders()...)), nil)
	q := total("publishes", "clientid").beside("publishes.bytes", "denials.count", "publishes.maxBytes")
	table := func(q query) []string {
		return s.ask(t, q).pick("clientid", "count", "publishes.bytes", "denials.count", "publishes.maxBytes")
	}
	whole := []string{"a | 3 | 6 | 0 | 3", "b | 2 | 30 | 1 | 20", "c | 1 | 500 | 0 | 500", "d | 0 | 0 | 1 | "}
	require.Equal(t, whole, table(q))
	require.Equal(t, whole[:2], table(q.having(">", 1)))
	require.Equal(t, whole, table(total("publishes", "clientid").beside(" Bytes, DENIALS.count", "maxBytes", "publishes.bytes")))
	for q.Limit = 1; q.Limit < len(whole); q.Limit++ {
		require.Equal(t, whole[:q.Limit], table(q))
		require.Contains(t, s.ask(t, q).codes(), "truncated")
	}
	require.Equal(t, []string{"a", "b", "c", "d"}, pick(s.export(t, q, "ndjson").rows(), "clientid"))
}

func TestAFurtherNumberThatIsNotRecordedIsLeftOut(t *testing.T) {
	t.Parallel()
	s := open(t, newDatabase(t, recording.FullLinkTable(check(7, "b", "deny"))), nil)
	q := total("denials", "clientid").beside("publishes.bytes", "weekBefore")
	got := s.ask(t, q)
	require.Equal(t, []fact{{"clientid": "b", "count": "1"}}, got.rows())
	require.Contains(t, got.noticeText(), "Bytes is left out")
	require.Subset(t, s.export(t, q, "ndjson").manifest().Notices, []string{"notRecorded", "noBaseline"})
}

func TestFurtherNumbersThatCannotBeGivenAreRefused(t *testing.T) {
	t.Parallel()
	s := open(t, public, nil)
	for mention, q := range map[string]query{
		"group by a field":    total("drops").beside("drops.rate"),
		"publishes.bytes":     total("drops", "clientid").beside("publishes.byte"),
		"cannot stand beside": total("drops", "topic").beside("sessions.peak"),
	} {
		require.Contains(t, lenient.Problems(s.send(t, q.dataQuery(), nil).Error)["beside"], mention)
	}
	require.ErrorContains(t, s.askAsAlert(t, total("drops", "clientid").beside("drops.rate")).Error, "one number")
}
