package cache

import (
	"context"
	"errors"
	"sync"
)

// ErrLeft is what a caller gets whose context ends while others still wait for the work.
var ErrLeft = errors.New("the caller left before the shared work had ended")

// Flights does the work of identical calls that overlap in time once. The zero value is ready for use.
//
// It differs from the singleflight libraries in its last caller, who ends the work and waits for it. So a caller that has
// returned has let go of all that it alone held, and its error is the work's own.
type Flights[V any] struct {
	mutex sync.Mutex
	byKey map[string]*flight[V]
}

type flight[V any] struct {
	callers int
	cancel  context.CancelCauseFunc
	done    chan struct{}
	result  V
	err     error
}

// Do waits for the work under way for the key, or starts it. The work's context has no deadline. It ends when the last
// caller's does, and with the same cause. The work must not panic.
func (f *Flights[V]) Do(ctx context.Context, key string, work func(context.Context) (V, error)) (none V, _ error) {
	one := f.join(ctx, key, work)
	select {
	case <-one.done:
	case <-ctx.Done():
		if !f.leave(key, one) {
			return none, ErrLeft
		}
		one.cancel(context.Cause(ctx))
		<-one.done
	}
	return one.result, one.err
}

func (f *Flights[V]) join(ctx context.Context, key string, work func(context.Context) (V, error)) *flight[V] {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	one := f.byKey[key]
	if one == nil {
		if f.byKey == nil {
			f.byKey = map[string]*flight[V]{}
		}
		shared, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
		one = &flight[V]{cancel: cancel, done: make(chan struct{})}
		f.byKey[key] = one
		go func() {
			defer close(one.done)
			defer cancel(nil)
			one.result, one.err = work(shared)
			f.mutex.Lock()
			defer f.mutex.Unlock()
			f.forget(key, one)
		}()
	}
	one.callers++
	return one
}

func (f *Flights[V]) leave(key string, one *flight[V]) (wasLast bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if one.callers--; one.callers == 0 {
		f.forget(key, one)
	}
	return one.callers == 0
}

// forget keeps newcomers from work that is over.
func (f *Flights[V]) forget(key string, one *flight[V]) {
	if f.byKey[key] == one {
		delete(f.byKey, key)
	}
}
