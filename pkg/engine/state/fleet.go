package state

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Fleet is the answer to a Request. It does not change while rows arrive.
type Fleet struct {
	Request
	// Losses are those of all time, oldest first.
	Losses []*Loss

	store  *store
	reader reader
	log    *log
	// steps follow the log, if the range is read in parts.
	steps   []step
	named   []string
	isNamed bool
	// activity and older are nil unless they were asked for.
	activity, older *activity[sign]
}

func (f *Fleet) rules() rules {
	by := f.reader.rules()
	by.span, by.losses, by.isNamed, by.withSubscriptions = f.Span, f.Losses, f.isNamed, f.Subscriptions
	by.retiredBefore = f.RetiredBefore
	return by
}

// Lookup fills a history with that of any client, whatever the request's conditions. It knows of no activity.
func (f *Fleet) Lookup(client []byte, history *History) {
	history.replay(f.log, f.log.texts.clients.Find(client), f.rules())
	history.id = client
}

// SeenSince is the time from which on a history's LastSeen is exact. The client may have been active later than an earlier one.
func (f *Fleet) SeenSince() int64 {
	if f.older != nil {
		return 0
	}
	return activityWindow(f.Span).From
}

// SearchFurther reads the activity of all earlier time, which makes every LastSeen exact.
func (f *Fleet) SearchFurther(ctx context.Context) (err error) {
	f.older, err = activityOf(ctx, f.store, f.reader.forActivity().signs(), timegrid.Span{To: f.SeenSince()})
	return err
}

// Each hands over the history of each client that passes the request's conditions, in no order. One may have no session.
func (f *Fleet) Each(ctx context.Context, visit func(*History)) error {
	return f.each(ctx, visit, false)
}

// EachChanged is Each for at least the clients that have a row in the range. It does not serve a request InParts.
func (f *Fleet) EachChanged(ctx context.Context, visit func(*History)) error {
	return f.each(ctx, visit, true)
}

// Alone waits until no other question does such work on the table. It is for work whose memory grows with the fleet.
func (f *Fleet) Alone(ctx context.Context, work func() error) error {
	if err := f.store.alone.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.store.alone.Release(1)
	return work()
}

func (f *Fleet) each(ctx context.Context, visit func(*History), onlyChanged bool) error {
	w := &walk{Fleet: f, visit: visit, onlyChanged: onlyChanged, forgotten: map[uint32]bool{}}
	for _, condition := range f.Clients {
		w.tests = append(w.tests, condition.Matcher())
	}
	last, err := f.eachPart(ctx, w)
	if err != nil {
		return err
	}
	return w.through(ctx, last, Never)
}

// walk is one call of Each.
type walk struct {
	*Fleet
	visit       func(*History)
	onlyChanged bool
	tests       []func([]byte) bool
	history     History
	// forgotten are the visitors that earlier parts have left out, by their numbers in the activity.
	forgotten map[uint32]bool

	// The rest is of one log. horizon is where it is about to be folded, or Never.
	log     *log
	by      rules
	horizon int64
	// matched is empty unless the whole fleet is replayed with its activity.
	matched matching
	// origins is nil until it has been read for the waiting clients.
	origins *activity[origin]
	waiting []string
}

// checkEvery is how many clients are replayed between two looks at the context.
const checkEvery = 1 << 14

// through hands over a log's histories, or those parts of them that a fold at the horizon takes out.
func (w *walk) through(ctx context.Context, l *log, horizon int64) error {
	w.log, w.by, w.horizon, w.origins, w.waiting = l, w.rules(), horizon, nil, nil
	w.by.span.To = min(w.Span.To, horizon)
	if w.isNamed {
		w.replayAll(w.named)
	} else if err := w.replayFleet(ctx); err != nil {
		return err
	}
	if w.waiting == nil {
		return nil
	}
	r := w.reader
	r.named = slices.Sorted(slices.Values(w.waiting))
	origins, err := activityOf(ctx, w.store, r.forActivity().origins(), activityWindow(w.Span))
	if w.origins = origins; err == nil {
		w.replayAll(w.waiting)
	}
	return err
}

func (w *walk) replayAll(clients []string) {
	for _, client := range clients {
		id := []byte(client)
		w.replay(w.log.texts.clients.Find(id), id)
	}
}

func (w *walk) replayFleet(ctx context.Context) error {
	var changed uint32
	if w.onlyChanged {
		changed = w.log.placeAt(timegrid.RoundDown(w.Span.From, timegrid.Minute))
	}
	last := w.log.lastClient()
	if w.activity != nil {
		w.matched = w.activity.matcher.match(&w.log.texts.clients, &w.activity.texts.clients)
		last = uint32(len(w.matched.tracked) - 1)
	}
	for client := uint32(1); client <= last; client++ {
		if client%checkEvery == 1 && ctx.Err() != nil {
			return w.reader.session.DB.Interrupted(ctx)
		}
		if w.log.tail.newestOf(client) >= changed {
			w.replay(client, nil)
		}
	}
	for _, number := range w.matched.unlogged {
		if w.horizon == Never && w.activity.of(number).last.millis() >= max(w.Span.From-activeBefore, 1) {
			w.replay(0, w.activity.texts.clients.Text(number))
		}
	}
	return nil
}

// replay takes a client's number, which is 0 if the log has none, and its id unless the number tells that.
func (w *walk) replay(client uint32, id []byte) {
	if id == nil && len(w.tests) > 0 {
		id = w.log.texts.clients.Text(client)
	}
	for _, keeps := range w.tests {
		if !keeps(id) {
			return
		}
	}
	h := &w.history
	h.replay(w.log, client, w.by)
	h.id = id
	var firstKept Row
	settled := 0
	if w.horizon != Never {
		if settled = h.settledAt(w.horizon); settled < len(h.Sessions) {
			firstKept = h.Sessions[settled].Opened
		}
		if settled == 0 && len(h.Subscriptions) == 0 {
			return
		}
	}
	isLeftOut := settled > 0 && h.Sessions[settled-1].isLongForgotten(w.horizon)
	if w.activity != nil && !w.addActivity(h) {
		w.waiting = append(w.waiting, string(h.Client()))
		return
	}
	if isLeftOut && w.activity != nil {
		w.forgotten[w.trackedAs(h)] = true
	}
	if h.retire(w.by); w.horizon != Never {
		h.keepSettled(firstKept, settled > 0)
	}
	w.visit(h)
}

// trackedAs is a client's number in the activity.
func (w *walk) trackedAs(h *History) uint32 {
	if h.client > 0 && int(h.client) < len(w.matched.tracked) {
		return w.matched.tracked[h.client]
	}
	return w.activity.numberOf(h.Client())
}

// addActivity reports false if the history needs the client's origin, and that has not been read yet.
func (w *walk) addActivity(h *History) bool {
	needed := h.needsActivity(activityWindow(w.Span))
	if !needed && !w.LastSeen {
		return true
	}
	number := w.trackedAs(h)
	did := w.activity.of(number)
	if h.Seen = did.seen.millis(); w.older != nil && h.Seen == 0 {
		h.Seen = w.older.of(w.older.numberOf(h.Client())).seen.millis()
	}
	if !needed || number == 0 {
		return true
	}
	h.followsSessions = h.followsSessions || w.forgotten[number]
	h.addActivity(did, originOf(w.origins, h.Client()), w.by)
	needsOrigin := w.Origins || slices.ContainsFunc(w.Losses, func(loss *Loss) bool { return loss.At >= did.first.millis() })
	return w.origins != nil || !needsOrigin || !slices.ContainsFunc(h.Sessions, func(one Session) bool { return one.Basis == Active })
}

// IsNamed reports whether the request's conditions list its clients.
func (r Request) IsNamed() bool {
	_, found := filter.Named(r.Clients)
	return found
}
