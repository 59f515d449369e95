package audit

import (
	"context"
	"fmt"
	"regexp"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
)

// merged is partial results added up by group.
type merged map[string]*mergedGroup

type mergedGroup struct {
	labels []string
	total  tally
	// buckets is by a series' bucket number, and lacks the empty ones.
	buckets map[int]tally
}

func (m merged) group(labels []string) *mergedGroup {
	key := fmt.Sprintf("%q", labels)
	if m[key] == nil {
		m[key] = &mergedGroup{labels: labels}
	}
	return m[key]
}

func (g *mergedGroup) addToBucket(bucket int, part tally) {
	if g.buckets == nil {
		g.buckets = map[int]tally{}
	}
	g.buckets[bucket] = g.buckets[bucket].plus(part)
}

func (g *mergedGroup) absorb(other *mergedGroup) {
	g.total = g.total.plus(other.total)
	for bucket, part := range other.buckets {
		g.addToBucket(bucket, part)
	}
}

// merge reads a rollup over the query's range.
func (r *run) merge(ctx context.Context, u rollup) (merged, error) {
	groups := merged{}
	toTotal := func(p partial) {
		group := groups.group(labelsOf(p))
		group.total = group.total.plus(p.tally)
	}
	toBucket := func(p partial) { groups.group(labelsOf(p)).addToBucket(r.buckets.Index(p.sliceStart), p.tally) }
	slicing := r.auditor.settings.Slicing

	switch {
	case u.distinct:
		// Distinct counts do not add up, so the database counts the whole range, and each whole bucket.
		if err := r.readPartials(ctx, u, []slice.Grid{slice.Whole(r.span)}, toTotal); err != nil || r.view != Series {
			return groups, err
		}
		return groups, r.readPartials(ctx, u, r.buckets.Grids(), toBucket)
	case r.view == Series:
		return groups, r.readPartials(ctx, u, slicing.ForSeries(r.buckets), func(p partial) {
			toTotal(p)
			toBucket(p)
		})
	}
	return groups, r.readPartials(ctx, u, slicing.ForTotal(r.span), toTotal)
}

// The labels that stand for no value of a field.
const (
	noValue     = "(none)"
	otherValues = "(other)"
)

var looksReserved = regexp.MustCompile(`\A"*\((?:none|other)\)"*\z`)

// labelsOf puts quotes around a value that could pass for a reserved label: a device may call itself "(none)", and
// two groups with the same labels would put an alert rule in error.
func labelsOf(p partial) []string {
	labels := make([]string, len(p.labels))
	for i, value := range p.labels {
		switch {
		case value == nil:
			labels[i] = noValue
		case looksReserved.MatchString(*value):
			labels[i] = `"` + *value + `"`
		default:
			labels[i] = *value
		}
	}
	return labels
}
