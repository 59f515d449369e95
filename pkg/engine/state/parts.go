package state

import (
	"context"
	"slices"
	"weak"

	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// part is one step through a range that is too long to hold.
type part struct {
	key fetch.Key
	// whole has the step's rows. folded is the same, or else has been folded.
	whole, folded *log
}

// eachPart hands over what each fold takes out, and gives the log that is left at the range's end.
func (f *Fleet) eachPart(ctx context.Context, w *walk) (*log, error) {
	current := f.log
	for _, next := range f.steps {
		key := fetch.KeyOf(timegrid.RoundDown(f.Span.From, timegrid.Hour), next, current.horizon, current.tail.length(), f.store.live.revision.Load())
		one, err := f.store.part(ctx, f.reader, key, func(ctx context.Context) (*part, error) { return f.readPart(ctx, key, current, next) })
		if err != nil {
			return nil, err
		}
		if horizon := one.folded.horizon; horizon > max(one.whole.horizon, f.Span.From) && horizon < f.Span.To {
			if err := w.through(ctx, one.whole, horizon); err != nil {
				return nil, err
			}
		} else if horizon >= f.Span.To {
			return one.whole, nil
		}
		current = one.folded
	}
	return current, nil
}

func (f *Fleet) readPart(ctx context.Context, key fetch.Key, l *log, next step) (*part, error) {
	whole, err := f.reader.extended(ctx, l, next)
	if err != nil {
		return nil, err
	}
	one, by := &part{key, whole, whole}, f.reader.rules()
	horizon := timegrid.RoundDown(min(next.To, by.now), timegrid.Hour)
	if by.losses = f.Losses; whole.tail.length() > usualTail(whole, f.reader.session.Slicing)/2 && horizon > whole.horizon {
		one.folded = whole.folded(horizon, by)
	}
	if one.folded.bytes() > f.store.mostBytes {
		return nil, tooLarge(f.store.mostBytes)
	}
	return one, nil
}

// part reads one, unless another question is doing so or has just done so.
func (s *store) part(ctx context.Context, r reader, key fetch.Key, read func(context.Context) (*part, error)) (*part, error) {
	return fetch.Share(ctx, r.session.DB, &s.parts, string(key[:]), func(ctx context.Context) (*part, error) {
		s.mutex.Lock()
		newest := s.newestPart.Value()
		s.mutex.Unlock()
		if newest != nil && newest.key == key {
			return newest, nil
		}
		one, err := read(ctx)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.newestPart = weak.Make(one)
		return one, err
	})
}

// keepSettled leaves in a history what a fold at a time takes out. firstKept is the oldest row of the sessions that it keeps.
func (h *History) keepSettled(firstKept Row, anySettled bool) {
	if kept := slices.IndexFunc(h.Sessions, func(one Session) bool { return one.Opened == firstKept }); !anySettled {
		h.Sessions = h.Sessions[:0]
	} else if kept >= 0 {
		h.Sessions = h.Sessions[:kept]
	}
	h.Subscriptions = slices.DeleteFunc(h.Subscriptions, func(one Subscription) bool { return one.goneBy == neverMoment })
}
