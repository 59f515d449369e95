package audit

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // Grafana's host may have no zone files.

	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

const (
	defaultPoints = 1000
	maxBuckets    = 200_000
)

func (q *query) parseBuckets(saved savedQuery, request Request) error {
	zone, err := parseZone(saved.Timezone.Trimmed())
	if err != nil || q.view != Series {
		return err
	}
	interval, points := request.Interval.Milliseconds(), request.MaxPoints
	if interval <= 0 || points <= 0 {
		savedInterval, intervalErr := saved.IntervalMs.Int("intervalMs", 0, maxWhole)
		savedPoints, pointsErr := saved.MaxDataPoints.Int("maxDataPoints", 0, maxWhole)
		if err := errors.Join(intervalErr, pointsErr); err != nil {
			return err
		}
		interval, points = firstPositive(interval, int64(savedInterval)), firstPositive(points, int64(savedPoints))
	}
	if interval <= 0 {
		points = firstPositive(points, defaultPoints)
	}
	step := slice.StepFor(q.span, interval, firstPositive(points, math.MaxInt64))
	if q.span.Length()/step > maxBuckets {
		return fmt.Errorf("the series would have more than %d points: shorten the time range or raise the interval", maxBuckets)
	}
	q.buckets = slice.NewBuckets(q.span, step, zone)
	return nil
}

func firstPositive(first, second int64) int64 {
	if first > 0 {
		return first
	}
	return second
}

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	// "Local" would be the zone of Grafana's host, which the person who asks cannot see.
	for _, spelling := range []string{name, titleCase(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil && zone != time.Local {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: give an IANA name such as Europe/Berlin or Asia/Kolkata, or UTC", name)
}

// titleCase turns "america/new york" into America/New_York.
func titleCase(name string) string {
	letters := []byte(strings.ReplaceAll(strings.ToLower(name), " ", "_"))
	for i, letter := range letters {
		if letter >= 'a' && letter <= 'z' && (i == 0 || strings.ContainsRune("/_-", rune(letters[i-1]))) {
			letters[i] -= 'a' - 'A'
		}
	}
	return string(letters)
}
