package state

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// ErrTooLarge is a fleet or a range that does not fit in the memory for state.
var ErrTooLarge = errors.New("what must be remembered of the fleet is too large")

func tooLarge(limit int64) error {
	return fmt.Errorf("%w (over %d MB): raise stateMegabytes in the data source's settings, or shorten a long time range", ErrTooLarge, limit>>20)
}

// progressStep names the building of a log to a panel.
const progressStep = "state"

// replica keeps a log in step with its table. Whichever question has the turn does the work, and what it has read stays
// when it leaves. So a log that takes longer to build than a question may wait gets further each time that it is asked.
type replica struct {
	turn *semaphore.Weighted
	// readRows and allRows say how far the building has got.
	readRows, allRows atomic.Int64
	// changes are those to time that was settled, and revision is the latest of them.
	changes  atomic.Pointer[fetch.Changes]
	revision atomic.Int64
	bytes    atomic.Int64

	// The rest is the turn's. The log is kept in step up to until.
	log   *log
	until int64
	// The last check that ended began at checked, when the rows before settled were taken to have arrived.
	checked time.Time
	settled int64
	// everSettled is the latest such time. Answers about the time before it may have been cached.
	everSettled int64
	// round is that of the last check. The log has the changes up to the revision seen, and its losses those up to seenByLosses.
	round, seen, seenByLosses int64
}

func newReplica() *replica {
	p := &replica{turn: semaphore.NewWeighted(1), log: newLog()}
	p.changes.Store(&fetch.Changes{})
	p.changeFrom(0) // What was cached under a replica that has been dropped is not used again.
	return p
}

// changeFrom notes that clients' state may have changed from a time on.
func (p *replica) changeFrom(at int64) {
	changes := p.changes.Load().With(timegrid.Span{From: at, To: timegrid.AllTime.To})
	p.changes.Store(&changes)
	p.revision.Store(changes.Latest())
}

// need is what a question needs of a replica.
type need struct {
	// The log must reach the span's end, which is a whole hour or the end of time. The replica folds all that it can
	// before the span's start, unless it isLive.
	timegrid.Span
	// A live replica finds the losses. It keeps as many rows as suit the fleet, and of those at least the span's if it can.
	isLive    bool
	losses    []*Loss
	mostBytes int64
	// asked is the end of the question's own range.
	asked int64
}

// current gives a log that has every row which had arrived when the reader's session began.
func (p *replica) current(ctx context.Context, r reader, wanted need) (*log, error) {
	before := p.readRows.Load()
	err := p.turn.Acquire(ctx, 1)
	if err != nil {
		err = r.session.DB.LeftWaiting(ctx)
	} else {
		defer p.turn.Release(1)
		if err = p.catchUp(ctx, r, wanted); err == nil {
			return p.log, nil
		}
	}
	if read, all := p.readRows.Load(), p.allRows.Load(); ctx.Err() != nil && read > before && read <= all {
		r.session.WasInterrupted(fetch.Progress{Step: progressStep, Read: read, Total: all})
	}
	return nil, err
}

func (p *replica) catchUp(ctx context.Context, r reader, wanted need) error {
	if !wanted.isLive && p.log.horizon > wanted.From {
		p.log, p.until, p.settled = newLog(), 0, 0
	}
	isCounted := r.session.CacheBytes > 0 && r.session.Round() == p.round && !p.checked.IsZero()
	isFresh := p.checked.After(r.session.Opened) || isCounted && wanted.asked+judgedAfter <= p.settled
	if isFresh && p.until >= wanted.To && p.log.isJudged == wanted.isLive {
		return nil
	}
	if p.settled > 0 && wanted.isLive {
		ctx = db.Urgent(ctx) // An alert may be waiting for the turn.
	}
	p.until, p.checked = max(p.until, wanted.To), time.Time{}
	began, settled := time.Now(), min(r.session.ClosedUntil(), p.until)
	defer func() { p.bytes.Store(p.log.bytes()) }()
	if err := p.dropChanged(ctx, r, wanted, settled); err != nil {
		return err
	}
	steps, err := p.compare(ctx, r)
	if err == nil {
		err = p.tidy(ctx, r, wanted, p.log.end())
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		var longer *log
		if longer, err = r.extended(ctx, p.log, steps[i]); err == nil {
			p.log = longer
			p.readRows.Add(steps[i].rows)
			err = p.tidy(ctx, r, wanted, steps[i].To)
		}
	}
	if err == nil && wanted.isLive {
		err = p.judge(ctx, r, settled, Never)
	}
	if err == nil && wanted.isLive {
		_, err = r.changesAround(ctx, p.log.losses) // The rows around a new loss have not been counted yet.
	}
	if err == nil {
		p.checked, p.settled, p.round = began, max(settled, p.settled), r.session.Round()
		p.everSettled = max(p.everSettled, p.settled)
	}
	return err
}

// dropChanged takes out of the log all from the first settled time in which rows have come or gone. A loss rests on
// other rows too, and is judged again if those have changed.
func (p *replica) dropChanged(ctx context.Context, r reader, wanted need, settled int64) error {
	// Rows that the TTL takes are no news.
	kept, losses := timegrid.Span{From: timegrid.RoundUp(r.rules().oldest, timegrid.Hour), To: settled}, wanted.losses
	if wanted.isLive {
		losses = p.log.losses
	}
	changes, err := r.session.Changes(ctx, r.table.Table, event.StateChanges, kept)
	if err != nil {
		return err
	}
	around, err := r.changesAround(ctx, losses)
	if err != nil {
		return err
	}
	from, isChanged := changes.First(kept, p.seen)
	for _, loss := range losses {
		if _, found := around.First(r.evidenceOf(loss), p.seenByLosses); found && loss.At < p.until {
			from, isChanged = min(from, timegrid.RoundDown(loss.At, timegrid.Minute)), true
		}
	}
	if p.seen, p.seenByLosses = changes.Latest(), around.Latest(); !isChanged {
		return nil
	}
	if p.changeFrom(from); from < p.log.horizon || from == 0 {
		p.log, p.settled = newLog(), 0
	} else {
		p.log, p.settled = p.log.before(from), min(p.settled, from)
	}
	return nil
}

// evidenceOf is the time whose rows say when a node stopped, and who outlived it. The TTL's time is left out.
func (r reader) evidenceOf(loss *Loss) timegrid.Span {
	span := timegrid.Span{From: loss.At, To: max(loss.Reconnects.To, loss.searchedUntil)}
	if len(loss.awaited) > 0 {
		span.To = loss.Reconnects.From + survivorWindow
	}
	if r.table.TTL > 0 {
		span.From = max(span.From, timegrid.RoundUp(r.session.Now-r.table.TTL.Milliseconds(), timegrid.Hour))
	}
	return span
}

func (r reader) changesAround(ctx context.Context, losses []*Loss) (fetch.Changes, error) {
	var spans []timegrid.Span
	for _, loss := range losses {
		spans = append(spans, r.evidenceOf(loss))
	}
	return r.session.Changes(ctx, r.table.Table, event.All, spans...)
}

// compare takes out of the log all from the first minute that is not settled and in which it differs from the table. It
// gives what to read instead.
func (p *replica) compare(ctx context.Context, r reader) ([]step, error) {
	from, oldest := max(p.settled, p.log.horizon), r.rules().oldest
	span := timegrid.Span{From: max(from, timegrid.RoundDown(oldest, timegrid.Minute)), To: p.until}
	minutes, err := r.countChanges(ctx, span, timegrid.Minute)
	if err != nil {
		return nil, err
	}
	changed := minutes.firstDifference(p.log.count(span, timegrid.Minute))
	if changed == Never {
		return nil, nil
	}
	if changed < p.everSettled {
		p.changeFrom(changed)
	}
	p.log = p.log.before(changed)
	steps := stepsOf(minutes, changed, r.session.Slicing.MostRows)
	held := p.log.count(timegrid.AllTime, timegrid.Hour).sum()
	p.readRows.Store(held)
	for _, one := range steps {
		held += one.rows
	}
	p.allRows.Store(held)
	return steps, nil
}

func (p *replica) judge(ctx context.Context, r reader, completeUntil, readUntil int64) error {
	judged, err := r.judged(ctx, p.log, completeUntil, readUntil)
	if err == nil {
		p.log = judged
	}
	return err
}

// usualTail is how many rows a log holds before it is folded. It grows with the fleet, as the cost of folding does.
func usualTail(l *log, policy timegrid.Policy) int {
	return max(2*int(l.lastClient()), min(policy.MostRows, mostStreamed))
}

// tidy folds a log that has grown long. No row before a time is still to be read.
func (p *replica) tidy(ctx context.Context, r reader, wanted need, readUntil int64) error {
	completeUntil := min(readUntil, r.session.ClosedUntil())
	by := r.rules()
	by.losses = wanted.losses
	if wanted.isLive && p.foldTime(r, wanted, completeUntil) > 0 {
		if err := p.judge(ctx, r, completeUntil, completeUntil); err != nil {
			return err
		}
		by.losses = p.log.losses
	}
	if horizon := p.foldTime(r, wanted, completeUntil); horizon > 0 {
		p.log = p.log.folded(horizon, by)
	}
	if p.log.bytes() > wanted.mostBytes {
		return tooLarge(wanted.mostBytes)
	}
	return nil
}

// foldTime is the hour up to which the log should be folded, or 0.
func (p *replica) foldTime(r reader, wanted need, completeUntil int64) int64 {
	horizon, tail, isLarge := int64(0), p.log.tail, p.log.bytes() > wanted.mostBytes*3/4
	switch usual := usualTail(p.log, r.session.Slicing); {
	case isLarge && wanted.isLive:
		horizon = completeUntil - judgedAfter
	case isLarge, tail.length() > usual && !wanted.isLive && p.settled == 0:
		horizon = min(completeUntil, wanted.From)
	case tail.length() > usual && wanted.isLive:
		horizon = min(completeUntil-judgedAfter, wanted.From, p.log.undecidedSince(), tail.at(tail.end-uint32(usual/2)).at.millis())
	}
	// A fold costs a pass over the fleet, so it must take out a good part of the tail.
	horizon = timegrid.RoundDown(horizon, timegrid.Hour)
	if gone := int(p.log.placeAt(horizon) - tail.first); horizon > p.log.horizon && (4*gone > tail.length() || p.log.bytes() > wanted.mostBytes) {
		return horizon
	}
	return 0
}
