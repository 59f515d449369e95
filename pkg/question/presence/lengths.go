package presence

import (
	"cmp"
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func lengthMeasure(name string, percent int, share string) rollup.Measure {
	return rollup.Measure{
		Name: name, Title: "Session length, " + name, Meaning: share + " of the sessions that ended in the time range lasted no longer than this.",
		Unit: event.Seconds, CountsMillis: true, Statistic: rollup.Percentile(percent),
	}
}

func hasLengthIn(one *state.Session, span timegrid.Span) bool {
	return span.Holds(one.End) && one.Began()
}

// measureLengths counts each session whole, at the time of its end.
func (s *selection) measureLengths(ctx context.Context) (failure error) {
	groups, labels, past := s.NewGroups(), state.Project(nil, s.GroupBy, nil), s.Past()
	err := s.fleet.Each(ctx, func(client *state.History) {
		for i := 0; i < len(client.Sessions) && failure == nil; i++ {
			switch one := &client.Sessions[i]; {
			case !s.keeps(client, one):
			case hasLengthIn(one, past):
				failure = groups.AddItem(one.End, labels.Labels(subjectOf(client, one)), rollup.Tally{Numerator: 1}, one.End-one.Start)
			case past.Holds(one.End), one.IsUnended() && past.Holds(one.Next):
				s.gaps.unended++
			}
		}
	})
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	groups.Finish()
	return s.Present(groups)
}
