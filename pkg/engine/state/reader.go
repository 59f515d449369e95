package state

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// reader sends the statements about a table's clients, or about some of them.
type reader struct {
	session *fetch.Session
	table   mapper.Reader
	// named is nil for all clients.
	named []string
}

// mostStreamed bounds a statement that has a row for each client or minute.
const mostStreamed = 50_000_000

func (r reader) stream(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	return r.session.Stream(ctx, statement, mostStreamed, take)
}

// whose holds for the rows of the reader's clients. Without that condition, a count need not read the ids.
func (r reader) whose(rows mapper.Reader) sqlgen.Expr {
	if r.named == nil {
		return sqlgen.True
	}
	return rows.Where(filter.Is(event.ClientID, r.named...))
}

// rules are those that hold for any question.
func (r reader) rules() rules {
	by := rules{now: r.session.Now, isNamed: r.named != nil}
	if retention := r.table.Retention(event.StateChanges); retention > 0 {
		by.oldest = max(r.session.Now-retention.Milliseconds(), 0)
	}
	// Before a companion's first row, the table's own TTL holds.
	if len(r.table.Parts()) > 1 && r.table.TTL > 0 {
		by.oldest = max(by.oldest, min(r.session.Now-r.table.TTL.Milliseconds(), r.table.Companion.FirstRow))
	}
	return by
}

// count counts a span's rows by slices of a width.
func (r reader) count(ctx context.Context, rows mapper.Reader, span timegrid.Span, width int64) (counts, error) {
	all, part := counts{}, counts{}
	if span.Empty() {
		return all, nil
	}
	var out db.Output
	start := out.As(sqlgen.Format("%s / %s * %s", rows.Millis(), sqlgen.Int(width), sqlgen.Int(width)), "slice_ms")
	count := out.As(sqlgen.AsInteger("count("+rows.Time()+")"), "all_rows")
	err := fetch.InHalves(ctx, r.stream, span, func(half timegrid.Span) sqlgen.Expr {
		clear(part)
		return rows.Select(mapper.Fixed(half), r.whose(rows), out.List()) + "\nGROUP BY 1"
	}, func(row db.Row) { part[row.Int(start)] = row.Int(count) }, func() bool {
		for at, rows := range part {
			all[at] += rows
		}
		return false
	})
	return all, err
}

// countChanges counts the rows that a log holds.
func (r reader) countChanges(ctx context.Context, span timegrid.Span, width int64) (counts, error) {
	return r.count(ctx, r.table.Of(event.StateChanges), span, width)
}

// step is some whole minutes, and the number of their rows.
type step struct {
	timegrid.Span
	rows int64
}

// stepsOf joins the minutes from a time on into steps of about so many rows.
func stepsOf(minutes counts, from int64, rows int) (steps []step) {
	for _, start := range slices.Sorted(maps.Keys(minutes)) {
		if start < from {
			continue
		}
		if last := len(steps) - 1; last < 0 || steps[last].rows+minutes[start] > int64(rows) {
			steps = append(steps, step{Span: timegrid.Span{From: start}})
		}
		last := &steps[len(steps)-1]
		last.To, last.rows = start+timegrid.Minute, last.rows+minutes[start]
	}
	return steps
}

// profileColumns selects a peername and then the profileFields.
func profileColumns(rows mapper.Reader) []sqlgen.Expr {
	columns := []sqlgen.Expr{rows.Value(event.Peername)}
	for _, field := range profileFields {
		columns = append(columns, valueOf(rows, field))
	}
	return columns
}

// valueOf is a field's value in SQL, which may be event.Attributes.
func valueOf(rows mapper.Reader, field event.Field) sqlgen.Expr {
	if field == event.Attributes {
		return rows.Attributes()
	}
	return rows.Value(field)
}

// changes is the select list of a log's rows.
type changes struct {
	db.Output
	at, kind, client, stamp, detail, cleanStart, expiry, peername int
	profile                                                       db.Cells
}

func changesOf(rows mapper.Reader) *changes {
	c := &changes{}
	is := func(kinds event.Kinds, value sqlgen.Expr) sqlgen.When {
		return sqlgen.When{If: rows.Is(kinds), Then: value}
	}
	kind := sqlgen.Case(is(event.Connected, sqlgen.Int(int(isConnect))), is(event.Disconnected, sqlgen.Int(int(isDisconnect))),
		is(event.Subscribed, sqlgen.Int(int(isSubscribe))), is(event.All, sqlgen.Int(int(isUnsubscribe))))
	detail := sqlgen.Case(is(event.Disconnected, rows.Of(event.Disconnected).Value(event.Reason)), is(event.Subscriptions, rows.Of(event.Subscriptions).Value(event.Topic)))
	c.at, c.kind, c.client = c.As(rows.Millis(), "at_ms"), c.As(kind, "kind"), c.As(rows.Value(event.ClientID), "client")
	c.stamp, c.detail = c.As(rows.Value(event.ConnectedAt), "stamp_ms"), c.As(detail, "detail")
	columns := sqlgen.Named(profileColumns(rows), "c")
	c.peername, c.profile = c.Add(columns[0]), c.AddAll(columns[1:]...)
	c.cleanStart, c.expiry = slices.Index(profileFields[:], event.CleanStart), slices.Index(profileFields[:], event.ExpiryInterval)
	return c
}

// statement selects a log's rows in a span.
func (r reader) statement(span timegrid.Span) sqlgen.Expr {
	rows := r.table.Of(event.StateChanges)
	return rows.Select(mapper.Fixed(span), r.whose(rows), changesOf(rows).List())
}

var reasonFlags = func() map[string]flags {
	byReason := map[string]flags{event.Kicked: wasKicked}
	for _, reason := range event.CodesOf(event.Disconnected) {
		class := event.ClassOf(event.Disconnected, reason)
		byReason[reason] |= flagIf(class == event.Clean, leftCleanly) | flagIf(class == event.Replaced, wasReplaced)
	}
	return byReason
}()

func (c *changes) decode(row db.Row, texts *dictionary) arrival {
	one := arrival{at: instantOf(row.Int(c.at)), flags: flags(row.Int(c.kind)), detail: texts.words.Number(row[c.detail])}
	if len(row[c.client]) > 0 {
		one.previous = texts.clients.Number(row[c.client])
	}
	cells := c.profile.Of(row)
	texts.describe(&one, row[c.peername], cells)
	switch {
	case one.has(isConnect):
		one.flags |= flagIf(string(cells[c.cleanStart]) == "true", startsClean) | flagIf(string(cells[c.cleanStart]) == "false", resumes)
		if expiry := cells.Int(c.expiry); cells[c.expiry] != nil && expiry >= 0 && expiry <= math.MaxUint32 {
			one.detail, one.flags = uint32(expiry), one.flags|hasExpiry
		}
	case one.has(isDisconnect):
		one.flags |= reasonFlags[string(row[c.detail])]
	default:
		return one
	}
	one.stamp = instantOf(row.Int(c.stamp))
	return one
}

// extended gives the version of a log with a step's rows in place of all from there on. It reads many rows as two
// halves at once, so that the database works on one while the other is decoded.
func (r reader) extended(ctx context.Context, l *log, next step) (*log, error) {
	first, second := next, step{}
	if middle := timegrid.RoundDown(next.From+next.Length()/2, timegrid.Second); next.rows > int64(r.session.Slicing.MostRows)/2 {
		first.To, second = middle, step{timegrid.Span{From: middle, To: next.To}, next.rows}
	}
	var rows [2][]arrival
	err := fetch.Together(ctx,
		func(ctx context.Context) (err error) { rows[0], err = r.read(ctx, first, l.texts); return err },
		func(ctx context.Context) (err error) { rows[1], err = r.read(ctx, second, l.texts); return err })
	if err != nil {
		return nil, err
	}
	longer := l.before(next.From)
	longer.add(rows[:]...)
	return longer, nil
}

// read decodes the rows of a span, which had at most so many when they were counted.
func (r reader) read(ctx context.Context, of step, texts *dictionary) ([]arrival, error) {
	columns, usual := changesOf(r.table.Of(event.StateChanges)), r.session.Slicing.MostRows
	rows, whole := make([]arrival, 0, of.rows/2), 0
	send := func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		rows = rows[:whole] // A statement that failed may have handed some over.
		// More rows may have come since they were counted.
		return r.session.Stream(ctx, statement, 2*int(of.rows)+usual, take)
	}
	// A storm's minute is read in parts, since the database may hold a whole result in memory.
	length := timegrid.RoundUp(of.Length()/(of.rows/2/int64(usual)+1), timegrid.Second)
	for from := of.From; from < of.To; from += max(length, timegrid.Second) {
		err := fetch.InHalves(ctx, send, timegrid.Span{From: from, To: min(from+max(length, timegrid.Second), of.To)}, r.statement,
			func(row db.Row) { rows = append(rows, columns.decode(row, texts)) },
			func() bool { whole = len(rows); return false })
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}
