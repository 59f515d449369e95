package cache

import (
	"context"

	"resenje.org/singleflight"
)

// Flights does the work of identical calls that overlap in time once. The zero value is ready for use.
type Flights[V any] struct{ group singleflight.Group[string, V] }

// Do waits for the work under way for the key, or starts it. The work is cancelled only when all its callers have left.
// A caller that leaves gets its context's error.
func (f *Flights[V]) Do(ctx context.Context, key string, work func(context.Context) (V, error)) (V, error) {
	result, _, err := f.group.Do(ctx, key, func(ctx context.Context) (V, error) {
		// Otherwise a finished result, or a failure, would be handed to newcomers until its last waiter had left.
		defer func() {
			if ctx.Err() == nil {
				f.group.Forget(key)
			}
		}()
		return work(ctx)
	})
	return result, err
}
