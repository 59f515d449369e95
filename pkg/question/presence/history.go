package presence

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"unique"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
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
	hasWantedLogin   bool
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
func readingOf(row db.Row) reading {
	return reading{Wanted: row.Int(0)%missingFieldsCode == 1, missingFields: row.Int(0) >= missingFieldsCode, labels: answer.Labels(row[1:])}
}

// compare puts first the reading that tells more.
func (a reading) compare(b reading) int {
	return cmp.Or(compareBools(a.missingFields, b.missingFields), compareBools(b.Wanted, a.Wanted), slices.Compare(a.labels, b.labels))
}

// IP is the address without its port.
func (c Connection) IP() string { return port.ReplaceAllString(c.peer, "") }

var port = regexp.MustCompile(`:[0-9]+$`)

// Class is blank for a connect, and for a disconnect without a reason.
func (c Connection) Class() string {
	if c.IsConnect || c.Reason == "" {
		return ""
	}
	return event.ClassOf(event.Disconnected, c.Reason)
}

// Histories are by client id.
type Histories map[string]*History

// untold counts the sessions in a span that lack a field which the query reads.
func (h Histories) untold(span timegrid.Span) (count gaps) {
	for _, client := range h {
		for _, one := range client.Sessions() {
			if one.Opened.missingFields && one.overlaps(span) {
				count++
			}
		}
	}
	return count
}

const (
	// Each slice has a row for each client, so they are few.
	slicesPerHistory = 32
	// A client weighs as much as so many connects, as it has a row in each slice. An id weighs one more for so many bytes.
	clientWeight, idBytes = 4, 8
	bytesPerConnect       = 160
)

// holding is the weight of the histories that a question holds, in connects.
type holding struct{ weight, most int64 }

func (h *holding) bytes() int64 { return h.weight * bytesPerConnect }

func (r run) mostHeld() int64 { return 2 * int64(r.Session.Slicing.MostRows) }

func (h *holding) take(weight int) error {
	if h.weight += int64(weight); h.weight > h.most {
		return fmt.Errorf("%w (too many connects and disconnects): shorten the time range, or lower Look back in the query", fetch.ErrTooManyRows)
	}
	return nil
}

func (h *holding) historyOf(found Histories, id []byte) (client *History, err error) {
	if client = found[string(id)]; client == nil {
		client, err = &History{Client: string(id)}, h.take(clientWeight+len(id)/idBytes)
		found[client.Client] = client
	}
	return client, err
}

// connectFields are those that a filter or a group can read from a session's connect.
func connectFields(field event.Field) bool {
	return field.Common() && field.Definition().On.Has(event.Connected) && !event.OneOf(event.Event, event.Time, event.SeverityField)(field)
}

func (r run) rangeWithLookback() timegrid.Span { return r.Span.Widened(r.Lookback, 0) }

// aboutClient gives the condition that narrows a scan to the clients asked about, and the columns that say of a row
// whose it is, whether the other filters keep it, and what its labels are.
func (r run) aboutClient(reader mapper.Reader) (where sqlgen.Expr, columns []sqlgen.Expr) {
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
	return slices.DeleteFunc(slices.Clone(r.GroupBy), func(field event.Field) bool {
		return field == event.ClientID || field.IsProperty() || r.Question.Owns(field)
	})
}

func interned(value []byte) string { return unique.Make(string(value)).Value() }

func keepaliveOf(row db.Row, i int) int32 {
	if row[i] == nil {
		return -1
	}
	return int32(row.Int(i))
}

// ReadConnections gives the histories without their activity. Past about so many rows it fails with fetch.ErrTooManyRows.
func ReadConnections(ctx context.Context, r *query.Run, most int) (Histories, error) {
	found, _, err := run{r}.readConnections(ctx, &holding{most: int64(most)})
	return found, err
}

// readConnections looks a moment past the range for keepalive timeouts, as a will is written just before its disconnect.
func (r run) readConnections(ctx context.Context, hold *holding) (found Histories, anyTimedOut bool, err error) {
	reader := r.Reader.Of(connections)
	where, columns := r.aboutClient(reader)
	about := len(columns)
	columns = append(columns, sqlgen.OneIf(reader.Is(event.Connected)), reader.Value(event.Peername),
		reader.Of(event.Disconnected).Value(event.Reason), reader.Of(event.Connected).Value(event.Keepalive), reader.Value(event.ConnectedAt))
	read := fetch.Sliced{Table: reader.Table, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		return sqlgen.Format("SELECT %s, at_ms, %s\nFROM %s", cut.Column(), sqlgen.List(sqlgen.Columns(len(columns))...),
			sqlgen.Subquery(reader.Select(cut.Window, where, reader.Projection(columns...)), "connections"))
	}}
	slicer, err := r.Session.Slicer(ctx, reader.Table)
	if err != nil {
		return Histories{}, false, err
	}
	grid := timegrid.Aligned(r.rangeWithLookback().Widened(0, willMargin), r.historyWidth()).WithNarrowEnds(slicer.Closed(fetch.Margin{}))
	found = Histories{}
	err = r.Session.ReadSlices(ctx, read, []timegrid.Grid{grid}, func(_ int64, row db.Row) error {
		details := row[1+about:]
		one := Connection{
			At: row.Int(0), reading: readingOf(row[2 : 1+about]),
			IsConnect: details.Int(0) == 1, peer: string(details[1]), Reason: interned(details[2]), Keepalive: keepaliveOf(details, 3), connectedAt: max(details.Int(4), 0),
		}
		if anyTimedOut = anyTimedOut || one.Reason == event.KeepaliveTimeout; one.At >= r.Span.To {
			return nil
		}
		if one.IsConnect {
			one.Reason = ""
		} else {
			one.Keepalive = -1
		}
		client, err := hold.historyOf(found, row[1])
		client.Rows = append(client.Rows, one)
		// Of a client's disconnects, only a clean one is its own doing.
		if one.IsConnect || one.Class() == event.Clean {
			client.lastSeen = max(client.lastSeen, one.At)
		}
		return cmp.Or(err, hold.take(1))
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
	return r.Session.Slicing.Width(r.rangeWithLookback().Length()/slicesPerHistory, timegrid.Buckets{})
}

// compareBools puts false first.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// readHistories reads the connections, and adds what else each client did.
func (r run) readHistories(ctx context.Context) (Histories, error) {
	hold := &holding{most: r.mostHeld()}
	found, anyTimedOut, err := r.readConnections(ctx, hold)
	if err != nil {
		return nil, err
	}
	return found, r.readActivity(ctx, found, hold, anyTimedOut)
}
