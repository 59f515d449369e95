package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var awkwardLevels = []string{
	"", "/", "a/b", "a", "b", "ab", "id", "client", "name", "{", "}", "{a}", "{clientid}", "{username}", "${clientid}", "+", "%", "_", `\`, ".*", "温度", "a\nb", "7\n",
	"0", "42", "4a", "-1", "deadbee", "deadbeef", "DEADBEEF00", "deadbeefg", "123e4567-e89b-12d3-a456-426614174000", "123e4567-e89b-12d3-a456-42661417400",
}

func TestTopicShapesAgreeWithTheModelWhateverTheNames(t *testing.T) {
	random := roll(1)
	var rows []testdb.Row
	for n := range 1500 {
		names := []string{random.pick(awkwardLevels...), random.pick(awkwardLevels...), random.pick(awkwardLevels...), random.pick(awkwardLevels...)}
		levels := make([]string, 1+random.IntN(4))
		for i := range levels {
			levels[i] = random.pick(random.pick(names...), random.pick(names...), "x", random.pick(awkwardLevels...), random.pick(names...)+random.pick(names...))
		}
		one := row(at(0)+int64(n), random.pick(publish, delivered, subscribed), "clientid", names[0], "username", names[1], "topic", strings.Join(levels, "/"))
		if one["event"] == delivered {
			one["from_clientid"], one["from_username"] = names[2], names[3]
		}
		delete(one, random.pick("username", "from_username", "clientid", "", "", "", "", ""))
		rows = append(rows, one)
	}
	table, q := sized(rows...), list("events").showing("topic_shape")
	q.Order, q.Limit = "asc", len(rows)
	got := open(t, newDatabase(t, table), nil).ask(t, q).column("topic_shape")
	for i, f := range factsOf(table) {
		require.Equal(t, f["topic_shape"], got[i], f)
		if f.is(subscribed) {
			require.Equal(t, f["topic_shape"], string(event.ShapeOf([]byte(f["topic"]), []byte(f["clientid"]), []byte(f["username"]))), f)
		}
	}
}
