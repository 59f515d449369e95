package audit

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A companion has an action of its own, which can stop while the table's goes on. A gap is a time in which the companion
// has no row and the table has a connection event. Only the companion's silences are searched for in the table, so a
// busy fleet's large table is never read for this.
const (
	// copyPatience is how long a row's copy may be on its way, and so the shortest silence that can be a gap.
	copyPatience = timegrid.Minute
	// copyRounding is how far the times of a row and its copy may differ, as a table may keep whole seconds.
	copyRounding = timegrid.Second
	// gapsReach is how far back gaps are looked for, unless the table's TTL is shorter.
	gapsReach = 30 * timegrid.Day
	mostGaps  = 32
)

// fitCompanion tells a table's companion from when on it is read, and which times it has missed. It goes on from what
// the last reading of the catalog found.
func (a *Auditor) fitCompanion(ctx context.Context, table mapper.Table) (err error) {
	companion := table.Companion
	if companion == nil {
		return nil
	}
	copies, now := mapper.Table{Table: companion.Table, Layout: table.Layout}, a.settings.Now().UnixMilli()
	if companion.FirstRow, err = fetch.OldestTime(ctx, a.fetcher.DB.Query, copies); err != nil || companion.FirstRow == timegrid.AllTime.To {
		return err
	}
	oldest := max(companion.FirstRow, now-min(cmp.Or(table.TTL.Milliseconds(), gapsReach), gapsReach))
	known := a.knownCompanion(table)
	from := max(known.SettledRow, oldest)
	busy, err := a.busyMinutes(ctx, copies, []timegrid.Span{{From: from, To: timegrid.AllTime.To}})
	if err != nil {
		return err
	}

	companion.SettledRow = from
	companion.Gaps = slices.DeleteFunc(slices.Clone(known.Gaps), func(gap timegrid.Span) bool { return gap.To <= oldest || gap.To > from })
	var silences []timegrid.Span
	for _, minute := range append(busy, timegrid.Span{From: timegrid.AllTime.To, To: timegrid.AllTime.To}) {
		switch silence := (timegrid.Span{From: from, To: minute.From}); {
		case slices.Contains(known.Gaps, silence):
			companion.Gaps = append(companion.Gaps, silence)
		case silence.Length() >= copyPatience:
			silences = append(silences, silence)
		}
		if from = minute.To; from <= now-a.settings.Late.Milliseconds() {
			companion.SettledRow = from
		}
	}
	inside := func(silence timegrid.Span) timegrid.Span {
		return silence.Widened(-copyRounding, -copyRounding).Within(timegrid.Span{To: now - copyPatience})
	}
	var searched []timegrid.Span
	for _, silence := range silences {
		searched = append(searched, inside(silence))
	}
	uncopied, err := a.busyMinutes(ctx, table.Parts()[0], slices.DeleteFunc(searched, timegrid.Span.Empty))
	for _, silence := range silences {
		if slices.ContainsFunc(uncopied, func(rows timegrid.Span) bool {
			return inside(silence).Holds(rows.From) || inside(silence).Holds(rows.To-1)
		}) {
			companion.Gaps = append(companion.Gaps, silence)
		}
	}
	slices.SortFunc(companion.Gaps, func(a, b timegrid.Span) int { return cmp.Compare(a.From, b.From) })
	companion.Gaps = companion.Gaps[max(len(companion.Gaps)-mostGaps, 0):]
	return err
}

// knownCompanion is blank unless the last reading of the catalog had the same two tables.
func (a *Auditor) knownCompanion(table mapper.Table) mapper.Companion {
	if last := a.schema.Load(); last != nil {
		for _, known := range last.tables {
			if known.Name == table.Name && known.Identity == table.Identity && known.Companion != nil && known.Companion.Identity == table.Companion.Identity {
				return *known.Companion
			}
		}
	}
	return mapper.Companion{}
}

// busyMinutes are those with a connection event in some spans.
func (a *Auditor) busyMinutes(ctx context.Context, table mapper.Table, spans []timegrid.Span) ([]timegrid.Span, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	rows, few := mapper.Reader{Table: table, Events: event.StateChanges}, timegrid.Few(spans)
	return fetch.BusyMinutes(ctx, a.fetcher.DB.Query, mapper.Among(few).Span, func(part timegrid.Span) sqlgen.Expr {
		return rows.Select(mapper.Among(timegrid.Overlap(few, []timegrid.Span{part})), sqlgen.True, sqlgen.As(rows.Millis(), "at_ms"))
	})
}
