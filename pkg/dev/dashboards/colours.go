package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/mqttaudit/emqx-audit/pkg/question/diagnose"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A colour has one meaning on every dashboard.
const (
	lost     = "red"
	troubled = "orange"
	healthy  = "green"
	neutral  = "blue"
	harmless = "#8e8e9a"
	replaced = "purple"
	imposed  = "dark-yellow"
)

// These only tell apart the lines or bars of one graph, where shades of one colour would look alike.
const (
	second = "purple"
	third  = "#1f9ea8"
	fourth = "dark-yellow"
)

// barColours take the place of the wordColours that are alike.
var barColours = map[string]map[string]string{
	"reason":  {"queue_full": lost, "expired": second, "qos0_msg": third, "receive_maximum_exceeded": fourth},
	"outcome": {"answered": healthy, "pending": neutral, "unanswered": troubled, "unacked": second, "dropped": lost, "notSent": third},
}

// laneColours do not take a client that is away for one in trouble: it may have said goodbye.
var laneColours = map[string]string{"online": healthy, "offline": neutral, "unknown": harmless}

var stateColours = map[string]string{"online": healthy, "offline": troubled, "unknown": harmless}

// wordColours holds, for each column of fixed words, the colour of each word.
var wordColours = map[string]map[string]string{
	"class": {
		"loss": lost, "unrouted": harmless, "intended": neutral,
		"clean": healthy, "network": troubled, "replaced": replaced, "admin": imposed, "protocol": "#d65db1", "other": harmless,
		"credentials": troubled, "capacity": third,
	},
	// Those of drops only.
	"reason":   {"queue_full": lost, "expired": lost, "qos0_msg": lost, "receive_maximum_exceeded": lost, "no_subscribers": harmless},
	"finding":  eachFinding(findingColour),
	"recorded": {"true": "text", "false": harmless},
	"severity": {"critical": lost, "warning": troubled, "info": neutral},
	"state":    stateColours, "publisher_state": stateColours, "subscriber_state": stateColours,
	"outcome": {
		"answered": healthy, "unanswered": troubled,
		"acked": healthy, "sent": neutral, "pending": neutral, "unacked": troubled, "denied": troubled, "notSent": troubled, "unknown": harmless,
		// The reason beside it says whether a drop was a loss.
		"dropped": "text",
	},
}

// wordTexts holds what the reader sees in place of a column's codes.
var wordTexts = map[string]map[string]string{
	"finding":  eachFinding(func(f *diagnose.Finding) string { return f.Title }),
	"outcome":  {"notSent": "not sent"},
	"ended_by": {"cleanStart": "clean start"},
	"recorded": {"true": "yes", "false": "no"},
}

func eachFinding(say func(*diagnose.Finding) string) map[string]string {
	byCode := map[string]string{}
	for _, finding := range diagnose.Findings {
		byCode[finding.Code] = say(finding)
	}
	return byCode
}

func findingColour(f *diagnose.Finding) string {
	switch {
	case f.IsLoss:
		return lost
	case f.Severity == event.Info:
		return harmless
	}
	return troubled
}

func mappings(colours, texts map[string]string) []dashboard.ValueMapping {
	options := map[string]dashboard.ValueMappingResult{}
	for word, colour := range colours {
		options[word] = dashboard.ValueMappingResult{Color: &colour}
	}
	for word, text := range texts {
		options[word] = dashboard.ValueMappingResult{Color: options[word].Color, Text: &text}
	}
	return []dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: options}}}
}

func fixed(colour string) *dashboard.FieldColor {
	return &dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &colour}
}

// scale is how a number is written and coloured.
type scale struct {
	// noun heads a ranking's numbers, where the measure's own title would only be "Count".
	noun, unit string
	decimals   *float64
	max        *float64
	// steps start at 0, unless the scale is signed.
	steps  []dashboard.Threshold
	signed bool
	// isWide leaves a ranking's header room for the words that the back end adds where the table has deleted a part of the range.
	isWide bool
	// words are shown in place of the numbers.
	words []dashboard.ValueMapping
}

func from(value float64, colour string) dashboard.Threshold {
	return dashboard.Threshold{Value: &value, Color: colour}
}

// count is written in full: the unit "short" would round it.
func count(colour string) scale {
	return scale{unit: "locale", decimals: new(0.0), steps: []dashboard.Threshold{from(0, colour)}}
}

// faults is a count that should be 0.
func faults(colour string) scale {
	s := count(healthy)
	s.steps = append(s.steps, from(1, colour))
	return s
}

func (s scale) of(noun string) scale {
	s.noun = noun
	return s
}

func (s scale) wide() scale {
	s.isWide = true
	return s
}

func share(steps ...dashboard.Threshold) scale {
	return scale{unit: "percentunit", decimals: new(2.0), max: new(1.0), steps: steps}
}

var (
	// successShare is never red, as what is offline or unacknowledged need not be lost.
	successShare = share(from(0, troubled), from(0.99, healthy))
	// partialShare is never green either, as it leaves some losses out.
	partialShare = share(from(0, troubled), from(0.99, neutral))
	milliseconds = scale{unit: "ms", steps: []dashboard.Threshold{from(0, neutral)}}
	timeDown     = scale{unit: "s", steps: []dashboard.Threshold{from(0, neutral)}}
	staleness    = scale{unit: "s", steps: []dashboard.Threshold{from(0, healthy), from(60, troubled), from(staleAfter.Seconds(), lost)}}
)

func (s scale) config(empty string) dashboard.FieldConfig {
	// Grafana gives a missing number the base step's colour, which must not say that all is well.
	steps := append([]dashboard.Threshold{{Color: harmless}}, s.steps...)
	least := new(0.0)
	if s.signed {
		least = nil
	}
	return dashboard.FieldConfig{
		Unit: &s.unit, Decimals: s.decimals, Min: least, Max: s.max, NoValue: &empty, Mappings: s.words,
		Color:      &dashboard.FieldColor{Mode: dashboard.FieldColorModeIdThresholds},
		Thresholds: &dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: steps},
	}
}
