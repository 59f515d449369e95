package state

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// epoch is a midnight, from which the tests count their times.
const epoch = 20_000 * timegrid.Day

// change is a row as a test writes it. stamp is 0 for none.
type change struct {
	kind                            flags
	at, stamp                       int64
	client, peer, detail            string
	firmware, cleanStart, expiresIn string
}

func connect(at int64, peer string) change {
	return change{kind: isConnect, at: epoch + at, stamp: epoch + at, client: "c", peer: peer, cleanStart: "false", expiresIn: "0"}
}

func disconnect(at int64, of change, reason string) change {
	return change{kind: isDisconnect, at: epoch + at, stamp: of.stamp, client: of.client, peer: of.peer, detail: reason}
}

func subscribe(at int64, topic string) change {
	return change{kind: isSubscribe, at: epoch + at, client: "c", detail: topic}
}

func (c change) unstamped() change {
	c.stamp = 0
	return c
}

func (c change) expiring(seconds int) change {
	c.expiresIn = strconv.Itoa(seconds)
	return c
}

func cell(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// decode goes through the reader of the database's rows.
func (c change) decode(texts *dictionary) arrival {
	columns := &changes{cleanStart: slices.Index(profileFields[:], event.CleanStart), expiry: slices.Index(profileFields[:], event.ExpiryInterval)}
	columns.at, columns.kind, columns.client, columns.stamp = columns.Add(""), columns.Add(""), columns.Add(""), columns.Add("")
	columns.detail, columns.peername = columns.Add(""), columns.Add("")
	row := db.Row{fmt.Append(nil, c.at), fmt.Append(nil, c.kind), cell(c.client), fmt.Append(nil, c.stamp), cell(c.detail), cell(c.peer)}
	values := map[event.Field]string{event.Attributes: c.firmware, event.CleanStart: c.cleanStart, event.ExpiryInterval: c.expiresIn}
	for _, field := range profileFields {
		row = append(row, cell(values[field]))
	}
	columns.profile = columns.AddAll(make([]sqlgen.Expr, len(profileFields))...)
	return columns.decode(row, texts)
}

// with gives the version of a log that has some rows in place of all from a minute on.
func (l *log) with(from int64, rows ...change) *log {
	longer := l.before(from)
	var arrivals []arrival
	for _, one := range rows {
		arrivals = append(arrivals, one.decode(l.texts))
	}
	longer.add(arrivals)
	return longer
}

func logOf(rows ...change) *log { return newLog().with(0, rows...) }

func (l *log) historyOf(client string, from, to int64) *History {
	history := &History{}
	history.replay(l, l.texts.clients.Find([]byte(client)), rules{span: timegrid.Span{From: epoch + from, To: epoch + to}, now: Never, withSubscriptions: true})
	return history
}

func since(millis int64) string {
	if millis == Never {
		return "never"
	}
	return fmt.Sprint(millis - epoch)
}

func (h *History) sessionLines() (lines []string) {
	for _, one := range h.Sessions {
		lines = append(lines, fmt.Sprintf("%s %s-%s %s", one.Opened.Peername(), since(one.Start), since(one.End), one.Reason()))
	}
	return lines
}

// subscriptionLines leaves out those that had ended before a time.
func (h *History) subscriptionLines(from int64) (lines []string) {
	for _, one := range h.Subscriptions {
		if one.GoneBy() >= epoch+from {
			lines = append(lines, fmt.Sprintf("%s %s-%s %s", one.Filter(), since(one.First.At()), since(one.End()), one.EndedBy()))
		}
	}
	slices.Sort(lines)
	return lines
}
