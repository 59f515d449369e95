package commands

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// pair is a command, and its reply or nil.
type pair struct {
	*message
	reply *message
}

// lane is the commands to one target that have some correlation data, or none. The lane ofAny has them all.
type lane struct {
	target, correlation string
	ofAny               bool
}

func (m *message) lanes() [2]lane {
	return [2]lane{{target: m.target, correlation: m.correlation}, {target: m.target, ofAny: true}}
}

// matcher takes messages in order, and hands over each command once its window has passed.
type matcher struct {
	window int64
	done   func(pair) error
	// open are the commands whose window has not passed, and waiting has them by lane, from the oldest that has no reply.
	open    []*pair
	waiting map[lane][]*pair
}

func (m *matcher) take(next *message) error {
	if err := m.closeBefore(next.at - m.window); err != nil {
		return err
	}
	lanes := next.lanes()
	if !next.isReply {
		one := &pair{message: next}
		m.open = append(m.open, one)
		for _, own := range lanes {
			m.waiting[own] = append(m.waiting[own], one)
		}
		return nil
	}
	// A reply with correlation data answers the command with the same, or else one with none.
	choices := lanes[1:]
	if next.correlation != "" {
		choices = []lane{lanes[0], {target: next.target}}
	}
	for _, choice := range choices {
		if waiting := m.waiting[choice]; waiting != nil {
			waiting[0].reply = next
			m.release(waiting[0])
			break
		}
	}
	return nil
}

// release takes a command that was answered, or whose window has passed, off the front of its lanes.
func (m *matcher) release(one *pair) {
	for _, own := range one.lanes() {
		waiting := m.waiting[own]
		for len(waiting) > 0 && (waiting[0] == one || waiting[0].reply != nil) {
			waiting = waiting[1:]
		}
		if m.waiting[own] = waiting; len(waiting) == 0 {
			delete(m.waiting, own)
		}
	}
}

func (m *matcher) closeBefore(at int64) error {
	for ; len(m.open) > 0 && m.open[0].at < at; m.open = m.open[1:] {
		if m.open[0].reply == nil {
			m.release(m.open[0])
		}
		if err := m.done(*m.open[0]); err != nil {
			return err
		}
	}
	return nil
}

// A command from before the range may take the reply of one in it, which then takes the next one's, and so on. Such a
// chain is followed back to its start, so that a command's outcome is the same in every range.
const (
	firstLookback  = 16
	lookbackGrowth = 8
	// Past either of these, a chain is taken to start with no command waiting.
	longestChain = timegrid.Day
	mostEarlier  = 500_000
)

// eachPair hands over the commands of the range in order, and counts the replies since its start.
func (r *reader) eachPair(ctx context.Context, take func(pair) error) (replies int, _ error) {
	span := timegrid.Span{From: r.Span.From, To: min(r.Span.To, r.Session.Now+timegrid.Day)}
	if span.Empty() {
		return 0, nil
	}
	m := &matcher{window: r.ReplyWindow, waiting: map[lane][]*pair{}, done: func(one pair) error {
		if !span.Holds(one.at) {
			return nil
		}
		return take(one)
	}}
	read := span.Widened(0, r.ReplyWindow).RoundedOut(timegrid.Minute)
	// The first look back is read with the range, as it is nearly always enough.
	before := r.lookingBack(read.From, firstLookback*r.ReplyWindow)
	var earlier []*message
	catchUp := sync.OnceValue(func() (err error) {
		earlier, err = r.withChains(ctx, earlier, before)
		for i := 0; i < len(earlier) && err == nil; i++ {
			err = m.take(earlier[i])
		}
		return err
	})
	err := r.each(ctx, timegrid.Span{From: before.From, To: read.To}, func(one *message) error {
		if one.at < read.From {
			earlier = append(earlier, one)
			return nil
		} else if one.isReply {
			replies++
		}
		return cmp.Or(catchUp(), m.take(one))
	})
	if err != nil {
		return 0, err
	}
	return replies, cmp.Or(catchUp(), m.closeBefore(span.To))
}

func (r *reader) furthestBack() int64 { return max(longestChain, 2*r.ReplyWindow) }

// lookingBack is the whole minutes of some time before one.
func (r *reader) lookingBack(until, length int64) timegrid.Span {
	return timegrid.Span{From: max(timegrid.RoundDown(until-min(length, r.furthestBack()), timegrid.Minute), 0), To: until}
}

// withChains adds to a span's messages the older ones on which the matching after it depends.
func (r *reader) withChains(ctx context.Context, earlier []*message, read timegrid.Span) ([]*message, error) {
	for length := firstLookback * r.ReplyWindow; ; {
		if chains := countChains(earlier, read, r.ReplyWindow); chains == 0 || length >= r.furthestBack() || len(earlier)*lookbackGrowth > mostEarlier {
			r.Notify(answer.Inform(answer.Lookback, "Some targets (%d) have had commands without a pause since before %s, and their replies are matched from then on. "+
				"Correlation data would tell which reply answers which.", chains, answer.InUTC(read.From)).If(chains > 0))
			return earlier, nil
		}
		var older []*message
		length *= lookbackGrowth
		longer := r.lookingBack(read.To, length)
		err := r.each(ctx, timegrid.Span{From: longer.From, To: read.From}, func(one *message) error {
			older = append(older, one)
			return nil
		})
		if earlier, read = slices.Concat(older, earlier), longer; err != nil {
			return nil, err
		}
	}
}

// countChains counts the targets for which the commands that are open at a span's end may depend on messages before it.
// They cannot after a pause of a window, or if each command has correlation data of its own.
func countChains(messages []*message, span timegrid.Span, window int64) (chains int) {
	type history struct {
		lastCommand            int64
		hasPaused, isAmbiguous bool
	}
	targets, isUsed := map[string]*history{}, map[lane]bool{}
	for _, one := range messages {
		own := targets[one.target]
		if own == nil {
			own = &history{lastCommand: span.From - 1}
			targets[one.target] = own
		}
		if own.isAmbiguous = own.isAmbiguous || one.correlation == ""; !one.isReply {
			own.isAmbiguous, isUsed[one.lanes()[0]] = own.isAmbiguous || isUsed[one.lanes()[0]], true
			own.hasPaused, own.lastCommand = own.hasPaused || one.at-own.lastCommand > window, one.at
		}
	}
	for _, own := range targets {
		if own.isAmbiguous && !own.hasPaused && span.To-own.lastCommand <= window {
			chains++
		}
	}
	return chains
}
