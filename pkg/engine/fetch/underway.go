package fetch

import (
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// underway lists the reads of slices that the database is working on. Viewers whose ranges differ by seconds send
// different statements, so one that waits for another's finds nearly all that it needs in the cache.
type underway struct {
	mutex sync.Mutex
	reads []*begunRead
}

type begunRead struct {
	scope string
	span  timegrid.Span
	done  chan struct{}
}

// begin lists a read until end is called. If another will cache most of the span, it gives that one's end to wait for
// instead. A read of the very same span is joined, which also shares the time that is still open.
func (u *underway) begin(scope string, span, closed timegrid.Span) (end func(), other <-chan struct{}) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	isJoined := slices.ContainsFunc(u.reads, func(read *begunRead) bool { return read.scope == scope && read.span == span })
	for _, read := range u.reads {
		if !isJoined && read.scope == scope && 2*span.Within(read.span).Within(closed).Length() > span.Length() {
			return nil, read.done
		}
	}
	own := &begunRead{scope, span, make(chan struct{})}
	u.reads = append(u.reads, own)
	return func() {
		u.mutex.Lock()
		defer u.mutex.Unlock()
		u.reads = slices.DeleteFunc(u.reads, func(read *begunRead) bool { return read == own })
		close(own.done)
	}, nil
}
