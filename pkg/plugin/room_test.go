package plugin

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

func TestAListThatIsTooLargeToReadIsAskedForAgainWithALowerLimit(t *testing.T) {
	for _, isList := range []bool{true, false} {
		got, err := room{frameBytes: mostFrameBytes, queries: 1}.fit(t.Context(), query.Request{RowLimit: 10_000}, func(_ context.Context, request query.Request) (got framed, err error) {
			if request.RowLimit > 600 {
				err = fetch.ErrTooManyBytes
			}
			return framed{frames: frames.Of(answer.Result{}), isList: isList}, err
		})
		if isList {
			require.NoError(t, err)
			require.Contains(t, got.doubt, "The limit was lowered")
		} else {
			require.ErrorIs(t, err, fetch.ErrTooManyBytes, "a lower limit reads no less of a count")
		}
	}
}
