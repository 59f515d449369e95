package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
)

// A statement cannot wait for memory: it holds a connection, and the question that has the turn may be sharing it. So
// rows that find no room are only counted. Their questions then wait for that much memory, and read them again.

var rereads = promauto.NewCounter(prometheus.CounterOpts{Name: db.MetricPrefix + "memory_rereads_total", Help: "Results that were let go for lack of memory, to be read again."})

// noRoomError is a result that was let go.
type noRoomError struct{ cost int64 }

func (noRoomError) Error() string { return "fetch: the rows must be read again" }

// intake charges a shared statement's rows to the question that sent it.
type intake struct {
	// claim is nil if there is no budget, or if the memory was reserved.
	claim        *Claim
	cells, bytes int64
	dropped      bool
	charged      atomic.Int64
	// followers counts the other questions that hold the rows. The budget's mutex guards it.
	followers int
}

// admit passes rows on to take for as long as there is room for them.
func (in *intake) admit(take func(db.Row)) func(db.Row) {
	return func(row db.Row) {
		in.cells, in.bytes = in.cells+int64(len(row)), in.bytes+sizeOf(row)
		// A small result is never read twice, whatever else its question holds.
		if !in.dropped && in.claim != nil && in.bytes > in.claim.request.budget.small()/2 {
			due := in.bytes - in.charged.Load()
			if in.dropped = !in.claim.TryTake(due); !in.dropped {
				in.charged.Add(due)
			}
		}
		if !in.dropped {
			take(row)
		}
	}
}

// verdict is how a statement ended. A failure of its own comes first, since reading again would only repeat it.
func (in *intake) verdict(err error) error {
	if err == nil && in.dropped {
		return noRoomError{cost(in.cells, in.bytes)}
	}
	return err
}

// follow counts the rows once for all the questions that did not send the statement, as they may outlast the one that did.
func (in *intake) follow(b *Budget) (release func()) {
	b.change(func() {
		if in.followers++; in.followers == 1 {
			b.add(in.bytes)
		}
	})
	return func() {
		b.change(func() {
			if in.followers--; in.followers == 0 {
				b.add(-in.bytes)
			}
		})
	}
}

type received[V any] struct {
	value  V
	intake *intake
}

// receive is Share for work that reads rows. They count against the budget until release is called.
func receive[V any](ctx context.Context, database Database, flights *cache.Flights[received[V]], key string, reserved bool,
	work func(context.Context, *intake) (V, error),
) (_ V, release func(), _ error) {
	claim, own := ClaimOf(ctx), &intake{}
	if !reserved {
		own.claim = claim
	}
	// A question that has waited for room must not join a statement that may find none.
	got, err := Share(ctx, database, flights, fmt.Sprint(own.claim == nil, key), func(ctx context.Context) (received[V], error) {
		value, err := work(ctx, own)
		return received[V]{value, own}, err
	})
	if err == nil && claim != nil && got.intake != own {
		return got.value, got.intake.follow(claim.request.budget), nil
	}
	return got.value, func() { claim.give(own.charged.Load()) }, err
}

// againWithRoom reads again what was let go, once there is room for it. Any other outcome is passed on.
func againWithRoom(ctx context.Context, database Database, outcome error, read func() error) error {
	lacking, dropped := errors.AsType[noRoomError](outcome)
	if !dropped {
		return outcome
	}
	rereads.Inc()
	claim := ClaimOf(ctx)
	if err := claim.Take(ctx, database, lacking.cost); err != nil {
		return err
	}
	defer claim.give(lacking.cost)
	return read()
}
