package lenient

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/gtime"
)

// ParseSeconds reads a number of seconds, or a length of time with one of Grafana's units, such as 90s, 5m or 1d.
func ParseSeconds(text string) (float64, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return seconds, nil
	}
	length, err := gtime.ParseDuration(text)
	return length.Seconds(), err
}

// ParseInstant reads milliseconds since 1970, or a time in RFC 3339, as the former.
func ParseInstant(text string) (float64, error) {
	if instant, err := time.Parse(time.RFC3339, text); err == nil {
		return float64(instant.UnixMilli()), nil
	}
	return strconv.ParseFloat(text, 64)
}

// Seconds reads a length of time of 0 to most whole seconds. Blank is the fallback.
func (t Text) Seconds(name string, fallback, most int) (int, error) {
	if t.Trimmed() == "" {
		return fallback, nil
	}
	n, err := ParseSeconds(t.Trimmed())
	if err != nil || n != math.Trunc(n) || n < 0 || n > float64(most) {
		longest := gtime.FormatInterval(time.Duration(most) * time.Second)
		return 0, At(name, fmt.Errorf("%s is %q: give a whole number of seconds, or a length such as 90s, 5m or 6h, up to %s", name, t, longest))
	}
	return int(n), nil
}
