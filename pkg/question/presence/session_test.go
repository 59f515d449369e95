package presence

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestADisconnectEndsTheConnectFromItsOwnAddress(t *testing.T) {
	history := History{Rows: []Connection{
		{At: 10, peer: "a:1", IsConnect: true},
		{At: 20, peer: "b:1", IsConnect: true},
		{At: 21, peer: "a:1", Reason: "takenover"},
		{At: 30, peer: "b:1", Reason: "normal"},
		{At: 40, peer: "c:1", IsConnect: true},
		{At: 50, peer: "d:1", IsConnect: true},
	}}
	var got []string
	for _, one := range history.Sessions() {
		for _, part := range one.stretches(timegrid.Span{To: 60}) {
			got = append(got, fmt.Sprint(part.From, part.To, " ", part.phase.state()))
		}
	}
	require.Equal(t, []string{"10 20 online", "20 30 online", "30 40 offline", "40 50 unknown", "50 60 online"}, got)
}
