package filter

import (
	"bytes"
	"strings"
)

// TopicIndex finds which of some topics an MQTT filter matches, in time that does not grow with those that it does not.
// The zero value is empty.
type TopicIndex struct {
	next map[string]*TopicIndex
	// here are the numbers of the topics that end at this level.
	here []int
}

// Add takes a topic, and a number to know it by.
func (t *TopicIndex) Add(topic string, number int) {
	for level := range strings.SplitSeq(topic, "/") {
		if t.next == nil {
			t.next = map[string]*TopicIndex{}
		}
		if t.next[level] == nil {
			t.next[level] = &TopicIndex{}
		}
		t = t.next[level]
	}
	t.here = append(t.here, number)
}

// EachMatch hands over the numbers of the topics that a subscription's filter matches, less any share prefix.
func (t *TopicIndex) EachMatch(topicFilter []byte, visit func(number int)) {
	_, bare := SplitShare(topicFilter)
	t.match(bare, true, visit)
}

func (t *TopicIndex) match(topicFilter []byte, isFirst bool, visit func(int)) {
	level, rest, hasMore := bytes.Cut(topicFilter, []byte("/"))
	descend := func(child *TopicIndex) {
		if hasMore {
			child.match(rest, false, visit)
		} else {
			child.visitHere(visit)
		}
	}
	isAll := string(level) == "#" && !hasMore
	if !isAll && string(level) != "+" {
		if child := t.next[string(level)]; child != nil {
			descend(child)
		}
		return
	}
	if isAll {
		t.visitHere(visit)
	}
	for name, child := range t.next {
		switch {
		case isFirst && strings.HasPrefix(name, "$"): // A wildcard in the first level passes over such topics.
		case isAll:
			child.match(level, false, visit)
		default:
			descend(child)
		}
	}
}

func (t *TopicIndex) visitHere(visit func(int)) {
	for _, number := range t.here {
		visit(number)
	}
}
