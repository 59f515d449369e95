package filter

import (
	"bytes"
	"slices"
	"strings"
)

// Wildcards are the levels of a valid MQTT filter. They tell what its wildcards stand for in a topic.
type Wildcards []string

// WildcardsOf leaves out any share prefix.
func WildcardsOf(topicFilter string) Wildcards { return strings.Split(withoutShare(topicFilter), "/") }

// Signs lists the wildcards in order, such as "+#".
func (w Wildcards) Signs() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(w), func(level string) bool { return level != "+" && level != "#" }), "")
}

// AppendMatched adds the levels of a topic that the wildcards match, joined by slashes, if the filter matches the topic.
func (w Wildcards) AppendMatched(to, topic []byte) (_ []byte, matches bool) {
	if bytes.HasPrefix(topic, []byte("$")) && (w[0] == "+" || w[0] == "#") {
		return to, false
	}
	separator, hasMore := "", true
	for _, own := range w {
		if own == "#" && hasMore {
			return append(append(to, separator...), topic...), true
		} else if own == "#" || !hasMore {
			return to, own == "#"
		}
		var level []byte
		if level, topic, hasMore = bytes.Cut(topic, []byte("/")); own == "+" {
			to, separator = append(append(to, separator...), level...), "/"
		} else if own != string(level) {
			return to, false
		}
	}
	return to, !hasMore
}
