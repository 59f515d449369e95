package fetch

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// step is a read of slices that a session has begun.
type step struct {
	key   string
	scope cache.Scope
	grids []timegrid.Grid
	// missing is the time that was not in the cache when it began.
	missing int64
}

// Progress is how much of the time that a session set out to read is in the cache, summed over its reads.
type Progress struct {
	// Step names the reads. A later attempt may reach more of them, or choose others.
	Step        string
	Read, Total int64
}

func (p Progress) share() float64 { return float64(p.Read) / float64(p.Total) }

func (s *Session) recordStep(begun step) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.steps = append(s.steps, begun)
}

// WasInterrupted notes that time ran out on work which has got further, and which the next attempt will go on with. Of
// several such works, the one that is furthest from its end counts.
func (s *Session) WasInterrupted(work Progress) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.interrupted == nil || work.share() < s.interrupted.share() {
		s.interrupted = &work
	}
}

// Progress reports whether another attempt would have less to read than this one had. It looks at what the cache holds
// now, which is less than was put in if the cache is too small.
func (s *Session) Progress(ctx context.Context) (progress Progress, further bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.interrupted != nil {
		return *s.interrupted, true
	}
	var keys []string
	var gained int64
	for _, begun := range s.steps {
		var missing int64
		for _, grid := range begun.grids {
			_, gaps, _ := begun.scope.Split(context.WithoutCancel(ctx), grid) // It fails only if its context ends.
			missing += lengthOf(gaps)
		}
		total := lengthOf(begun.grids)
		progress.Read, progress.Total = progress.Read+total-missing, progress.Total+total
		keys, gained = append(keys, begun.key), gained+begun.missing-missing
	}
	name := KeyOf(keys)
	progress.Step = fmt.Sprintf("%x", name[:4])
	return progress, gained > 0
}

func lengthOf(grids []timegrid.Grid) (length int64) {
	for _, grid := range grids {
		length += max(grid.Length(), 0)
	}
	return length
}
