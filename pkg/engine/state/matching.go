package state

import (
	"slices"
	"sync"
	"weak"

	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
)

// matching relates the clients' numbers in a log to those in a tracker, so that a pass over the fleet looks up no id.
type matching struct {
	// tracked is by the log's numbers. unlogged are those of the tracker, up to last, that the log does not have.
	tracked, unlogged []uint32
	last              uint32
}

// matcher keeps the matching with one log. Both sides' ids only grow, so it is extended and never corrected.
type matcher struct {
	mutex sync.Mutex
	log   weak.Pointer[intern.Table]
	matching
}

func (m *matcher) match(logged, tracked *intern.Table) matching {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.log.Value() != logged {
		m.log, m.matching = weak.Make(logged), matching{}
	}
	count, last := int(logged.Last())+1, tracked.Last()
	if count == len(m.tracked) && last == m.last {
		return m.matching
	}
	next := matching{tracked: slices.Concat(m.tracked, make([]uint32, count-len(m.tracked))), last: last}
	place := func(own uint32) {
		if number := logged.Find(tracked.Text(own)); number > 0 && int(number) < count {
			next.tracked[number] = own
		} else {
			next.unlogged = append(next.unlogged, own)
		}
	}
	for _, own := range m.unlogged {
		place(own)
	}
	for own := m.last + 1; own <= last; own++ {
		place(own)
	}
	m.matching = next
	return next
}
