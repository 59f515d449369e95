package mapper_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// An op cannot lack a case here, because a condition's SQL follows from its tests alone.
func TestAConditionsSQLDoesNotDependOnItsOpsName(t *testing.T) {
	reader := mapper.Reader{Table: scripted.Table(layout.All[0]), Events: event.All}
	written := map[sqlgen.Expr]filter.Op{}
	for _, op := range filter.Ops {
		example := cmp.Or(map[filter.Op]string{
			filter.TopicFilter: `"topic", "values": "a/+"`, filter.Covers: `"topic", "values": "a/b"`, filter.CIDR: `"ip", "values": "10.0.0.0/8"`,
			filter.Overlaps: `"topic", "values": "a/#"`, filter.SameAs: `"topic.2", "values": "clientid"`,
		}[op.Op], `"keepalive", "values": "60"`)
		var typed filter.Filter
		require.NoError(t, json.Unmarshal(fmt.Appendf(nil, `{"op": %q, "field": %s}`, op.Op, example), &typed))
		conditions, err := filter.Parse([]filter.Filter{typed}, event.All)
		require.NoError(t, err)
		sql := reader.Where(conditions...)
		require.NotContains(t, written, sql, "%s is written as %s is", op.Op, written[sql])
		written[sql], conditions[0].Op = op.Op, "unheard of"
		require.Equal(t, sql, reader.Where(conditions...))
	}
}
