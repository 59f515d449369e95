package cohorts

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPassOverTheFleetStopsSoonAfterItIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c, read := census{sources: make([]source, 10*checkEvery)}, 0
	for range c.eachSource(ctx) {
		if read++; read == 5 {
			cancel()
		}
	}
	require.Equal(t, checkEvery, read)
}
