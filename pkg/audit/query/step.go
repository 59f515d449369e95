package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

const (
	defaultPoints = 1000
	maxBuckets    = 200_000
)

func (p *parser) step() (err error) {
	if p.Zone, err = parseZone(p.saved.Timezone.Trimmed()); err != nil || p.View != answer.Series {
		return lenient.At(Timezone.Name, err)
	}
	interval, points := max(p.request.Interval.Milliseconds(), 0), max(p.request.MaxPoints, 0)
	if interval == 0 || points == 0 {
		savedInterval, intervalErr := p.saved.IntervalMs.Int("intervalMs", 0, maxWhole)
		savedPoints, pointsErr := p.saved.MaxDataPoints.Int("maxDataPoints", 0, maxWhole)
		if err := errors.Join(intervalErr, pointsErr); err != nil {
			return err
		}
		interval, points = cmp.Or(interval, int64(savedInterval)), cmp.Or(points, int64(savedPoints))
	}
	if interval == 0 {
		points = cmp.Or(points, defaultPoints)
	}
	if p.Step = timegrid.StepFor(p.Span, interval, cmp.Or(points, math.MaxInt64)); p.Span.Length()/p.Step > maxBuckets {
		return fmt.Errorf("the series would have more than %d points: shorten the time range or raise the interval", maxBuckets)
	}
	return nil
}

var wordStart = regexp.MustCompile(`(^|[/_-])[a-z]`)

func parseZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	// The second spelling turns "america/new york" into America/New_York.
	for _, spelling := range []string{name, wordStart.ReplaceAllStringFunc(strings.ReplaceAll(strings.ToLower(name), " ", "_"), strings.ToUpper)} {
		// "Local" would be the zone of Grafana's host, which the person who asks cannot see.
		if zone, err := time.LoadLocation(spelling); err == nil && zone != time.Local {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: give an IANA name such as Europe/Berlin or Asia/Kolkata, or UTC", name)
}
