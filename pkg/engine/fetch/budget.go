package fetch

import (
	"context"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

// Budget is the memory that a process's questions share. It decides when a question goes on, never what it answers.
//
// A small question never waits. A larger one takes from the budget, and waits if that is spent. One question at a time
// has the turn, which lets it take all that it needs; alerts have a turn of their own. Nothing waits with a connection
// or inside a shared statement, so the question that has the turn always ends, and the budget cannot deadlock.
type Budget struct {
	limit int64

	mutex            sync.Mutex
	held, peak       int64
	ordinary, urgent turn
	// queue has alerts first, and is otherwise in order of arrival.
	queue []*waiter
}

// turn stays with a request between its questions, for as long as the budget has no room for its finished answers.
type turn struct {
	request  *Request
	question *Claim
}

type waiter struct {
	claim   *Claim
	bytes   int64
	granted chan struct{}
}

// smallShare is the part of the budget that any question may hold without waiting.
const smallShare = 64

var (
	memoryHeld    = promauto.NewGauge(prometheus.GaugeOpts{Name: db.MetricPrefix + "memory_held_bytes", Help: "The memory that questions are estimated to hold."})
	memoryWaiting = promauto.NewGauge(prometheus.GaugeOpts{Name: db.MetricPrefix + "memory_waiting", Help: "Reads that are waiting for memory."})
)

// NewBudget makes a budget of so many bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Usage is a budget's state. Peak is the most that has been held at once.
type Usage struct {
	Held, Peak int64
	Waiting    int
}

// Usage is the state now.
func (b *Budget) Usage() Usage {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return Usage{b.held, b.peak, len(b.queue)}
}

func (b *Budget) small() int64 { return b.limit / smallShare }

// shared is what is held outside the turns.
func (b *Budget) shared() int64 {
	shared := b.held
	for _, t := range []turn{b.ordinary, b.urgent} {
		if t.request != nil {
			shared -= t.request.held
		}
	}
	return shared
}

func (b *Budget) add(bytes int64) {
	b.held += bytes
	b.peak = max(b.peak, b.held)
	memoryHeld.Add(float64(bytes))
}

// change does something under the lock, and then lets go on whoever can.
func (b *Budget) change(do func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	do()
	for _, t := range []*turn{&b.urgent, &b.ordinary} {
		if t.request != nil && (t.request.held == 0 || b.shared()+t.request.held <= b.limit) {
			*t = turn{}
		} else if t.question != nil && t.question.held <= b.small() {
			t.question = nil
		}
	}
	b.queue = slices.DeleteFunc(b.queue, func(w *waiter) bool {
		granted := w.claim.grant(w.bytes, b.limit)
		if granted {
			close(w.granted)
		}
		return granted
	})
}

// Request is the questions whose answers are sent together.
type Request struct {
	budget *Budget
	turn   *turn
	held   int64
}

// Begin opens a request, which is an alert's if the context is urgent.
func (b *Budget) Begin(ctx context.Context) *Request {
	if db.IsUrgent(ctx) {
		return &Request{budget: b, turn: &b.urgent}
	}
	return &Request{budget: b, turn: &b.ordinary}
}

// End gives back the memory of the request's answers. Its claims must have ended.
func (r *Request) End() { r.budget.change(func() { r.add(-r.held) }) }

func (r *Request) add(bytes int64) {
	r.held += bytes
	r.budget.add(bytes)
}

// Claim is the memory of one question.
type Claim struct {
	request *Request
	held    int64
	ended   bool
}

type claimKey struct{}

// Claim opens a question's claim. What is read with the new context is charged to it.
func (r *Request) Claim(ctx context.Context) (context.Context, *Claim) {
	c := &Claim{request: r}
	return context.WithValue(ctx, claimKey{}, c), c
}

// ClaimOf is nil for work outside any budget, such as Save & test.
func ClaimOf(ctx context.Context) *Claim {
	c, _ := ctx.Value(claimKey{}).(*Claim)
	return c
}

// End gives back all but the bytes of the answer, which the request holds from now on.
func (c *Claim) End(answer int64) {
	c.request.budget.change(func() {
		c.request.add(answer - c.held)
		c.held, c.ended = 0, true
	})
}

// grant takes the bytes if the question is small, if the shared memory stays within the ceiling, or by the turn.
func (c *Claim) grant(bytes, ceiling int64) bool {
	r, b := c.request, c.request.budget
	switch t := r.turn; {
	case c.ended:
		return false
	case c.held+bytes <= b.small(), t.request != r && b.shared()+bytes <= ceiling:
	case t.request == nil, t.request == r && (t.question == nil || t.question == c):
		*t = turn{r, c}
	default:
		return false
	}
	c.held += bytes
	r.add(bytes)
	return true
}

// TryTake takes memory for rows that are arriving, which cannot wait. They get half of the budget at most, so that rows
// whose questions are queued leave room for other questions' work.
func (c *Claim) TryTake(bytes int64) bool {
	b := c.request.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return c.grant(bytes, b.limit/2)
}

// Take waits for memory. The caller must hold no connection, and must not be doing work that other questions share.
func (c *Claim) Take(ctx context.Context, database Database, bytes int64) error {
	if c == nil || bytes == 0 {
		return nil
	}
	b, w := c.request.budget, &waiter{c, bytes, make(chan struct{})}
	if !b.enqueue(w) {
		return nil
	}
	memoryWaiting.Inc()
	defer memoryWaiting.Dec()
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	// Bytes that were granted in this instant go back when the claim ends.
	b.change(func() { b.queue = slices.DeleteFunc(b.queue, func(other *waiter) bool { return other == w }) })
	err := database.Interrupted(ctx)
	if db.FaultOf(err) == db.TimedOut {
		return db.Reworded(err, "the time ran out while other large questions held the plugin's memory: refresh less often, group by fewer fields, or raise the timeout in the data source's settings")
	}
	return err
}

// enqueue reports whether the waiter has to wait.
func (b *Budget) enqueue(w *waiter) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if w.claim.grant(w.bytes, b.limit) {
		return false
	}
	at := len(b.queue)
	for w.claim.request.turn == &b.urgent && at > 0 && b.queue[at-1].claim.request.turn != &b.urgent {
		at--
	}
	b.queue = slices.Insert(b.queue, at, w)
	return true
}

func (c *Claim) give(bytes int64) {
	if c == nil || bytes == 0 {
		return
	}
	c.request.budget.change(func() {
		if !c.ended {
			c.held -= bytes
			c.request.add(-bytes)
		}
	})
}

// staysSmall reports whether the question would be small even with so many more bytes.
func (c *Claim) staysSmall(bytes int64) bool {
	if c == nil {
		return true
	}
	b := c.request.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return c.held+bytes <= b.small()
}
