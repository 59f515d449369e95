package cache_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestRowsComeBackAsTheyWentIn(t *testing.T) {
	want := [][][]byte{{nil, {}, []byte("a")}, {make([]byte, 300), nil, {0}}}
	var rows cache.Rows
	for _, row := range want {
		rows.Append(row)
	}
	var got [][][]byte
	for row := range rows.All() {
		got = append(got, slices.Clone(row))
	}
	require.Equal(t, want, got)
}

// read stands in for a statement: each slice's one row is as long as the seconds of it that were read.
func read(grid timegrid.Grid) cache.Parts {
	parts := cache.Parts{}
	for at := grid.From; at < grid.To; at = grid.SliceAt(at).To {
		parts.Append(grid.SliceAt(at).From, [][]byte{make([]byte, grid.SliceAt(at).Within(grid.Span).Length()/timegrid.Second)})
	}
	return parts
}

func TestEverySecondIsServedOrReadExactlyOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, size := range []int64{0, 10_000, 1 << 20} {
		held, now, reread := cache.NewCache(size), 2*timegrid.Day, int64(0)
		for round := range 300 {
			now += timegrid.Second * random.Int64N(120)
			span, closed := timegrid.Span{From: now - 6*timegrid.Hour, To: now}, timegrid.Span{To: now - 6*timegrid.Minute}
			scope := held.Scope("seconds", closed)
			kept, missing, err := scope.Split(t.Context(), timegrid.Aligned(span, 15*timegrid.Minute).WithNarrowEnds(closed))
			require.NoError(t, err)
			all := []cache.Parts{kept}
			for _, grid := range missing {
				all = append(all, read(grid))
				scope.Keep(grid, read(grid))
				reread += grid.Length() * int64(min(round, 1))
			}
			seconds := 0
			for _, parts := range all {
				for _, rows := range parts {
					for row := range rows.All() {
						seconds += len(row[0])
					}
				}
			}
			require.Equal(t, 6*3600, seconds)
			require.LessOrEqual(t, held.Bytes(), size)
		}
		if size == 1<<20 {
			require.Less(t, reread/299, 10*timegrid.Minute, "a refresh reads the open minutes and little more")
		}
	}
}

func TestAReadBegunBeforeADropCannotFillTheCache(t *testing.T) {
	held, grid := cache.NewCache(1<<20), timegrid.Aligned(timegrid.Span{To: timegrid.Hour}, timegrid.Minute)
	before := held.Scope("a", grid.Span)
	held.Drop()
	before.Keep(grid, read(grid))
	kept, missing, err := held.Scope("a", grid.Span).Split(t.Context(), grid)
	require.NoError(t, err)
	require.Empty(t, kept)
	require.Equal(t, []timegrid.Grid{grid}, missing)
}

// counted ends once it has been asked so many times. Split asks once for each slice that it looks for.
type counted struct {
	context.Context
	asked, most int
}

func (c *counted) Err() error {
	if c.asked++; c.asked > c.most {
		return context.Canceled
	}
	return nil
}

func TestSplittingALongRangeLooksOnceForEachSliceAndCanBeCancelled(t *testing.T) {
	const days = 20_000
	all := timegrid.Span{To: days * timegrid.Day}
	scope, grid := cache.NewCache(1<<20).Scope("a", all), timegrid.Aligned(all, timegrid.Day).WithNarrowEnds(all)
	lastHour := timegrid.Aligned(timegrid.Span{From: all.To - timegrid.Hour, To: all.To}, timegrid.Minute)
	scope.Keep(lastHour, read(lastHour))

	patient := &counted{Context: t.Context(), most: days + 24*60}
	kept, missing, err := scope.Split(patient, grid)
	require.NoError(t, err, "only the day that has minutes is searched for them")
	require.Len(t, kept, 60)
	require.Len(t, missing, 1)

	impatient := &counted{Context: t.Context(), most: 10}
	_, _, err = scope.Split(impatient, grid)
	require.ErrorIs(t, err, context.Canceled)
	require.Equal(t, 11, impatient.asked)
}
