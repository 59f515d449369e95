package state

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Resolver reads the cells of a Joiner's columns. It is not safe for concurrent use.
type Resolver struct {
	*Joiner
	fleet   *Fleet
	readers []*ownerReader
	// across are the conditions that compare a property with another client's, or with a field of the row.
	across []func(cells db.Row) bool
	// ownTexts are those of the rows that have their own properties.
	ownTexts dictionary
	// busy has the histories that are too long to replay for each row.
	busy    map[string]*History
	history *History
	found   Resolved
	cells   db.Row
}

// Resolved is what a join makes of a row. It is valid until the resolver is used again.
type Resolved struct {
	// Values are those of the joiner's fields.
	Values db.Row
	Kept   bool
	// Clients and Connects are in the order of the joiner's Owners. A connect may be none, or the row itself if it IsOwn.
	Clients  db.Row
	Connects []Row
	IsOwn    bool
	// Unknown has a bit for each of event.Owners that the row names, and whose properties are not known.
	Unknown int
	// Changing is the client for whom a row could not be resolved.
	Changing []byte
}

// Unconnected counts, for each of event.Owners, the rows for which its properties are not known.
type Unconnected [3]int64

// Add counts one row.
func (u *Unconnected) Add(found *Resolved) {
	for i := range u {
		u[i] += int64(found.Unknown >> i & 1)
	}
}

// Notices call the rows by a plural noun.
func (u *Unconnected) Notices(things string) (notices []answer.Notice) {
	for i, owner := range event.Owners {
		notices = append(notices, answer.Unconnected(things, u[i], owner))
	}
	return notices
}

// ownerReader reads the properties of one of a row's clients.
type ownerReader struct {
	*Projection
	// places are those of its labels among the joiner's fields. compared reads all that the join does.
	places   []int
	compared *Projection
	bit      int
}

const busyRows = 200

func (j *Joiner) resolver(fleet *Fleet) *Resolver {
	r := &Resolver{Joiner: j, fleet: fleet, busy: map[string]*History{}, history: &History{}}
	r.found = Resolved{Values: make(db.Row, len(j.fields)), Connects: make([]Row, len(j.owners))}
	for _, owner := range j.owners {
		reader := &ownerReader{bit: 1 << slices.Index(event.Owners, owner)}
		isOthers := func(field event.Field) bool { return field.Owner() != owner }
		conditions, _ := filter.Split(j.Conditions, func(field event.Field) bool { return !isOthers(field) })
		var fields []event.Field
		for place, field := range j.fields {
			if field.Owner() == owner {
				reader.places, fields = append(reader.places, place), append(fields, field)
			}
		}
		reader.Projection, reader.compared = Project(conditions, fields, nil), Project(nil, slices.Concat(fields, slices.DeleteFunc(filter.FieldsOf(j.Conditions), isOthers)), nil)
		r.readers = append(r.readers, reader)
	}
	for _, condition := range j.Conditions {
		if !condition.ReadsOnly(func(field event.Field) bool { return field.Owner() == condition.Field.Owner() }) {
			r.across = append(r.across, filter.Compares(condition, r.operand))
		}
	}
	return r
}

// operand reads a field of the row that has just been resolved.
func (r *Resolver) operand(field event.Field) func(db.Row) []byte {
	if place := slices.Index(r.compared, field); place >= 0 {
		return func(cells db.Row) []byte { return r.operands.Of(cells)[place] }
	}
	column, owner := columnOf(field, nil), slices.Index(r.owners, field.Owner())
	return func(db.Row) []byte { return column(Subject{Connect: r.found.Connects[owner]}) }
}

func (r *Resolver) historyOf(client []byte) *History {
	if known := r.busy[string(client)]; known != nil {
		return known
	}
	history := r.history
	if r.fleet.Lookup(client, history); len(history.Rows) > busyRows {
		r.busy[string(client)], r.history = history, &History{}
	}
	return history
}

// At resolves the cells of the exact columns.
func (r *Resolver) At(cells db.Row) *Resolved {
	at := cells.Int(r.at)
	found, _ := r.resolve(cells, func(h *History, reader *ownerReader) (Row, bool) {
		if r.hasEnds && cells[r.peer] != nil && reader.bit == 1<<slices.Index(event.Owners, event.ClientID) {
			return h.connectEndedAt(at, cells[r.peer]), true
		}
		return h.ConnectAt(at), true
	})
	return found
}

// Of is At for a row that the plugin has worked out, and that is neither a login nor a disconnect.
func (r *Resolver) Of(at int64, cell func(event.Field) []byte) *Resolved {
	r.cells = r.cells[:0]
	for _, fields := range [][]event.Field{r.owners, r.compared} {
		for _, field := range fields {
			r.cells = append(r.cells, cell(field))
		}
	}
	r.cells = append(r.cells, strconv.AppendInt(nil, at, 10))
	return r.At(r.cells)
}

// During resolves the cells of rows that lie somewhere in a span. It cannot if a client's properties changed in that time.
func (r *Resolver) During(cells db.Row, span timegrid.Span) (_ *Resolved, certain bool) {
	return r.resolve(cells, func(h *History, reader *ownerReader) (Row, bool) {
		if r.hasEnds && slices.ContainsFunc(h.unpaired, func(stray Row) bool { return span.Holds(stray.At()) }) {
			return Row{}, false
		}
		first := h.ConnectAt(span.From)
		for i := h.indexAt(span.To - 1); i >= 0; i-- {
			one := &h.Sessions[i]
			isEntered, isEnded := span.Holds(one.Start) && one.Basis == Announced, r.hasEnds && span.Holds(one.End)
			if (isEntered || isEnded) && !reader.isSame(first, one.Connect()) || span.Holds(one.Forgotten) {
				return Row{}, false
			} else if one.Start < span.From-awaited || !r.hasEnds && one.Start < span.From {
				break
			}
		}
		return first, true
	})
}

func (r *Resolver) resolve(cells db.Row, connectOf func(*History, *ownerReader) (Row, bool)) (_ *Resolved, certain bool) {
	found := &r.found
	found.Kept, found.Unknown, found.Clients, found.IsOwn = true, 0, r.ids.Of(cells), r.stored != nil && cells.Int(r.isOwn) == 1
	for i, reader := range r.readers {
		var connect Row
		isKnown := true
		switch client := found.Clients[i]; {
		case found.IsOwn && r.owners[i] == event.ClientID:
			connect, isKnown = r.ownRow(r.own.Of(cells))
		case client != nil:
			if connect, certain = connectOf(r.historyOf(client), reader); !certain {
				found.Changing = client
				return found, false
			}
			isKnown = connect.Exists()
		}
		if found.Connects[i] = connect; !isKnown {
			found.Unknown |= reader.bit
		}
		found.Kept = found.Kept && reader.Keeps(Subject{Connect: connect})
		for j, value := range reader.Labels(Subject{Connect: connect}) {
			found.Values[reader.places[j]] = value
		}
	}
	found.Kept = found.Kept && !slices.ContainsFunc(r.across, func(keeps func(db.Row) bool) bool { return !keeps(cells) })
	return found, true
}

// ownRow also reports whether the row has every field. A client need not give a username.
func (r *Resolver) ownRow(cells db.Row) (_ Row, isWhole bool) {
	var peername []byte
	words, isWhole := make(db.Row, len(profileFields)), true
	for i, field := range r.stored {
		if isWhole = isWhole && (cells[i] != nil || field == event.Username); field == event.Peername {
			peername = cells[i]
		} else {
			words[slices.Index(profileFields[:], field)] = cells[i]
		}
	}
	own := &record{}
	r.ownTexts.describe(own, peername, words)
	return Row{own, &r.ownTexts}, isWhole
}

func (o *ownerReader) isSame(a, b Row) bool {
	switch {
	case !a.Exists() || !b.Exists():
		return a.Exists() == b.Exists()
	case a.HasPropertiesOf(b):
		return true
	}
	for _, column := range o.compared.columns {
		first := bytes.Clone(column(Subject{Connect: a}))
		if second := column(Subject{Connect: b}); !bytes.Equal(first, second) || (first == nil) != (second == nil) {
			return false
		}
	}
	return true
}

// connectEndedAt is the connect of the session that a disconnect ended. For one that ended none it is the newest, unless
// their addresses show that it is of another connection.
func (h *History) connectEndedAt(millis int64, peername []byte) Row {
	for i := h.indexAt(millis); i >= 0; i-- {
		if one := &h.Sessions[i]; one.End == millis && one.Closed.Exists() && bytes.Equal(one.Closed.Peername(), peername) {
			return one.Connect()
		} else if one.Start < millis-awaited {
			break
		}
	}
	newest := h.ConnectAt(millis)
	if newest.Exists() && newest.IP() != nil && len(peername) > 0 && !bytes.Equal(newest.Peername(), peername) {
		return Row{}
	}
	return newest
}
