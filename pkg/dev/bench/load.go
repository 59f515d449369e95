package bench

import (
	"context"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
)

// numbers is an answer: each number by its labels and time. A missing one is 0.
type numbers map[string]float64

// load is one loading of some panels, all at once.
type load struct {
	took    time.Duration
	answers []numbers
	// end is that of the plugin's range.
	end int64
	// errs has each panel's error, if it is the plugin's load. timeouts counts the attempts in which one timed out.
	errs     []error
	timeouts int
	usage
}

// usage is what the database was sent and returned, and the seconds that its statements ran, added up.
type usage struct{ statements, rows, busy float64 }

func loadAll(ctx context.Context, count int, ask func(context.Context, int) (numbers, error)) (load, error) {
	found := load{answers: make([]numbers, count), usage: usage{statements: float64(count)}}
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	for i := range count {
		group.Go(func() (err error) {
			found.answers[i], err = ask(ctx, i)
			return err
		})
	}
	err := group.Wait()
	found.took = time.Since(began)
	for _, answer := range found.answers {
		found.rows += float64(len(answer))
	}
	return found, err
}

// agree allows only for the last digits of a ratio that went through text.
func agree(panels []panel, ours, theirs load) error {
	for i, one := range panels {
		if len(theirs.answers[i]) == 0 {
			return fmt.Errorf("%s: the baseline's answer is empty, so it proves nothing", one.name)
		}
		for _, answer := range []numbers{ours.answers[i], theirs.answers[i]} {
			for key := range answer {
				if got, want := ours.answers[i][key], theirs.answers[i][key]; math.Abs(got-want) > 1e-12 {
					return fmt.Errorf("%s differs at %q: the plugin says %v, and the baseline %v", one.name, key, got, want)
				}
			}
		}
	}
	return nil
}
