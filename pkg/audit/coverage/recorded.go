package coverage

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A table may have the columns of an event that its rule does not select. Every working fleet causes most events, so
// those are recorded only if the table has had such a row. The rest may never have happened, and are recorded if what
// goes with them is.
var goesWith = map[event.Kinds]event.Kinds{
	event.Disconnected:    event.Connected,
	event.Unsubscribed:    event.Subscribed,
	event.MessageDropped:  event.DeliveryDropped | event.Delivered,
	event.DeliveryDropped: event.MessageDropped | event.Delivered,
}

const (
	knownEvents = event.All &^ event.Unknown
	// sampleRows is how many rows show well enough which events a large table's rules write.
	sampleRows = 200_000
)

// Recorded gives those of some events that the table records. It searches all of a large table only for the decisive
// ones. Of the others it takes a glance.
func (p Probe) Recorded(ctx context.Context, kinds, decisive event.Kinds) (recorded event.Kinds, err error) {
	kinds &= p.Table.Holds()
	p.Table = p.Table.Unscoped() // The rule is the same for every scope.
	seen, isAll, err := p.glance(ctx, func(seen event.Kinds) bool { return p.shownBy(seen).Has(kinds) })
	if err == nil {
		recorded, err = p.inferred(ctx, kinds, decisive, seen, isAll)
	}
	if err != nil || !p.Table.Layout.IsMapped() {
		return recorded, err
	}
	hidden, err := p.maybeUnmapped(ctx, recorded&^seen&^event.Incidental)
	return recorded &^ hidden, err
}

// maybeUnmapped gives those of some events that have no row, if the table has rows under names that its mapping leaves out.
// They may be those very rows, as after a slip in a name.
func (p Probe) maybeUnmapped(ctx context.Context, kinds event.Kinds) (rowless event.Kinds, _ error) {
	if kinds == 0 || p.Table.Layout.Otherwise != 0 {
		return 0, nil
	}
	if found, err := p.HasRow(ctx, sqlgen.And(p.Table.Is(event.Unknown), sqlgen.Unless(p.Table.NamesNoEvent()))); !found {
		return 0, err
	}
	for kind := range kinds.Each() {
		if found, err := p.HasRow(ctx, p.Table.Is(kind)); err != nil {
			return 0, err
		} else if !found {
			rowless |= kind
		}
	}
	return rowless, nil
}

// inferred goes on from the events that a glance has seen, which may be all that the table has.
func (p Probe) inferred(ctx context.Context, kinds, decisive, seen event.Kinds, isAll bool) (recorded event.Kinds, err error) {
	hasAny := func(of event.Kinds) (found bool) {
		if found = seen&of != 0; !found && !isAll && err == nil {
			found, err = p.HasRow(ctx, p.Table.Is(of))
		}
		return found
	}
	optional := p.Table.Optional()
	if !hasAny(knownEvents) {
		return kinds &^ optional, err // It shows nothing of its rule yet.
	}
	recorded = kinds & p.shownBy(seen)
	for kind := range (kinds & decisive &^ recorded).Each() {
		if hasAny(evidenceOf(kind, optional)) {
			recorded |= kind
		}
	}
	// Nothing is acked at QoS 0.
	if delivered := (mapper.Reader{Table: p.Table, Events: event.Delivered}); err == nil && (kinds &^ recorded &^ optional).Has(event.Acked) && hasAny(event.Delivered) {
		var isAckable bool
		if isAckable, err = p.HasRow(ctx, sqlgen.And(delivered.Is(event.Delivered), sqlgen.Unless(delivered.Value(event.QoS)+" = 0"))); !isAckable {
			recorded |= event.Acked
		}
	}
	return recorded, err
}

// evidenceOf gives the events of which a row shows that one is recorded.
func evidenceOf(kind, optional event.Kinds) event.Kinds {
	if optional.Has(kind) {
		return kind
	}
	return kind | goesWith[kind]
}

// shownBy gives the events that some rows show to be recorded. Nobody misses the incidental ones that may be.
func (p Probe) shownBy(seen event.Kinds) event.Kinds {
	optional := p.Table.Optional()
	shown := event.Incidental &^ optional
	for kind := range knownEvents.Each() {
		if seen&evidenceOf(kind, optional) != 0 {
			shown |= kind
		}
	}
	return shown
}

// glance gives the events of a sample, of the newest minutes and of the range's last ones, until it has seen enough.
// Each of those has a note of its own, so one range's verdict is not another's.
func (p Probe) glance(ctx context.Context, isEnough func(event.Kinds) bool) (seen event.Kinds, isAll bool, err error) {
	s := p.Session
	// The blank span stands for the sample.
	for _, span := range slices.Compact([]timegrid.Span{{}, around(s.Now), around(min(p.Span.To, s.Now))}) {
		isAll = span.Empty()
		for i, part := range p.Table.Parts() {
			key := p.key("events", i, span)
			note, noted := s.Notes.Get(key)
			found, isWhole := event.Kinds(note>>1), note&1 == 1
			// A small table is cheap to read again, and may have had its first such row a moment ago.
			if !noted || isWhole && !isEnough(seen|found) {
				if found, isWhole, err = p.eventsIn(ctx, part, span); err != nil {
					return 0, false, err
				}
				s.Notes.Add(key, int64(found)<<1|map[bool]int64{true: 1}[isWhole])
			}
			if seen, isAll = seen|found, isAll && isWhole; isEnough(seen) && seen != 0 {
				return seen, false, nil
			}
		}
		if isAll {
			break
		}
	}
	return seen, isAll, nil
}

// around holds the recent window before a time, and is the same for times that are close.
func around(at int64) timegrid.Span {
	edge := timegrid.RoundDown(at, RecentWindow)
	return timegrid.Span{From: edge - RecentWindow, To: edge + RecentWindow}
}

// eventsIn reads a span or, if that is blank, a sample.
func (p Probe) eventsIn(ctx context.Context, table mapper.Table, span timegrid.Span) (found event.Kinds, isWholeTable bool, err error) {
	rows := sqlgen.Format("SELECT COALESCE(%s, '') AS event_name FROM %s", table.EventColumn(), table.From())
	if span.Empty() {
		rows += " LIMIT " + sqlgen.Int(sampleRows)
	} else {
		rows += " WHERE " + table.During(span)
	}
	var out db.Output
	count, places := out.As(sqlgen.AsInteger("sum(spelled)"), "sampled"), map[event.Kinds]int{}
	for kind := range knownEvents.Each() {
		places[kind] = out.As(sqlgen.CountIf(sqlgen.In("event_name", sqlgen.Each(kind.Spellings(), sqlgen.Literal))), "is_"+sqlgen.Int(int64(kind)))
	}
	spellings := "SELECT event_name, count(event_name) AS spelled FROM " + sqlgen.Subquery(rows, "some_rows") + " GROUP BY 1"
	err = p.Session.Search(ctx, sqlgen.Format("SELECT %s FROM %s LIMIT 1", out.List(), sqlgen.Subquery(spellings, "spellings")), func(row db.Row) {
		isWholeTable = span.Empty() && row.Int(count) < sampleRows
		for kind, column := range places {
			if row.Int(column) > 0 {
				found |= kind
			}
		}
	})
	if fetch.IsOutOfMemory(err) {
		return 0, false, nil
	}
	return found, isWholeTable, err
}
