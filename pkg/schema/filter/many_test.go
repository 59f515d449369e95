package filter_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// A filter's values are reduced together, and each alone is held to the rules elsewhere.
func TestManyValuesKeepWhatAnyOneKeeps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	joined := func(parts ...string) string {
		levels := make([]string, 1+random.IntN(3))
		for i := range levels {
			levels[i] = parts[random.IntN(len(parts))]
		}
		return strings.Join(levels, "/")
	}
	topic := func() any { return joined("a", "ab", "", "$b", "x.") }
	topicFilter := func() string {
		return "a/"[:2*random.IntN(2)] + joined("a", "ab", "+", "$b", "x.") + "/#"[:2*random.IntN(2)]
	}
	number := func() string { return string(rune('0' + random.IntN(10))) }
	for op, c := range map[lenient.Text]struct {
		field lenient.Text
		value func() string
		cell  func() any
	}{
		"topic": {"topic", topicFilter, topic}, "overlaps": {"topic", topicFilter, topic}, "prefix": {"topic", topicFilter, topic}, "contains": {"topic", topicFilter, topic},
		"=": {"qos", number, nil}, "<": {"qos", number, nil}, "<=": {"qos", number, nil}, ">": {"qos", number, nil}, ">=": {"qos", number, nil},
	} {
		for range 30 {
			var values []*lenient.Text
			var each []filter.Condition
			parse := func(values ...*lenient.Text) filter.Condition {
				conditions, err := filter.Parse([]filter.Filter{{Field: c.field, Op: op, Values: values}}, event.All)
				require.NoError(t, err)
				return conditions[0]
			}
			for range 2 + random.IntN(12) {
				values = append(values, new(lenient.Text(c.value())))
				each = append(each, parse(values[len(values)-1]))
			}
			together := parse(values...)
			for i := range int64(20) {
				var cell any = i - 5
				if c.cell != nil {
					cell = c.cell()
				}
				require.Equal(t, slices.ContainsFunc(each, func(one filter.Condition) bool { return one.KeepsCell(cell) }), together.KeepsCell(cell), "%s %q on %v", op, together.Typed, cell)
			}
		}
	}
}
