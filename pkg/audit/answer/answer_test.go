package answer

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAValueNeverTakesAReservedLabel(t *testing.T) {
	seen := map[string]bool{NoValue: true, OtherValues: true}
	for _, value := range []string{"", "none", "(none)", `"(none)"`, `""(none)`, `(none)"`, "(other)", `"(other)"`, `"dev"`} {
		label := Label(value)
		require.False(t, seen[label], "%s is taken", label)
		require.Equal(t, value, Unlabel(label))
		seen[label] = true
	}
}

func TestACutIsSaidOnceAndOnlyIfItHappened(t *testing.T) {
	var result Result
	require.Equal(t, []int{3, 2, 1}, KeepNewest(&result, []int{3, 2, 1}, 3))
	require.Empty(t, result.Notices)
	for range 2 {
		require.Equal(t, []int{3, 2}, KeepNewest(&result, []int{3, 2, 1}, 2))
	}
	require.Len(t, result.Notices, 1)
	require.Equal(t, Truncated, result.Notices[0].Code)
	require.True(t, result.Notices[0].Warning)
}

func TestLengthsOfTimeTakeTheLargestWholeUnit(t *testing.T) {
	for millis, want := range map[int64]string{0: "0 s", 1500: "1.5 s", 60_000: "1 minute", 5_400_000: "90 minutes", 172_800_000: "2 days"} {
		require.Equal(t, want, InWords(millis))
	}
}
