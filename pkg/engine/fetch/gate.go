package fetch

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

var questionsWaiting = promauto.NewGauge(prometheus.GaugeOpts{Name: db.MetricPrefix + "memory_waiting", Help: "Questions that are waiting for their turn."})

// Gate lets only so many questions work at once. What one may hold has hard limits, so this bounds their memory.
// Alerts have as many places of their own.
type Gate struct {
	database Database
	places   map[bool]*semaphore.Weighted
}

// NewGate makes a gate with so many places.
func NewGate(database Database, places int) *Gate {
	return &Gate{database, map[bool]*semaphore.Weighted{false: semaphore.NewWeighted(int64(places)), true: semaphore.NewWeighted(int64(places))}}
}

// place is one question's.
type place struct {
	database Database
	among    *semaphore.Weighted
	isHeld   bool
}

type placeKey struct{}

// Pass does a question's work once there is a place for it.
func (g *Gate) Pass(ctx context.Context, work func(context.Context) error) (err error) {
	defer CatchPanic(&err)
	own := &place{database: g.database, among: g.places[db.IsUrgent(ctx)]}
	defer own.leave()
	if err := own.take(ctx); err != nil {
		return err
	}
	return work(context.WithValue(ctx, placeKey{}, own))
}

// Aside gives the question's place to others during a long wait. It must not be called in work that questions share.
func Aside(ctx context.Context, wait func() error) error {
	own, passed := ctx.Value(placeKey{}).(*place)
	if !passed {
		return wait()
	}
	own.leave()
	if err := wait(); err != nil {
		return err
	}
	return own.take(ctx)
}

func (p *place) take(ctx context.Context) error {
	if ctx.Err() != nil {
		return p.database.Interrupted(ctx)
	}
	questionsWaiting.Inc()
	defer questionsWaiting.Dec()
	if p.isHeld = p.among.Acquire(ctx, 1) == nil; p.isHeld {
		return nil
	}
	err := p.database.Interrupted(ctx)
	if db.FaultOf(err) == db.TimedOut {
		return db.Reworded(err, "the question's turn did not come in time, as "+db.CrowdAdvice)
	}
	return err
}

func (p *place) leave() {
	if p.isHeld {
		p.among.Release(1)
		p.isHeld = false
	}
}
