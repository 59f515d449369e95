package event_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func TestAnIDHoldsItsTime(t *testing.T) {
	// The broker wrote this message's publish event at that millisecond.
	millis, ok := event.MessageTime("00066371BA8010DDF46C000003B00002")
	require.True(t, ok)
	require.EqualValues(t, 1798189971673, millis)
}

func FuzzMessageID(f *testing.F) {
	for _, seed := range []string{"00066371BA8010DDF46C000003B00002", ` "ffffffffffffffffffffffffffffffff" `, "xyz", "", "\u00a000000000000000000000000000000000\f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		id, err := event.ParseMessageID(typed)
		if err != nil {
			require.NotRegexp(t, `\A[0-9A-Fa-f]{32}\z`, strings.TrimSpace(typed))
			return
		}
		require.Regexp(t, `\A[0-9A-F]{32}\z`, id)
		micros, err := strconv.ParseUint(id[:16], 16, 64)
		require.NoError(t, err)
		millis, ok := event.MessageTime(id)
		require.True(t, ok)
		require.EqualValues(t, micros/1000, millis)
	})
}
