package state

import (
	"bytes"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// lapses are, by client, the newest holding of each filter that it has not held since. A checkpoint has only the
// subscriptions that last, and a subscriber that died last week must still be missed.
type lapses map[string][]Holding

func (all lapses) bytes() int64 {
	const usualBytes = 200
	return usualBytes * int64(len(all))
}

// lapsesAt gives those of a fold at a later horizon.
func (l *log) lapsesAt(horizon int64, by rules) lapses {
	by.span, by.withSubscriptions = timegrid.Span{From: l.horizon, To: max(l.end(), horizon)}, true
	firstHour := l.count(timegrid.Span{To: horizon}, timegrid.Hour).firstDifference(nil)
	next, since := lapses{}, max(by.oldest, horizon-LapseMemory)
	var history History
	var held []Holding
	remember := func(number uint32, id []byte) {
		history.replay(l, number, by)
		history.id = id
		held = l.holdingsOf(&history, held[:0])
		var lastBegan int64
		for _, one := range held {
			lastBegan = max(lastBegan, one.From)
		}
		isRegular := history.followsSessions || len(history.Sessions) > 1
		for i, one := range held {
			// Browser tabs would pile up. In a table's first hours, nothing tells one from a consumer.
			matters := one.Length() >= timegrid.Hour || one.To < firstHour+2*timegrid.Hour || isRegular && one.To >= lastBegan
			if matters && one.To >= since && one.To < horizon && IsNewest(held, i) {
				one.Filter = bytes.Clone(one.Filter)
				next[string(history.Client())] = append(next[string(history.Client())], one)
			}
		}
	}
	for number := uint32(1); number <= l.lastClient(); number++ {
		remember(number, nil)
	}
	for client := range l.lapses {
		if number := l.texts.clients.Find([]byte(client)); number == 0 || number > l.lastClient() {
			remember(0, []byte(client))
		}
	}
	return next
}
