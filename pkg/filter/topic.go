package filter

import (
	"fmt"
	"regexp"
	"strings"
)

const sharePrefix = `(?:\$share/[^/+#]+/|\$queue/)`

var sharedSubscription = regexp.MustCompile(`(?s)\A` + sharePrefix + `(.+)\z`)

func withoutShare(topicFilter string) string {
	return sharedSubscription.ReplaceAllString(topicFilter, "$1")
}

// topicsMatching writes a regex for the topics that an MQTT filter matches.
func topicsMatching(topicFilter string) (string, error) {
	levels := strings.Split(topicFilter, "/")
	var pattern strings.Builder
	for i, level := range levels {
		first, last := i == 0, i == len(levels)-1
		if !first && level != "#" {
			pattern.WriteString("/")
		}
		switch {
		// A wildcard in the first level passes over topics that begin with $.
		case level == "+" && first:
			pattern.WriteString(`(?:[^$/][^/]*)?`)
		case level == "#" && first && last:
			pattern.WriteString(`[^$](?s:.*)`)
		case level == "+":
			pattern.WriteString(`[^/]*`)
		case level == "#" && last:
			pattern.WriteString(`(?:/(?s:.*))?`)
		case topicFilter == "" || strings.ContainsAny(level, "+#"):
			return "", fmt.Errorf("%q is not an MQTT filter: + must fill a whole level and # the last one, as in factory/+/temp or factory/#", topicFilter)
		default:
			pattern.WriteString(regexp.QuoteMeta(level))
		}
	}
	return pattern.String(), nil
}

// filtersCovering writes a regex for the subscription filters that match a topic.
func filtersCovering(topic string) (string, error) {
	if topic == "" || strings.ContainsAny(topic, "+#") {
		return "", fmt.Errorf("%q is not a topic: covers takes one without wildcards, such as factory/1/temp; for a filter use the topic op", topic)
	}
	var forms []string
	var soFar string
	for i, level := range strings.Split(topic, "/") {
		if i == 0 && strings.HasPrefix(level, "$") {
			soFar = regexp.QuoteMeta(level) + "/"
			continue
		}
		forms = append(forms, soFar+"#")
		soFar += "(?:" + regexp.QuoteMeta(level) + `|\+)/`
	}
	forms = append(forms, soFar+"#", strings.TrimSuffix(soFar, "/"))
	return sharePrefix + "?(?:" + strings.Join(forms, "|") + ")", nil
}
