package filter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

var startsWithDate = regexp.MustCompile(`\A[0-9]{4}-[0-9]{2}-[0-9]{2}`).MatchString

// Dates and times are compared digit by digit.
var (
	date = notation{
		before: func(place int) string { return onlyIf(place == 4 || place == 6, "-") },
		rest: func(place int) string {
			return strings.ReplaceAll([]string{"000-00-00", "00-00-00", "0-00-00", "-00-00", "0-00", "-00", "0", ""}[place], "0", "[0-9]")
		},
		number: oneDigit, end: never, notZeros: never,
	}
	// A time's digits are followed by those of its fraction.
	timeOfDay = notation{
		before: func(place int) string { return map[int]string{0: `[Tt ]`, 2: ":?", 4: ":?", 6: `[.,]`}[place] },
		rest:   func(int) string { return `[0-9:.,]*` },
		number: oneDigit, zeros: `[0:.,]*`, notZeros: `[0:.,]*[1-9][0-9:.,]*`,
	}
)

const anyTimeOfDay = `(?:[Tt ][0-9:.,]+)`

// datesInOrder matches ISO dates and times. One without a zone is in UTC, and a date alone is its midnight.
func datesInOrder(order Order, typed string) (string, error) {
	bound, isDate := parseDate(typed)
	if !isDate {
		return "", fmt.Errorf("%q is not a date: give one such as 2027-03-01, or a time such as 2027-03-01T08:00:00Z", typed)
	}
	// In each zone the bound is another local time, on one of three days.
	type day struct{ zones, times []string }
	days := map[string]day{}
	for offset := -12 * time.Hour; offset <= 14*time.Hour; offset += 15 * time.Minute {
		local := bound.Add(offset)
		clock := strings.TrimRight(strings.Replace(local.Format("150405.000000000"), ".", "", 1), "0")
		times := timeOfDay.inOrder(order, strings.Split(clock+onlyIf(clock == "", "0"), ""))
		if offset == 0 && (clock == "" && order&At != 0 || clock != "" && order&Below != 0) {
			times = anyOne([]string{times, ""})
		}
		name := local.Format(time.DateOnly)
		days[name] = day{append(days[name].zones, zoneOf(offset)), append(days[name].times, times+zoneOf(offset))}
	}
	var choices []string
	for _, name := range slices.Sorted(maps.Keys(days)) {
		others := date.inOrder(order&^At, strings.Split(strings.ReplaceAll(name, "-", ""), ""))
		choices = append(choices, others+anyTimeOfDay+anyOne(days[name].zones), name+anyOne(days[name].times))
		if name == bound.Format(time.DateOnly) {
			choices = append(choices, others+"[Zz]?")
		}
	}
	return anyOne(choices), nil
}

func parseDate(typed string) (_ time.Time, isDate bool) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if parsed, err := time.Parse(layout, strings.Replace(strings.ToUpper(typed), " ", "T", 1)); err == nil {
			return parsed.UTC(), true
		}
	}
	return time.Time{}, false
}

func zoneOf(offset time.Duration) string {
	if offset == 0 {
		return `(?:[Zz]| UTC|[+-]00(?::?00)?)?`
	}
	sign, minutes := `\+`, int(offset.Abs().Minutes())
	if offset < 0 {
		sign = "-"
	}
	return fmt.Sprintf("%s%02d(?::?%02d)%s", sign, minutes/60, minutes%60, onlyIf(minutes%60 == 0, "?"))
}
