package timegrid

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFewSpansStillCoverEverySpan(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 13))
	var spans []Span
	for range 300 {
		from := random.Int64N(30 * Day)
		spans = append(spans, Span{From: from, To: from + Minute})
	}
	few := Few(slices.Clone(spans))
	require.LessOrEqual(t, len(few), mostSpans)
	for _, span := range spans {
		require.True(t, slices.ContainsFunc(few, func(wide Span) bool { return wide.Covers(span) }))
	}
}

func TestWithoutLeavesWhatTheOthersDoNotCover(t *testing.T) {
	require.Equal(t, []Span{{0, 2}, {4, 6}, {22, 25}}, Without([]Span{{20, 25}, {0, 10}}, []Span{{6, 22}, {2, 4}, {30, 40}}))
	require.Empty(t, Without([]Span{{3, 5}, {9, 7}}, []Span{{0, 5}}))
}

func TestOverlapKeepsWhatBothCover(t *testing.T) {
	require.Equal(t, []Span{{2, 4}, {6, 10}, {20, 22}}, Overlap([]Span{{20, 25}, {0, 10}}, []Span{{6, 22}, {2, 4}, {30, 40}}))
	require.Empty(t, Overlap([]Span{{3, 5}, {9, 7}}, []Span{{5, 10}}))
}
