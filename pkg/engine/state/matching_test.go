package state

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
)

func TestAMatchingKeepsUpWithBothSides(t *testing.T) {
	dice, logged, tracked := rand.New(rand.NewPCG(1, 0)), &intern.Table{}, &intern.Table{}
	var m matcher
	for round := range 300 {
		if round%100 == 99 {
			logged = &intern.Table{}
		}
		[]*intern.Table{logged, tracked}[dice.IntN(2)].Number(fmt.Append(nil, dice.IntN(80)))
		want := matching{tracked: make([]uint32, logged.Last()+1), last: tracked.Last()}
		for number := range want.tracked {
			want.tracked[number] = tracked.Find(logged.Text(uint32(number)))
		}
		for number := uint32(1); number <= tracked.Last(); number++ {
			if logged.Find(tracked.Text(number)) == 0 {
				want.unlogged = append(want.unlogged, number)
			}
		}
		require.Equal(t, want, m.match(logged, tracked))
	}
}
