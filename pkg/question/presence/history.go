package presence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unique"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/probe"
	"github.com/mqttaudit/emqx-audit/pkg/query"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

type run struct{ *query.Run }

// History is what one client did in the range and the look-back before it.
type History struct {
	Client string
	// Rows are oldest first, a connect before a disconnect of the same millisecond.
	Rows []Connection
	// activeFrom and activeUntil are the first and last time of its activity, or 0.
	activeFrom, activeUntil, lastSeen int64
	// earliest and latest are the first and last activity that tells what the query reads, or failing that of any.
	earliest, latest *activity
	// Wanted is set if the filters keep any of its activity or logins.
	Wanted bool
}

// Connection is a connect or a disconnect.
type Connection struct {
	At, connectedAt int64
	peer, Reason    string
	// Keepalive is below 0 where it is not recorded.
	Keepalive int32
	IsConnect bool
	reading
}

// reading is what the query's filters and groups make of a row.
type reading struct {
	// Wanted is set if the filters keep it, and missingFields if its event lacks a field that they or the groups read.
	Wanted, missingFields bool
	labels                []string
}

const missingFieldsCode = 2

// readingOf decodes aboutClient's columns after the first.
func readingOf(row tables.Row) reading {
	return reading{Wanted: row.Int(0)%missingFieldsCode == 1, missingFields: row.Int(0) >= missingFieldsCode, labels: answer.Labels(row[1:])}
}

// compare puts first the reading that tells more.
func (a reading) compare(b reading) int {
	return cmp.Or(compareBools(a.missingFields, b.missingFields), compareBools(b.Wanted, a.Wanted), slices.Compare(a.labels, b.labels))
}

// IP is the address without its port.
func (c Connection) IP() string { return c.peer[:max(strings.LastIndexByte(c.peer, ':'), 0)] }

// Class is blank for a connect, and for a disconnect without a reason.
func (c Connection) Class() string {
	if c.IsConnect || c.Reason == "" {
		return ""
	}
	return event.ClassOf(event.Disconnected, c.Reason)
}

// Histories are by client id.
type Histories map[string]*History

func (h Histories) of(client []byte) *History {
	if h[string(client)] == nil {
		found := &History{Client: string(client)}
		h[found.Client] = found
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
	return field.Common() && field.Definition().On.Has(event.Connected) && !event.OneOf(event.Event, event.Time, event.SeverityField)(field)
}

func (r run) rangeWithLookback() slice.Span { return r.Span.Widened(r.Lookback, 0) }

// aboutClient gives the condition that narrows a scan to the clients asked about, and the columns that say of a row
// whose it is, whether the other filters keep it, and what its labels are.
func (r run) aboutClient(reader scan.Reader) (where sqlgen.Expr, columns []sqlgen.Expr) {
	onClient, others := r.ConditionsOn(event.ClientID)
	client := reader.Value(event.ClientID)
	// A connack names a client that sent no id as "". Its other rows have the id that the broker made up.
	where = sqlgen.And(client+" <> ''", reader.Where(onClient...))
	tells := func(fields []event.Field) sqlgen.Expr {
		kinds := reader.Events
		for _, field := range fields {
			kinds &= reader.AvailableOn(field)
		}
		if kinds == reader.Events {
			return sqlgen.True
		}
		return reader.Is(kinds)
	}
	filtered := filter.FieldsOf(others)
	code := sqlgen.OneIf(sqlgen.And(tells(filtered), reader.Where(others...)))
	if told := tells(append(filtered, r.labelFields()...)); told != sqlgen.True {
		code += sqlgen.Format(" + CASE WHEN %s THEN 0 ELSE %s END", told, sqlgen.Int(missingFieldsCode))
	}
	return where, append([]sqlgen.Expr{client, code}, sqlgen.Each(r.labelFields(), reader.Value)...)
}

// labelFields are the groups that must be read from rows. Leaving the client out lets more queries share a statement.
func (r run) labelFields() []event.Field {
	return slices.DeleteFunc(slices.Clone(r.GroupBy), func(field event.Field) bool { return field == event.ClientID || r.Question.Owns(field) })
}

func interned(value []byte) string { return unique.Make(string(value)).Value() }

// ReadConnections gives the histories without their activity.
func ReadConnections(ctx context.Context, r *query.Run) (Histories, error) {
	found, _, err := run{r}.readConnections(ctx)
	return found, err
}

// readConnections looks a moment past the range for keepalive timeouts, as a will is written just before its disconnect.
func (r run) readConnections(ctx context.Context) (found Histories, anyTimedOut bool, err error) {
	reader := r.Reader.Of(event.Connected | event.Disconnected)
	where, columns := r.aboutClient(reader)
	about := len(columns)
	columns = append(columns, sqlgen.OneIf(reader.Is(event.Connected)), reader.Value(event.Peername),
		reader.Of(event.Disconnected).Value(event.Reason), reader.Of(event.Connected).Value(event.Keepalive), reader.Value(event.ConnectedAt))
	read := fetch.Sliced{Table: reader.Table, InHalves: true, Statement: func(cut scan.Slices) sqlgen.Expr {
		return sqlgen.Format("SELECT %s, at_ms, %s\nFROM %s", cut.Column(), sqlgen.List(sqlgen.Columns(len(columns))...),
			sqlgen.Subquery(reader.Select(cut.Window, where, reader.Projection(columns...)), "connections"))
	}}
	slicer, err := r.Session.Slicer(ctx, reader.Table)
	if err != nil {
		return nil, false, err
	}
	grid := slice.Aligned(r.rangeWithLookback().Widened(0, willMargin), r.historyWidth()).WithNarrowEnds(slicer.Closed(fetch.Margin{}))
	found, count := Histories{}, 0
	err = r.Session.ReadSlices(ctx, read, []slice.Grid{grid}, func(_ int64, row tables.Row) error {
		if count++; count > mostConnectionRows {
			return fmt.Errorf("%w (over %d connects and disconnects): add a filter on clientid, shorten the time range, or lower lookbackSeconds", fetch.ErrTooManyRows, mostConnectionRows)
		}
		details := row[1+about:]
		one := Connection{
			At: row.Int(0), reading: readingOf(row[2 : 1+about]),
			IsConnect: details.Int(0) == 1, peer: string(details[1]), Reason: interned(details[2]), Keepalive: -1, connectedAt: details.Int(4),
		}
		if anyTimedOut = anyTimedOut || one.Reason == event.KeepaliveTimeout; one.At >= r.Span.To {
			return nil
		}
		if details[3] != nil {
			one.Keepalive = int32(details.Int(3))
		}
		client := found.of(row[1])
		client.Rows = append(client.Rows, one)
		// Of a client's disconnects, only a clean one is its own doing.
		if one.IsConnect || one.Class() == event.Clean {
			client.lastSeen = max(client.lastSeen, one.At)
		}
		return nil
	})
	for _, client := range found {
		slices.SortFunc(client.Rows, func(a, b Connection) int {
			return cmp.Or(cmp.Compare(a.At, b.At), compareBools(b.IsConnect, a.IsConnect), cmp.Compare(a.peer, b.peer), cmp.Compare(a.Reason, b.Reason),
				cmp.Compare(a.connectedAt, b.connectedAt), cmp.Compare(a.Keepalive, b.Keepalive), a.compare(b.reading))
		})
	}
	return found, anyTimedOut, err
}

func (r run) historyWidth() int64 {
	return r.Session.Slicing.Width(r.rangeWithLookback().Length()/slicesPerHistory, slice.Buckets{})
}

// compareBools puts false first.
func compareBools(a, b bool) int { return cmp.Compare(strconv.FormatBool(a), strconv.FormatBool(b)) }

// readHistories reads the connections, and adds what else each client did.
func (r run) readHistories(ctx context.Context) (Histories, error) {
	found, anyTimedOut, err := r.readConnections(ctx)
	if err != nil {
		return nil, err
	}
	err = r.readActivity(ctx, found, anyTimedOut)
	r.Notify(answer.Inform(answer.Lookback, "Rows from %s before the time range are read too. A client that has been connected and silent for longer is not seen: raise lookbackSeconds to find it.",
		answer.InWords(r.Lookback)))
	if hidden := ownActivity & r.Reader.OutOfScope &^ event.Ping; hidden != 0 {
		r.Notify(answer.Warn(answer.PartlyRecorded, "A client may have been active later than it seems: %s", probe.MissingEvents(r.Reader.Table, hidden)))
	}
	r.notifyOfMissingFields(found)
	return found, err
}

func (r run) notifyOfMissingFields(found Histories) {
	if _, others := r.ConditionsOn(event.ClientID); others == nil && len(r.labelFields()) == 0 {
		return
	}
	count := 0
	for _, client := range found {
		for _, one := range client.Sessions() {
			if one.Opened.missingFields && one.overlaps(r.Span) {
				count++
			}
		}
	}
	r.Notify(answer.Warn(answer.PartlyRecorded, "Some sessions (%d) have no connect in sight, and their other rows lack a field that the query reads. "+
		"They pass no filter on it, and are grouped as %s. Raise lookbackSeconds to reach their connects.", count, answer.NoValue).If(count > 0))
}
