package counting

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestASharedRowFallsUnderTheRightPartOfARatio(t *testing.T) {
	reader := mapper.Reader{Table: scripted.Table(layout.All[0])}
	losses := outcomes{own: reader.Of(event.Drops), read: event.Drops | event.Delivered, conditions: []filter.Condition{filter.Is(event.Class, event.Loss)}, isRatio: true}
	deniedPublishes := outcomes{own: reader.Of(event.Authorized), read: event.Authorized, isRatio: true}
	deniedPublishes.conditions = []filter.Condition{filter.Is(event.Result, event.Deny), filter.Is(event.Action, event.Publish)}
	for _, c := range []struct {
		outcomes
		row  string
		want rollup.Tally
	}{
		{losses, "delivery.dropped,queue_full,null,null,5", rollup.Tally{Numerator: 5}},
		{losses, "message.dropped,no_subscribers,null,null,5", rollup.Tally{Remainder: 5}},
		{losses, "message.delivered,null,null,null,5", rollup.Tally{Remainder: 5}},
		{losses, "client.disconnected,tcp_closed,null,null,5", rollup.Tally{}},
		{deniedPublishes, "client.check_authz_complete,null,publish,deny,5", rollup.Tally{Numerator: 5}},
		{deniedPublishes, "client.check_authz_complete,null,publish,allow,5", rollup.Tally{Remainder: 5}},
		{deniedPublishes, "client.check_authz_complete,null,subscribe,allow,5", rollup.Tally{}},
	} {
		_, got := c.shared(nil).Decode(scripted.Row(c.row))
		require.Equal(t, c.want, got, c.row)
	}
	require.Nil(t, losses.shared([]event.Field{event.Topic}), "the shared count has no topics")
}
