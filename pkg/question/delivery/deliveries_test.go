package delivery

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestOnlyAWindowThatMayHoldPendingDeliveriesNamesTheTime(t *testing.T) {
	r := pairing{&query.Run{Query: query.Query{AckWindow: 60_000}, Session: &fetch.Session{Now: 100_999}}}
	// A closed slice's statement must not change with the clock, or it could not be cached.
	require.Equal(t, sqlgen.True, r.settled(mapper.Fixed(timegrid.Span{To: 40_000})))
	require.Equal(t, sqlgen.Expr("at_ms < 40000"), r.settled(mapper.Fixed(timegrid.Span{To: 40_001})))
	require.Contains(t, r.settled(mapper.Symbolic), "now()")
}

func TestASubscribersIDMayHoldSpaces(t *testing.T) {
	require.Equal(t, []string{"00AB", "00AB a b", "00AB c"}, isAmong([]string{"00AB a b", "00AB c"}, "m", "s").Render(sqlgen.GreptimeDB).Args)
}
