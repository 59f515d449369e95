package db

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// All of GreptimeDB's statements draw on one memory limit, so a small one can fail because of a large one beside it.
// Once one has run out of memory, statements take turns for a while.

const (
	takeTurnsFor = time.Minute
	allPlaces    = math.MaxInt32
)

type turns struct {
	places *semaphore.Weighted
	// until is in epoch nanoseconds. begun and ended count statements.
	until, begun, ended atomic.Int64
}

// crowdedOut wraps running out of memory beside other statements.
type crowdedOut struct{ error }

func (e crowdedOut) Unwrap() error { return e.error }

// WasCrowdedOut reports whether a statement ran out of memory while others were running. Sent again, it runs alone.
func WasCrowdedOut(err error) bool {
	_, crowded := errors.AsType[crowdedOut](err)
	return crowded
}

// run runs a statement, alone if memory is short.
func (t *turns) run(ctx context.Context, statement func() error) error {
	places := int64(1)
	if time.Now().UnixNano() < t.until.Load() {
		places = allPlaces
	}
	if err := t.places.Acquire(ctx, places); err != nil {
		return err
	}
	defer t.places.Release(places)
	endedBefore := t.ended.Load()
	t.begun.Add(1)
	defer t.ended.Add(1)

	err := statement()
	if !isOutOfMemory(err) {
		return err
	}
	t.until.Store(time.Now().Add(takeTurnsFor).UnixNano())
	if t.begun.Load()-endedBefore > 1 {
		return crowdedOut{err}
	}
	return err
}
