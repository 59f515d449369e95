package answer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// The labels that stand for no value of a field.
const (
	NoValue     = "(none)"
	OtherValues = "(other)"
)

var looksReserved = regexp.MustCompile(`\A"*\((?:none|other)\)"*\z`)

// Label puts quotes around a value that could pass for a reserved label: a device may call itself "(none)", and two
// groups with the same labels would put an alert rule in error.
func Label(value string) string {
	if looksReserved.MatchString(value) {
		return `"` + value + `"`
	}
	return value
}

// Unlabel undoes Label.
func Unlabel(label string) string {
	if looksReserved.MatchString(label) && strings.HasPrefix(label, `"`) {
		return label[1 : len(label)-1]
	}
	return label
}

// Labels gives the label of each cell.
func Labels(cells [][]byte) []string {
	labels := make([]string, len(cells))
	for i, cell := range cells {
		if labels[i] = NoValue; cell != nil {
			labels[i] = Label(string(cell))
		}
	}
	return labels
}

// InUTC writes a time for a sentence, which does not know its reader's zone.
func InUTC(millis int64) string { return Instant(millis).Format("2006-01-02 15:04:05 UTC") }

var unitNames = map[int64]string{timegrid.Day: "day", timegrid.Hour: "hour", timegrid.Minute: "minute"}

// InWords writes a length of time for a sentence.
func InWords(millis int64) string {
	for _, unit := range []int64{timegrid.Day, timegrid.Hour, timegrid.Minute} {
		if millis > 0 && millis%unit == 0 {
			return Plural(millis/unit, unitNames[unit])
		}
	}
	return fmt.Sprintf("%g s", Seconds(millis))
}

// Roughly writes a length of time in the largest unit of which there are at least two.
func Roughly(length time.Duration) string {
	for _, unit := range []int64{timegrid.Day, timegrid.Hour, timegrid.Minute} {
		if length.Milliseconds() >= 2*unit {
			return Plural(length.Milliseconds()/unit, unitNames[unit])
		}
	}
	return fmt.Sprintf("%d s", length/time.Second)
}

// Sentence makes one of an error or its text. It leaves the case alone where that starts with a setting's name or a host.
func Sentence(problem any) string {
	text := strings.ReplaceAll(fmt.Sprint(problem), "\n", "; ")
	if first, _, _ := strings.Cut(text, " "); slices.Contains([]string{"the", "this", "unknown", "user", "table"}, first) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// Plural writes a count with its noun, which must take a plain s.
func Plural(count int64, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// Quoted puts each text in quotes, so that its spaces show.
func Quoted(texts []string) (all []string) {
	for _, text := range texts {
		all = append(all, strconv.Quote(text))
	}
	return all
}

// Listed names the first few of some things, and counts the rest.
func Listed(things []string) string {
	const shown = 3
	if len(things) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(things[:shown], ", "), len(things)-shown)
	}
	return strings.Join(things, ", ")
}
