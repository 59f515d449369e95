package presence

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
)

type timeline struct {
	client []byte
	// weight is the number of stretches in which the client was in the fleet.
	weight    int
	stretches []state.Stretch
}

// drawTimelines gives a lane to each client that has a session which the filters keep. The lane shows all its sessions.
func (s *selection) drawTimelines(ctx context.Context) error {
	leastSteady := topk.New(s.Limit, func(a, b *timeline) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), bytes.Compare(a.client, b.client))
	})
	var stretches []state.Stretch
	past := s.Past()
	err := s.fleet.Each(ctx, func(client *state.History) {
		isKept := false
		stretches = stretches[:0]
		for i := range client.Sessions {
			one := &client.Sessions[i]
			passes := s.keeps(client, one)
			for _, part := range one.Stretches(past) {
				if !part.Empty() {
					stretches, isKept = append(stretches, part), isKept || passes
				}
			}
		}
		if !isKept {
			return
		}
		if shown := leastSteady.Add(timeline{client: client.Client(), weight: len(stretches)}); shown != nil {
			shown.stretches = slices.Clone(stretches)
		}
	})
	for _, line := range answer.KeepFirstOf(s.Result, leastSteady.First(), leastSteady.Count(), s.Limit, "least steady", "clients") {
		s.Result.Lanes = append(s.Result.Lanes, line.lane(past))
	}
	return err
}

// lane shows the time in which the client was not in the fleet as unknown.
func (t timeline) lane(past timegrid.Span) answer.Lane {
	lane := answer.Lane{Client: string(t.client)}
	enter := func(at int64, phase state.Phase) {
		if last := len(lane.States) - 1; last < 0 || lane.States[last] != phase.State() {
			lane.Times, lane.States = append(lane.Times, answer.Instant(at)), append(lane.States, phase.State())
		}
	}
	slices.SortStableFunc(t.stretches, func(a, b state.Stretch) int { return cmp.Compare(a.From, b.From) })
	reached := past.From
	for _, part := range t.stretches {
		if part.From > reached {
			enter(reached, state.Untold)
		}
		enter(part.From, part.Phase)
		reached = part.To
	}
	if reached < past.To {
		enter(reached, state.Untold)
	}
	return lane
}
