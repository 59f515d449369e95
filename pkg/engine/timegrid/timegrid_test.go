package timegrid_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestStepAtLeast(t *testing.T) {
	for length, want := range map[int64]int64{
		0: 1000, 1000: 1000, 1001: 5000, 14_999: 15_000, 30_000: 60_000, 600_000: 900_000,
		3_600_001: 21_600_000, 21_600_001: 86_400_000, 86_400_001: 172_800_000,
	} {
		require.Equal(t, want, timegrid.StepAtLeast(length), length)
	}
}

func zone(t *testing.T, name string) *time.Location {
	loaded, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loaded
}

func TestBucketsAcrossClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone, from string
		step       int64
		want       []string
	}{
		{"America/New_York", "2025-11-02T00:30:00-04:00", timegrid.Hour, []string{"02 00:00 -04", "02 01:00 -04", "02 01:00 -05", "02 02:00 -05"}},
		{"America/New_York", "2025-03-09T01:30:00-05:00", timegrid.Hour, []string{"09 01:00 -05", "09 03:00 -04", "09 04:00 -04"}},
		{"America/New_York", "2025-11-02T05:59:00-05:00", 6 * timegrid.Hour, []string{"02 00:00 -04", "02 06:00 -05", "02 12:00 -05"}},
		// Midnight comes twice, and then not at all.
		{"America/Havana", "2025-11-02T12:00:00-05:00", timegrid.Day, []string{"02 00:00 -04", "03 00:00 -05"}},
		{"America/Havana", "2025-03-08T12:00:00-05:00", timegrid.Day, []string{"08 00:00 -05", "09 01:00 -04", "10 00:00 -04"}},
		{"Asia/Kolkata", "2025-01-01T10:10:00+05:30", timegrid.Hour, []string{"01 10:00 +05", "01 11:00 +05"}},
		{"Europe/Berlin", "2040-12-30T12:00:00+01:00", timegrid.Day, []string{"30 00:00 +01", "31 00:00 +01", "01 00:00 +01"}},
	} {
		from, err := time.Parse(time.RFC3339, c.from)
		require.NoError(t, err)
		buckets := timegrid.NewBuckets(timegrid.Span{From: from.UnixMilli(), To: from.UnixMilli() + 5*c.step}, c.step, zone(t, c.zone))
		var starts []string
		for i := range c.want {
			starts = append(starts, time.UnixMilli(buckets.Start(i)).In(zone(t, c.zone)).Format("02 15:04 -07"))
		}
		require.Equal(t, c.want, starts, c.zone)
	}
}

func TestSlicesCoverTheSpanOnceAndStayInsideABucket(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	zones := []string{"UTC", "Europe/Berlin", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago"}
	for range 300 {
		from := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli() + random.Int64N(365*timegrid.Day)
		span := timegrid.Span{From: from, To: from + 1 + random.Int64N(timegrid.Second<<random.IntN(25))}
		buckets := timegrid.NewBuckets(span, timegrid.StepFor(span, 0, 1+random.Int64N(60)), zone(t, zones[random.IntN(len(zones))]))
		policy, closed := timegrid.DefaultPolicy, timegrid.Span{To: from + random.Int64N(2*span.Length())}
		chunks := func(length int64, buckets timegrid.Buckets) []timegrid.Grid {
			return timegrid.Aligned(span, policy.Width(length, buckets)).WithNarrowEnds(closed).Chunks(1 + random.Int64N(span.Length()))
		}
		for name, grids := range map[string][]timegrid.Grid{"total": chunks(span.Length()/24, timegrid.Buckets{}), "series": chunks(buckets.Step, buckets), "buckets": buckets.Grids()} {
			reached := span.From
			for _, grid := range grids {
				require.Equal(t, reached, grid.From, name)
				for ; reached < grid.To; reached = min(grid.SliceAt(reached).To, grid.To) {
					one := grid.SliceAt(reached)
					if one.From != reached && reached != span.From || name != "buckets" && one.From%one.Length() != 0 {
						t.Fatalf("%s: slice %v overlaps its neighbour, or is not aligned", name, one)
					}
					if name != "total" && buckets.Index(one.From) != buckets.Index(one.To-1) {
						t.Fatalf("%s: slice %v crosses a bucket's edge", name, one)
					}
				}
			}
			require.Equal(t, span.To, reached, name)
		}
	}
}

func TestHalvesCoverASpanDownToAMinute(t *testing.T) {
	for from := int64(-90_001); from < 90_000; from += 9_999 {
		for _, length := range []int64{timegrid.Minute + 1, 90 * timegrid.Second, 2*timegrid.Minute - 1, 2 * timegrid.Minute, timegrid.Day + 7} {
			halves := timegrid.Span{From: from, To: from + length}.Halves()
			cut := halves[0].To
			require.Equal(t, []timegrid.Span{{From: from, To: cut}, {From: cut, To: from + length}}, halves)
			require.False(t, halves[0].Empty() || halves[1].Empty(), halves)
			require.Zero(t, cut%timegrid.Minute)
			require.InDelta(t, from+length/2, cut, float64(timegrid.Minute/2))
		}
		require.Nil(t, timegrid.Span{From: from, To: from + timegrid.Minute}.Halves())
	}
}
