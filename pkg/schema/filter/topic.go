package filter

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const sharePrefix = `(?:\$share/[^/+#]+/|\$queue/)`

// SplitShare parts a subscription's filter into its shared group, which may be nil, and the rest. EMQX takes $queue/
// for a group of that name.
func SplitShare(topicFilter []byte) (group, rest []byte) {
	if rest, isQueue := bytes.CutPrefix(topicFilter, []byte("$queue/")); isQueue && len(rest) > 0 {
		return []byte("$queue"), rest
	}
	if named, isShared := bytes.CutPrefix(topicFilter, []byte("$share/")); isShared {
		if group, rest, _ = bytes.Cut(named, []byte("/")); len(group) > 0 && len(rest) > 0 && !bytes.ContainsAny(group, "+#") {
			return group, rest
		}
	}
	return nil, topicFilter
}

// IsShared reports whether a subscription's filter begins with $share/group/ or $queue/.
func IsShared(topicFilter string) bool { return withoutShare(topicFilter) != topicFilter }

// Covering gives a test for whether a subscription's filter, less any share prefix, matches a topic.
func Covering(topicFilter string) *regexp.Regexp {
	pattern, err := topicsMatching(withoutShare(topicFilter))
	if err != nil {
		pattern = never // The broker accepts no such filter, so it matches nothing.
	}
	return regexp.MustCompile(`\A(?:` + pattern + `)\z`)
}

// CheckTopicFilter says what is wrong with an MQTT filter, if anything.
func CheckTopicFilter(topicFilter string) error {
	_, err := topicsMatching(topicFilter)
	return err
}

// Relate reports whether some topic of an MQTT filter matches another, and whether all do.
func Relate(inner, outer string) (overlaps, isWithin bool) {
	hidesFrom := func(a, b string) bool { return strings.HasPrefix(a, "$") && strings.IndexAny(b, "+#") == 0 }
	if hidesFrom(inner, outer) || hidesFrom(outer, inner) {
		return false, false
	}
	a, b := strings.Split(inner, "/"), strings.Split(outer, "/")
	isWithin = true
	for i := 0; ; i++ {
		switch {
		case i < len(b) && b[i] == "#":
			return true, isWithin
		case i < len(a) && a[i] == "#":
			return true, inner == "#" && outer == "+/#"
		case i == len(a) || i == len(b):
			return len(a) == len(b), isWithin && len(a) == len(b)
		case a[i] == b[i] || b[i] == "+":
		case a[i] == "+":
			isWithin = false
		default:
			return false, false
		}
	}
}

func withoutShare(topicFilter string) string {
	_, rest := SplitShare([]byte(topicFilter))
	return string(rest)
}

// topicsMatching writes a regex for the topics that an MQTT filter matches.
func topicsMatching(topicFilter string) (string, error) {
	levels, err := levelsMatching(topicFilter)
	return strings.Join(levels, ""), err
}

// levelsMatching gives that regex as a piece for each level.
func levelsMatching(topicFilter string) ([]string, error) {
	levels := strings.Split(topicFilter, "/")
	for i, level := range levels {
		first, last := i == 0, i == len(levels)-1
		switch {
		// A wildcard in the first level passes over topics that begin with $.
		case level == "+" && first:
			levels[i] = `(?:[^$/][^/]*)?`
		case level == "#" && first && last:
			levels[i] = `[^$](?s:.*)`
		case level == "+":
			levels[i] = `/[^/]*`
		case level == "#" && last:
			levels[i] = `(?:/(?s:.*))?`
		case topicFilter == "" || strings.ContainsAny(level, "+#"):
			return nil, fmt.Errorf("%q is not an MQTT filter: + must fill a whole level and # the last one, as in factory/+/temp or factory/#", topicFilter)
		case first:
			levels[i] = regexp.QuoteMeta(level)
		default:
			levels[i] = "/" + regexp.QuoteMeta(level)
		}
	}
	return levels, nil
}

// anyOf joins regexes that come in pieces. A start that several share is written once, so that it is matched once.
func anyOf(regexes [][]string) string {
	if len(regexes) == 1 {
		return strings.Join(regexes[0], "")
	}
	var choices []string
	rests := map[string][][]string{}
	for _, pieces := range regexes {
		if len(pieces) == 0 {
			choices = []string{""}
		} else {
			rests[pieces[0]] = append(rests[pieces[0]], pieces[1:])
		}
	}
	for _, start := range slices.Sorted(maps.Keys(rests)) {
		choices = append(choices, start+anyOf(rests[start]))
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return "(?:" + strings.Join(choices, "|") + ")"
}

// filtersOverlapping writes a regex for the subscription filters, and the topics, that have a topic in common with an MQTT filter.
func filtersOverlapping(topicFilter string) (string, error) {
	if _, err := topicsMatching(topicFilter); err != nil {
		return "", err
	}
	levels := strings.Split(topicFilter, "/")
	// rest is what may follow the first level. Each level opens a group, and all are closed at the end.
	var following strings.Builder
	opened, end := 0, `(?:/#)?`
	for _, level := range levels[1:] {
		switch level {
		case "#":
			end = `(?:/(?s:.*))?`
			continue
		case "+":
			following.WriteString(`/(?:#|[^/]*`)
		default:
			following.WriteString(`/(?:#|(?:` + regexp.QuoteMeta(level) + `|\+)`)
		}
		opened++
	}
	rest := following.String() + end + strings.Repeat(")", opened)
	// A wildcard in the first level, on either side, passes over topics that begin with $.
	switch first := levels[0]; {
	case first == "#":
		rest = `[^$](?s:.*)`
	case first == "+":
		rest = `#|(?:[^$/][^/]*)?` + rest
	case strings.HasPrefix(first, "$"):
		rest = regexp.QuoteMeta(first) + rest
	default:
		rest = `#|(?:` + regexp.QuoteMeta(first) + `|\+)` + rest
	}
	return sharePrefix + "?(?:" + rest + ")", nil
}
