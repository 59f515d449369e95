package state

import (
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

const (
	// survivorWindow is how long after a loss its clients' activity is searched for. Later activity still brings a
	// client back online, in the questions that read it.
	survivorWindow = timegrid.Day
	// mostAwaited is the most clients that the search names. For more, it reads the node's rows.
	mostAwaited = 2000
)

// survivors are the clients of a lost node that were active afterwards, with no new connect.
type survivors struct {
	// activeAt has the time of the first such row. A connect that arrives late may still come before it.
	activeAt map[string]int64
	// awaited are the clients that had neither come back nor been active by searchedUntil.
	awaited       []string
	searchedUntil int64
}

func (l *Loss) spares(h *History, s *Session) bool {
	if len(l.activeAt) == 0 {
		return false
	}
	at, wasActive := l.activeAt[string(h.Client())]
	return wasActive && at < s.Next
}

// noSurvivors awaits every client whose session a loss may have ended.
func (l *log) noSurvivors(loss *Loss, by rules) survivors {
	found := survivors{searchedUntil: loss.Reconnects.From + WillMargin}
	var history History
	for client := uint32(1); client <= l.lastClient(); client++ {
		if history.returnAfter(loss, l, client, by) > found.searchedUntil {
			found.awaited = append(found.awaited, string(history.Client()))
		}
	}
	return found
}

// returnAfter is when a client connected again after a loss, or Never. It is 0 if the client had no session on the node.
func (h *History) returnAfter(loss *Loss, l *log, client uint32, by rules) int64 {
	by.span, by.isNamed = timegrid.Span{From: loss.At, To: Never}, true
	h.replay(l, client, by)
	if old := h.at(loss.At); old != nil && old.End > loss.At && loss.hits(old) {
		return old.Next
	}
	return 0
}

// searchSurvivors gives the version of a loss that knows of the activity so far. Its times are as for judged.
func (r reader) searchSurvivors(ctx context.Context, l *log, loss *Loss, completeUntil, readUntil int64) (*Loss, error) {
	if len(loss.awaited) == 0 {
		return loss, nil
	}
	rows, end := r.table.Of(OwnActivity|event.Disconnected), loss.Reconnects.From+survivorWindow
	whose := filter.Is(event.ClientID, loss.awaited...)
	if len(loss.awaited) > mostAwaited {
		whose = filter.Is(event.Node, loss.Node)
	}
	next, by := *loss, r.rules()
	next.activeAt, next.searchedUntil = map[string]int64{}, max(loss.searchedUntil, min(completeUntil, end))
	maps.Copy(next.activeAt, loss.activeAt)
	var history History
	returnOf := func(client []byte) int64 { return history.returnAfter(loss, l, l.texts.clients.Find(client), by) }
	span := timegrid.Span{From: loss.searchedUntil, To: min(readUntil, end)}
	err := r.firstRows(ctx, rows, sqlgen.And(rows.Where(whose), sqlgen.Unless(rows.IsBare())), span, func(client []byte, at int64) {
		if known, found := next.activeAt[string(client)]; (!found || at < known) && at < returnOf(client) {
			next.activeAt[string(client)] = at
		}
	})
	if next.searchedUntil > loss.searchedUntil {
		next.awaited = slices.DeleteFunc(slices.Clone(loss.awaited), func(client string) bool {
			at, wasActive := next.activeAt[client]
			return next.searchedUntil == end || wasActive && at < next.searchedUntil || returnOf([]byte(client)) <= next.searchedUntil
		})
	}
	return &next, err
}

// undecidedSince is the time of the oldest loss that may yet have a survivor, or Never.
func (l *log) undecidedSince() int64 {
	if i := slices.IndexFunc(l.losses, func(loss *Loss) bool { return len(loss.awaited) > 0 }); i >= 0 {
		return l.losses[i].At
	}
	return Never
}
