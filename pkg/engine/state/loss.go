package state

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A node that stops writes no disconnects. It shows by its orphans: sessions that a new connect follows with none.
const (
	lossWindow    = 10 * timegrid.Minute
	fewestOrphans = 10
	// disconnectDelay is how long after the new connect an old connection's disconnect shows that its node is alive.
	disconnectDelay = lossWindow
	// judgedAfter is how far past an orphan the rows must reach to settle whether its node was lost.
	judgedAfter = lossWindow + disconnectDelay
)

// Loss is a broker node that stopped.
type Loss struct {
	Node string
	// At is the time of the node's last row, and Reconnects runs from the first orphan's new connect to the last's.
	At         int64
	Reconnects timegrid.Span
	survivors
}

func (l *Loss) hits(s *Session) bool {
	return s.Start <= l.At && l.At < s.Next && string(s.Opened.word(event.Node)) == l.Node
}

// applyLosses ends a session that has no disconnect with the first loss of its node.
func (h *History) applyLosses(s *Session, by rules) {
	for _, loss := range by.losses {
		if !s.Ended() && loss.At < by.span.To && loss.hits(s) && !loss.spares(h, s) {
			s.Loss, s.End = loss, loss.At
		}
	}
}

// orphan is a session from start, whose client connected again at next.
type orphan struct {
	client      uint32
	start, next int64
}

// suspect is a node's orphans, in the order in which they came back, and how many sessions it had open just before each did.
type suspect struct {
	orphans []orphan
	open    []int
}

// burst gives the orphans that show the node to be lost, if the one with an index is the first. Otherwise it is nil.
func (s *suspect) burst(first int) []orphan {
	began := s.orphans[first].next
	window := s.orphans[first:s.after(began+lossWindow)]
	isEnough := func(count int) bool { return count >= fewestOrphans && 2*count >= s.open[first] }
	if !isEnough(len(window)) {
		return nil
	}
	if window = slices.DeleteFunc(slices.Clone(window), func(one orphan) bool { return one.start >= began }); !isEnough(len(window)) {
		return nil
	}
	return window
}

// after is the index of the first orphan that came back after a time.
func (s *suspect) after(millis int64) int {
	index, _ := slices.BinarySearchFunc(s.orphans, millis+1, func(one orphan, at int64) int { return cmp.Compare(one.next, at) })
	return index
}

// firstBurst is the first of those from an index on, or nil.
func (s *suspect) firstBurst(from int) []orphan {
	for ; from < len(s.orphans); from++ {
		if burst := s.burst(from); burst != nil {
			return burst
		}
	}
	return nil
}

// suspects are the nodes that have enough orphans since the log was judged, other than those of the known losses.
func (l *log) suspects(by rules) map[string]*suspect {
	by.span = timegrid.Span{From: l.judgedUntil, To: Never}
	known, byNode := by.losses, map[string]*suspect{}
	by.losses = nil
	var history History
	each := func(since uint32, visit func(node []byte, one *Session)) {
		for client := uint32(1); client <= l.lastClient(); client++ {
			if since > 0 && l.tail.newestOf(client) < since {
				continue
			}
			history.replay(l, client, by)
			for i := range history.Sessions {
				one := &history.Sessions[i]
				isOrphan := one.Next >= l.judgedUntil && one.End > one.Next+disconnectDelay
				if one.Basis == Announced && (isOrphan || since == 0) && !slices.ContainsFunc(known, func(loss *Loss) bool { return loss.hits(one) }) {
					visit(one.Opened.word(event.Node), one)
				}
			}
		}
	}
	each(l.placeAt(timegrid.RoundDown(l.judgedUntil, timegrid.Minute)), func(node []byte, one *Session) {
		if node != nil {
			found := cmp.Or(byNode[string(node)], &suspect{})
			byNode[string(node)], found.orphans = found, append(found.orphans, orphan{history.client, one.Start, one.Next})
		}
	})
	for node, found := range byNode {
		slices.SortFunc(found.orphans, func(a, b orphan) int { return cmp.Compare(a.next, b.next) })
		if found.open = make([]int, len(found.orphans)+1); found.firstBurst(0) == nil {
			delete(byNode, node)
		}
	}
	if len(byNode) == 0 {
		return nil
	}
	each(0, func(node []byte, one *Session) {
		if found := byNode[string(node)]; found != nil && one.Start <= min(one.End, one.Next) {
			found.open[found.after(one.Start)]++
			found.open[found.after(min(one.End, one.Next))]--
		}
	})
	for _, found := range byNode {
		for i := 1; i < len(found.open); i++ {
			found.open[i] += found.open[i-1]
		}
	}
	return byNode
}

// judged gives the version of a log that knows of its losses. It has every row before completeUntil, and those that
// have arrived before readUntil.
func (r reader) judged(ctx context.Context, l *log, completeUntil, readUntil int64) (_ *log, err error) {
	next := *l
	next.judgedUntil, next.isJudged, next.losses = max(l.judgedUntil, completeUntil-judgedAfter), true, slices.Clone(l.losses)
	if !l.isJudged {
		next.losses, err = r.findLosses(ctx, l)
	}
	for i := 0; i < len(next.losses) && err == nil; i++ {
		next.losses[i], err = r.searchSurvivors(ctx, l, next.losses[i], completeUntil, readUntil)
	}
	return &next, err
}

// findLosses keeps those that are final, and looks for the others again.
func (r reader) findLosses(ctx context.Context, l *log) ([]*Loss, error) {
	by := r.rules()
	by.losses = slices.DeleteFunc(slices.Clone(l.losses), func(loss *Loss) bool { return loss.Reconnects.From >= l.judgedUntil })
	for count := -1; count < len(by.losses); {
		count = len(by.losses)
		for node, found := range l.suspects(by) {
			if burst := found.firstBurst(0); burst != nil {
				loss, err := r.examine(ctx, l, node, found, burst)
				if err != nil {
					return nil, err
				}
				by.losses = append(by.losses, loss)
			}
		}
	}
	slices.SortFunc(by.losses, func(a, b *Loss) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Node, b.Node)) })
	return by.losses, nil
}

// examine finds when a node stopped. A burst may begin with strays, which came back while the node was still writing rows.
func (r reader) examine(ctx context.Context, l *log, node string, of *suspect, burst []orphan) (*Loss, error) {
	for {
		loss := &Loss{Node: node, Reconnects: timegrid.Span{From: burst[0].next, To: burst[len(burst)-1].next + 1}}
		aliveAt, err := r.lastServed(ctx, l, loss, burst[len(burst)/2].next)
		if err != nil {
			return nil, err
		}
		if later := of.firstBurst(of.after(max(aliveAt, burst[0].next))); aliveAt > 0 && later != nil && later[0].next < loss.Reconnects.To {
			burst = later
			continue
		}
		for _, one := range burst {
			loss.At = max(loss.At, one.start)
		}
		err = r.findLastRow(ctx, loss)
		loss.survivors = l.noSurvivors(loss, r.rules())
		return loss, err
	}
}

// lastServed gives the latest time before another at which the node is seen to have served a session that it should
// have lost, or 0.
func (r reader) lastServed(ctx context.Context, l *log, loss *Loss, before int64) (aliveAt int64, err error) {
	rows, began, by := r.table.Of(event.All&^(event.Logins|event.Connected)), loss.Reconnects.From, r.rules()
	by.span = timegrid.Span{From: began, To: Never}
	var history History
	err = r.firstRows(ctx, rows, rows.Where(filter.Is(event.Node, loss.Node)), timegrid.Span{From: began + WillMargin, To: before}, func(client []byte, at int64) {
		history.replay(l, l.texts.clients.Find(client), by)
		if old := history.at(began - 1); old != nil && old.End >= began && string(old.Opened.word(event.Node)) == loss.Node && at < old.Next {
			aliveAt = max(aliveAt, at)
		}
	})
	return aliveAt, err
}

// firstRows hands over the time of each client's first row in a span, or in each of some parts of it.
func (r reader) firstRows(ctx context.Context, rows mapper.Reader, where sqlgen.Expr, span timegrid.Span, take func(client []byte, at int64)) error {
	if span.Empty() {
		return nil
	}
	var out db.Output
	client, first := out.As(rows.Value(event.ClientID), "client"), out.As("min("+rows.Millis()+")", "first_ms")
	return fetch.InHalves(ctx, r.stream, span, func(half timegrid.Span) sqlgen.Expr {
		return rows.Select(mapper.Fixed(half), where, out.List()) + "\nGROUP BY 1"
	}, func(row db.Row) { take(row[client], row.Int(first)) }, nil)
}

// findLastRow moves a loss to the node's last row before the reconnects. The first of those logs in just before it connects.
func (r reader) findLastRow(ctx context.Context, loss *Loss) error {
	rows, end := r.table.Of(event.All), loss.Reconnects.From
	onNode := sqlgen.And(rows.Where(filter.Is(event.Node, loss.Node)), rows.Is(event.All&^event.Logins))
	for _, part := range r.table.Parts() {
		spans := []timegrid.Span{{From: max(end-lossWindow, loss.At), To: end}, {From: loss.At, To: max(end-lossWindow, loss.At)}}
		newest, err := fetch.NewestTimeOfFirst(ctx, r.session.Search, part, spans, onNode)
		if err != nil {
			return err
		} else if newest != nil {
			loss.At = *newest
		}
	}
	return nil
}
