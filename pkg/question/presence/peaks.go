package presence

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

var peak = rollup.Measure{Name: "peak", Title: "Most at once", Meaning: "The most sessions that were open at one instant, in the time range or in each step.", IsPeak: true}

// mostSteps bounds the connects and disconnects that are put in order, at 8 bytes each.
const mostSteps = 30_000_000

// level is how many of a group's sessions are open over time.
type level struct {
	atStart int64
	// steps are twice a time, plus 1 if a session begins then. So one that ends sorts before one that takes its place.
	steps []int64
}

// levels are by the numbers of the groups' keys, less 1.
type levels struct {
	keys  intern.Table
	all   []level
	steps int
}

func (l *levels) add(key []byte, open, past timegrid.Span) {
	index := int(l.keys.Number(key)) - 1
	if index == len(l.all) {
		l.all = append(l.all, level{})
	}
	own := &l.all[index]
	l.steps -= len(own.steps)
	if open.From == past.From {
		own.atStart++
	} else {
		own.steps = append(own.steps, 2*open.From+1)
	}
	if open.To < past.To {
		own.steps = append(own.steps, 2*open.To)
	}
	l.steps += len(own.steps)
}

// peaks gives the highest level in each of some adjacent spans, from the range's start on. The steps must be sorted.
func (l level) peaks(spans []timegrid.Span) []int64 {
	highest, open, steps := make([]int64, len(spans)), l.atStart, l.steps
	for i, span := range spans {
		for ; len(steps) > 0 && steps[0] <= 2*span.From; steps = steps[1:] {
			open += steps[0]&1*2 - 1
		}
		for highest[i] = open; len(steps) > 0 && steps[0] < 2*span.To; steps = steps[1:] {
			open += steps[0]&1*2 - 1
			highest[i] = max(highest[i], open)
		}
	}
	return highest
}

func (s *selection) findPeaks(ctx context.Context) error {
	var found levels
	labels, past, key := state.Project(nil, s.GroupBy, nil), s.Past(), []byte{}
	err := s.eachKept(ctx, func(one state.Subject, stretches [2]state.Stretch) {
		if open := stretches[0]; !open.Empty() && found.steps <= mostSteps {
			key = rollup.AppendKey(key[:0], labels.Labels(one))
			found.add(key, open.Span, past)
		}
	})
	if err != nil {
		return err
	} else if found.steps > mostSteps {
		return fmt.Errorf("%w (over %d connects and disconnects to find a peak in): shorten the time range, or add a filter", fetch.ErrTooManyRows, mostSteps)
	}
	var tallies rollup.Tallies
	for i, one := range found.all {
		slices.Sort(one.steps)
		tallies.AddByKey(found.keys.Text(uint32(i+1)), rollup.Tally{Numerator: one.peaks([]timegrid.Span{past})[0]})
	}
	groups := s.WorstOf(&tallies)
	groups.FillBuckets = func(shown []*rollup.Group, _ *rollup.Group) error {
		spans := s.passedBuckets(groups.Buckets)
		for _, group := range shown {
			if number := found.keys.Find(append(key[:0], rollup.KeyOf(group.Labels)...)); number > 0 {
				group.Fill = func() error {
					for bucket, highest := range found.all[number-1].peaks(spans) {
						groups.AddToBucket(group, bucket, rollup.Tally{Numerator: highest})
					}
					return ctx.Err()
				}
			}
		}
		return nil
	}
	return s.Present(groups)
}
