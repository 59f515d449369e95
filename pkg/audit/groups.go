package audit

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// merged is partial results added up by group.
type merged struct {
	statistic
	groups map[string]*mergedGroup
	// byCells finds a group by a row's own bytes, which are put together in key.
	byCells map[string]*mergedGroup
	key     []byte
}

type mergedGroup struct {
	labels []string
	total  tally
	// buckets is by a series' bucket number, and lacks the empty ones.
	buckets map[int]tally
}

func newMerged(of statistic) *merged {
	return &merged{statistic: of, groups: map[string]*mergedGroup{}, byCells: map[string]*mergedGroup{}}
}

func (m *merged) group(labels []string) *mergedGroup {
	key := fmt.Sprintf("%q", labels)
	if m.groups[key] == nil {
		m.groups[key] = &mergedGroup{labels: labels}
	}
	return m.groups[key]
}

// groupOf finds the group of a row's cells, and is quick for cells that it has seen.
func (m *merged) groupOf(labels tables.Row) *mergedGroup {
	m.key = m.key[:0]
	for _, label := range labels {
		if m.key = append(m.key, 0); label != nil {
			m.key = append(binary.AppendUvarint(m.key, uint64(len(label))+1), label...)
		}
	}
	group := m.byCells[string(m.key)]
	if group == nil {
		group = m.group(labelsOf(labels))
		m.byCells[string(m.key)] = group
	}
	return group
}

func (m *merged) addToBucket(group *mergedGroup, bucket int, part tally) {
	if group.buckets == nil {
		group.buckets = map[int]tally{}
	}
	group.buckets[bucket] = m.add(group.buckets[bucket], part)
}

func (m *merged) absorb(into, other *mergedGroup) {
	into.total = m.add(into.total, other.total)
	for bucket, part := range other.buckets {
		m.addToBucket(into, bucket, part)
	}
}

// all is the tally of every group together.
func (m *merged) all() (sum tally) {
	for _, group := range m.groups {
		sum = m.add(sum, group.total)
	}
	return sum
}

// The labels that stand for no value of a field.
const (
	noValue     = "(none)"
	otherValues = "(other)"
)

var looksReserved = regexp.MustCompile(`\A"*\((?:none|other)\)"*\z`)

// label puts quotes around a value that could pass for a reserved label: a device may call itself "(none)", and two
// groups with the same labels would put an alert rule in error.
func label(value string) string {
	if looksReserved.MatchString(value) {
		return `"` + value + `"`
	}
	return value
}

// unlabel undoes label.
func unlabel(labelled string) string {
	if looksReserved.MatchString(labelled) && strings.HasPrefix(labelled, `"`) {
		return labelled[1 : len(labelled)-1]
	}
	return labelled
}

func labelsOf(values tables.Row) []string {
	labels := make([]string, len(values))
	for i, value := range values {
		if labels[i] = noValue; value != nil {
			labels[i] = label(string(value))
		}
	}
	return labels
}
