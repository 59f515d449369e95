package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unique"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// history is what one client did in the range and the look-back before it. Connects and disconnects are few enough
// to be paired here; everything else is reduced by the database to its first and last time.
type history struct {
	client string
	// rows are oldest first, a connect before a disconnect of the same millisecond.
	rows []connectionRow
	// activeFrom and activeUntil are the first and last time of its activity, or 0.
	activeFrom, activeUntil, lastSeen int64
	// earliest and latest are the first and last activity that tells what the query reads, or failing that of any.
	earliest, latest *activity
	// wanted is set if the filters keep any of its activity or logins.
	wanted bool
}

// connectionRow is a connect or a disconnect.
type connectionRow struct {
	at, connectedAt int64
	peer, reason    string
	// keepalive is below 0 where it is not recorded.
	keepalive int32
	isConnect bool
	reading
}

// reading is what the query's filters and groups make of a row.
type reading struct {
	// untold is set if the row's event lacks one of their fields. It then passes no filter.
	wanted, untold bool
	labels         []string
}

const untoldCode = 2

// readingOf decodes aboutClient's columns after the first.
func readingOf(row tables.Row) reading {
	return reading{wanted: row.Int(0)%untoldCode == 1, untold: row.Int(0) >= untoldCode, labels: labelsOf(row[1:])}
}

// compare puts first the reading that tells more.
func (a reading) compare(b reading) int {
	return cmp.Or(compareBools(a.untold, b.untold), compareBools(b.wanted, a.wanted), slices.Compare(a.labels, b.labels))
}

func (c connectionRow) ip() string { return c.peer[:max(strings.LastIndexByte(c.peer, ':'), 0)] }

func (c connectionRow) class() string {
	if c.isConnect || c.reason == "" {
		return ""
	}
	return event.ClassOf(event.Disconnected, c.reason)
}

type histories map[string]*history

func (h histories) of(client []byte) *history {
	if h[string(client)] == nil {
		found := &history{client: string(client)}
		h[found.client] = found
	}
	return h[string(client)]
}

const (
	mostConnectionRows = 1_000_000
	// Each slice has a row for each client, so they are few.
	slicesPerHistory = 32
)

// connectFields are those that a filter or a group can read from a session's connect.
func connectFields(field event.Field) bool {
	return field.Common() && field.Definition().On.Has(event.Connected) && field != event.Event && field != event.Time
}

// sighted is the range and the look-back before it.
func (r *run) sighted() slice.Span { return r.span.Widened(r.lookback, 0) }

// aboutClient gives the condition that narrows a scan to the clients asked about, and the columns that say of a row
// whose it is, whether the other filters keep it, and what its labels are.
func (r *run) aboutClient(reader scan.Reader) (where sqlgen.Expr, columns []sqlgen.Expr) {
	onClient, others := r.conditionsOn(event.ClientID)
	client := reader.Value(event.ClientID)
	// A connack names a client that sent no id as "". Its other rows have the id that the broker made up.
	where = sqlgen.And(client+" <> ''", reader.Where(onClient...))
	tells := func(fields []event.Field) sqlgen.Expr {
		kinds := reader.Events
		for _, field := range fields {
			kinds &= reader.Carries(field)
		}
		if kinds == reader.Events {
			return sqlgen.True
		}
		return reader.Is(kinds)
	}
	filtered := filter.FieldsOf(others)
	code := sqlgen.OneIf(sqlgen.And(tells(filtered), reader.Where(others...)))
	if told := tells(append(filtered, r.labelFields()...)); told != sqlgen.True {
		code += sqlgen.Format(" + CASE WHEN %s THEN 0 ELSE %s END", told, sqlgen.Int(untoldCode))
	}
	return where, append([]sqlgen.Expr{client, code}, sqlgen.Each(r.labelFields(), reader.Value)...)
}

// labelFields are the groups that must be read from rows. Leaving the client out lets more queries share a statement.
func (r *run) labelFields() []event.Field {
	return slices.DeleteFunc(r.groupedOnEvents(), func(field event.Field) bool { return field == event.ClientID })
}

func interned(value []byte) string { return unique.Make(string(value)).Value() }

// readConnections reads a moment past the range for the timeouts, as a will is written just before its disconnect.
func (r *run) readConnections(ctx context.Context) (histories, timeouts, error) {
	reader := r.reader.Of(event.Connected | event.Disconnected)
	where, columns := r.aboutClient(reader)
	about := len(columns)
	columns = append(columns, sqlgen.OneIf(reader.Is(event.Connected)), reader.Value(event.Peername),
		reader.Of(event.Disconnected).Value(event.Reason), reader.Of(event.Connected).Value(event.Keepalive), reader.Of(event.Disconnected).Value(event.ConnectedAt))
	read := slicedRead{inHalves: true, statement: func(grid slice.Grid) sqlgen.Expr {
		return sqlgen.Format("SELECT %s, at_ms, %s\nFROM %s", sliceStart(grid), sqlgen.List(columnNames(len(columns))...),
			subquery(rowsOf(reader, grid.Span, where, projection(reader, columns)), "connections"))
	}}
	grid := slice.Aligned(r.sighted().Widened(0, willMargin), r.historyWidth()).WithNarrowEnds(r.closed(reach{}))
	found, timedOut, count := histories{}, timeouts{}, 0
	err := r.readSlices(ctx, read, []slice.Grid{grid}, func(_ int64, row tables.Row) error {
		if count++; count > mostConnectionRows {
			return fmt.Errorf("%w (over %d connects and disconnects): add a filter on clientid, shorten the time range, or lower lookbackSeconds", errTooManyRows, mostConnectionRows)
		}
		details := row[1+about:]
		one := connectionRow{
			at: row.Int(0), reading: readingOf(row[2 : 1+about]),
			isConnect: details.Int(0) == 1, peer: string(details[1]), reason: interned(details[2]), keepalive: -1, connectedAt: details.Int(4),
		}
		if one.reason == event.KeepaliveTimeout {
			timedOut[string(row[1])] = append(timedOut[string(row[1])], one.at)
		}
		if one.at >= r.span.To {
			return nil
		}
		if details[3] != nil {
			one.keepalive = int32(details.Int(3))
		}
		client := found.of(row[1])
		client.rows = append(client.rows, one)
		// Of a client's disconnects, only a clean one is its own doing.
		if one.isConnect || one.class() == event.Clean {
			client.lastSeen = max(client.lastSeen, one.at)
		}
		return nil
	})
	for _, client := range found {
		slices.SortFunc(client.rows, func(a, b connectionRow) int {
			return cmp.Or(cmp.Compare(a.at, b.at), compareBools(b.isConnect, a.isConnect), cmp.Compare(a.peer, b.peer), cmp.Compare(a.reason, b.reason),
				cmp.Compare(a.connectedAt, b.connectedAt), cmp.Compare(a.keepalive, b.keepalive), a.compare(b.reading))
		})
	}
	for _, times := range timedOut {
		slices.Sort(times)
	}
	return found, timedOut, err
}

func (r *run) historyWidth() int64 {
	return r.slicing().Width(r.sighted().Length()/slicesPerHistory, slice.Buckets{})
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// readHistories reads the connections, and adds what else each client did.
func (r *run) readHistories(ctx context.Context) (histories, error) {
	found, timedOut, err := r.readConnections(ctx)
	if err != nil {
		return nil, err
	}
	err = r.readActivity(ctx, found, timedOut)
	r.notify(inform(Lookback, "Rows from %s before the time range are read too. A client that has been connected and silent for longer is not seen: raise lookbackSeconds to find it.",
		inWords(r.lookback)))
	if hidden := ownActivity & r.reader.OutOfScope &^ event.Ping; hidden != 0 {
		r.notify(warn(PartlyRecorded, "A client may have been active later than it seems: %s", missingEvents(r.reader.Table, hidden)))
	}
	r.notifyOfUntold(found)
	return found, err
}

func (r *run) notifyOfUntold(found histories) {
	if _, others := r.conditionsOn(event.ClientID); others == nil && len(r.labelFields()) == 0 {
		return
	}
	var untold int64
	for _, client := range found {
		for _, one := range client.sessions() {
			if one.opened.untold && one.overlaps(r.span) {
				untold++
			}
		}
	}
	r.notify(noticeIf(untold, warn(PartlyRecorded, "Some sessions (%d) have no connect in sight, and their other rows lack a field that the query reads. "+
		"They pass no filter on it, and are grouped as %s. Raise lookbackSeconds to reach their connects.", untold, noValue))...)
}
