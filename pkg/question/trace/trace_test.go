package trace

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func TestAMessageIsOneTraceWithASpanForEachSubscriber(t *testing.T) {
	spans := spansOf([]fate{
		{message: "m", subscriber: new("deaf"), outcome: event.OutcomeUnacked, received: 10, at: 14, lastSend: 40},
		{message: "m", subscriber: new("quick"), outcome: event.OutcomeAcked, received: 10, at: 12, acked: 15},
	})
	var got []string
	for _, span := range spans {
		got = append(got, fmt.Sprint(span.Client, " ", span.Start, span.End, span.Failed, span.Parent == spans[0].ID))
	}
	require.Equal(t, []string{"(none) 10 40 false false", "quick 12 15 false true", "deaf 14 40 true true"}, got)
}
