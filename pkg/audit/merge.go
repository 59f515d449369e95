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

// maxCells bounds the groups, and the buckets of each, that are held until they can be ranked.
const maxCells = 3_000_000

// merge reads a rollup over the query's range.
func (r *run) merge(ctx context.Context, u rollup) (merged, error) {
	groups, buckets := merged{}, 0
	read := func(grids []slice.Grid, intoTotals, intoBuckets bool) error {
		return r.readPartials(ctx, u, grids, func(partials []partial) error {
			for _, p := range partials {
				group := groups.group(labelsOf(p))
				if intoTotals {
					group.total = group.total.plus(p.tally)
				}
				if intoBuckets {
					held := len(group.buckets)
					group.addToBucket(r.buckets.Index(p.sliceStart), p.tally)
					buckets += len(group.buckets) - held
				}
			}
			if len(groups)+buckets > maxCells {
				return fmt.Errorf("ranking these groups needs more than %d numbers at once: add a filter, group by fewer fields, or raise a series' interval", maxCells)
			}
			return nil
		})
	}
	slicing := r.auditor.settings.Slicing

	switch {
	case u.distinct:
		// Distinct counts do not add up, so the database counts the whole range, and each whole bucket.
		if err := read([]slice.Grid{slice.Whole(r.span)}, true, false); err != nil || r.view != Series {
			return groups, err
		}
		return groups, read(r.buckets.Grids(), false, true)
	case r.view == Series:
		return groups, read(slicing.ForSeries(r.buckets), true, true)
	}
	return groups, read(slicing.ForTotal(r.span), true, false)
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
