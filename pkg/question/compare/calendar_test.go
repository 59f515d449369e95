package compare

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// scoreAt draws a count for a time and for each of so many days before it, with the noise of a count, and scores the first.
// It gives NaN for no score.
func scoreAt(draw *rand.Rand, at time.Time, length time.Duration, days int, mean func(time.Time) float64, incident float64) float64 {
	count := func(mean float64) rollup.Reading {
		return rollup.Reading{Value: max(math.Round(mean+math.Sqrt(mean)*draw.NormFloat64()), 0), Unit: 1, Defined: true}
	}
	c, readings := calendar{clocks: []clock{{}}, knowsWeek: true}, []rollup.Reading{count(incident * mean(at))}
	for back := 1; back <= days; back++ {
		if back <= 6 || back%7 == 0 {
			c.clocks[0].periods = append(c.clocks[0].periods, period{back: int64(back) * timegrid.Day, place: len(readings), isPlain: back <= 6})
			readings = append(readings, count(mean(at.AddDate(0, 0, -back))))
		}
	}
	m := momentAt(timegrid.Span{From: at.UnixMilli(), To: at.Add(length).UnixMilli()}, time.UTC)
	m.isCounted = true
	return *cmp.Or(c.fitAt(m, readings, 0).judge(&query.Query{Comparison: query.Comparison{Baseline: query.Score}}, readings[0]), new(math.NaN()))
}

func TestAWeekIsOrdinaryAnywhereAndAnIncidentIsNot(t *testing.T) {
	monday := time.Date(2025, 6, 9, 0, 30, 0, 0, time.UTC)
	for _, fleet := range []struct {
		hoursEast int
		rests     time.Weekday
		share     float64
	}{{0, time.Saturday, 1}, {0, time.Saturday, 0.3}, {0, time.Saturday, 0.85}, {9, time.Saturday, 0.3}, {-8, time.Saturday, 0.3}, {3, time.Friday, 0.3}} {
		mean := func(at time.Time) float64 {
			if (at.Add(time.Duration(fleet.hoursEast)*time.Hour).Weekday()-fleet.rests+7)%7 < 2 {
				return 1000 * fleet.share
			}
			return 1000
		}
		// Six days are what a table with a TTL of seven has.
		for _, days := range []int{6, 7, 21} {
			const draws = 7 * 24 * 6
			draw, notOrdinary, alarms, missed := rand.New(rand.NewPCG(1, uint64(days))), 0, 0, map[float64]int{}
			for i := range draws {
				at := monday.Add(time.Duration(i) * time.Hour)
				if score := math.Abs(scoreAt(draw, at, time.Minute, days, mean, 1)); score > 6 {
					alarms++
				} else if score > 4 {
					notOrdinary++
				}
				for _, incident := range []float64{0.3, 0.5, 3} {
					if math.Abs(scoreAt(draw, at, time.Minute, days, mean, incident)) < 4 {
						missed[incident]++
					}
				}
			}
			name := fmt.Sprint(fleet, days)
			require.LessOrEqual(t, 500*alarms, draws, name)
			require.LessOrEqual(t, 100*notOrdinary, draws, name)
			require.LessOrEqual(t, 50*missed[0.5], draws, name)
			// Under a week, one quiet day cannot tell a busy Saturday from a fleet that rests on Sundays only.
			if days >= 7 {
				require.LessOrEqual(t, 100*max(missed[0.3], missed[3]), draws, name)
			}
		}
	}
}

func TestADayThatHoldsAPartOfAWeekendIsOrdinary(t *testing.T) {
	ofDay := func(from time.Time) (sum float64) {
		for hour := range time.Duration(24) {
			if day := from.Add(hour * time.Hour).Weekday(); day == time.Saturday || day == time.Sunday {
				sum += 300
			} else {
				sum += 1000
			}
		}
		return sum
	}
	draw := rand.New(rand.NewPCG(2, 0))
	for _, days := range []int{6, 7, 21} {
		for hour := range time.Duration(7 * 24) {
			from := time.Date(2025, 6, 9, 0, 0, 0, 0, time.UTC).Add(hour * time.Hour)
			score := scoreAt(draw, from, 24*time.Hour, days, ofDay, 1)
			if isPartlyWeekend := ofDay(from) < 24*1000; days < 7 && isPartlyWeekend && from.Hour() > 0 && math.IsNaN(score) {
				continue // No earlier day is like it.
			}
			require.Less(t, math.Abs(score), 6.0, "%s after %d days", from, days)
			if days >= 7 {
				require.Less(t, scoreAt(draw, from, 24*time.Hour, days, ofDay, 0.2), -6.0, "%s after %d days", from, days)
			}
		}
	}
}
