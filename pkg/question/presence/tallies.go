package presence

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// spans are the parts of the buckets, or of the range if there are none, that have passed.
func (r run) spans(buckets timegrid.Buckets) (spans []timegrid.Span) {
	if buckets.Step == 0 {
		return []timegrid.Span{r.Past()}
	}
	for i := 0; i < buckets.Len() && buckets.Covered(i).From < r.Past().To; i++ {
		spans = append(spans, buckets.Covered(i).Within(r.Past()))
	}
	return spans
}

// firstSpanAfter is the place of the first that ends after a time.
func firstSpanAfter(spans []timegrid.Span, millis int64) int {
	first, _ := slices.BinarySearchFunc(spans, millis+1, func(span timegrid.Span, at int64) int { return cmp.Compare(span.To, at) })
	return first
}

// tallyOf is what a span's time in one phase adds to it, with so many sessions in that phase at its end.
func (r run) tallyOf(of phase, millis, atEnd int64) rollup.Tally {
	switch {
	case r.Measure.Snapshot:
		if of == connected || of == unended {
			return rollup.Tally{Numerator: atEnd}
		}
	case of == connected:
		return rollup.Tally{Numerator: millis}
	case of == cutOff || of == away && r.Measure != uptime:
		return rollup.Tally{Remainder: millis}
	}
	return rollup.Tally{}
}

// totalOf is tallyOf for a group's total. Series of open sessions are ranked by the time for which those were open.
func (r run) totalOf(of phase, millis, atEnd int64) rollup.Tally {
	if r.View == answer.Series {
		atEnd = millis
	}
	return r.tallyOf(of, millis, atEnd)
}

func (r run) tallySessions(ctx context.Context, found Histories) error {
	groups := r.NewGroups()
	// eachStretch visits those of the kept sessions, with their groups.
	eachStretch := func(visit func(*rollup.Group, stretch)) error {
		for _, client := range found {
			if ctx.Err() != nil {
				break
			}
			for _, one := range client.Sessions() {
				for _, part := range one.stretches(r.Past()) {
					if r.keepsSession(client.Client, one) {
						visit(groups.Of(r.sessionLabels(client.Client, one)...), part)
					}
				}
			}
		}
		return ctx.Err()
	}
	// A series is worked out for the groups that are shown, as a fleet has too many clients to do so for each.
	groups.FillBuckets = func(shown []*rollup.Group, rest *rollup.Group) error {
		own, spans := map[*rollup.Group]*rollup.Group{}, r.spans(groups.Buckets)
		for _, group := range shown {
			own[group] = group
		}
		return eachStretch(func(group *rollup.Group, part stretch) {
			group = cmp.Or(own[group], rest)
			for i := firstSpanAfter(spans, part.From); group != nil && i < len(spans) && spans[i].From < part.To; i++ {
				groups.AddToBucket(group, i, r.tallyOf(part.phase, part.Within(spans[i]).Length(), part.atEndOf(spans[i])))
			}
		})
	}
	err := eachStretch(func(group *rollup.Group, part stretch) {
		group.Total = groups.Add(group.Total, r.totalOf(part.phase, part.Length(), part.atEndOf(r.Past())))
	})
	if err != nil {
		return err
	}
	return r.Present(groups)
}

// atEndOf is 1 if the stretch lasts to the span's end.
func (s stretch) atEndOf(span timegrid.Span) int64 {
	if s.Holds(span.To - 1) {
		return 1
	}
	return 0
}

func (r run) sessionLabels(client string, one Session) []string {
	if at := slices.Index(r.GroupBy, event.ClientID); at >= 0 {
		return slices.Insert(slices.Clone(one.Opened.labels), at, answer.Label(client))
	}
	return one.Opened.labels
}
