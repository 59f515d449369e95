package fetch

import (
	"context"
	"fmt"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	mostTallies = 10_000
	// rowsPerCount is what one statement of an inventory aims at.
	rowsPerCount = 50_000_000
)

// Inventory is a span's rows, tallied before a long read. No statement sees a snapshot, so only a second count can show
// that none of them went before it was read.
type Inventory struct {
	counting
	// width is that of a slice. unchecked is the time that has not been counted again.
	width     int64
	unchecked timegrid.Span
	before    tallies
}

// TakeInventory tallies the rows of the reader's events.
func (s *Session) TakeInventory(ctx context.Context, rows mapper.Reader, span timegrid.Span) (_ *Inventory, err error) {
	span = span.Within(timegrid.AllTime)
	i := &Inventory{counting: counting{Session: s, rows: rows}, width: timegrid.RoundDown(span.Length()/mostTallies, timegrid.Minute) + timegrid.Minute, unchecked: span}
	i.before, err = i.count(ctx, span)
	return i, err
}

// count reads a long span in parts, as each statement has the timeout.
func (i *Inventory) count(ctx context.Context, span timegrid.Span) (tallies, error) {
	all := tallies{}
	for length := timegrid.Day; !span.Empty(); {
		part := timegrid.Span{From: span.From, To: span.From + length}.Within(span)
		found, err := i.slices(ctx, part, i.width)
		if db.FaultOf(err) == db.TimedOut && ctx.Err() == nil && part.Length() > timegrid.Minute {
			length = part.Length() / 4
			continue
		} else if err != nil {
			return nil, err
		}
		rows := int64(1)
		for start, one := range found {
			all.add(start, one)
			rows += one.rows
		}
		span.From, length = part.To, part.Length()*min(max(rowsPerCount/rows, 1), mostGrowth)
	}
	return all, nil
}

// Check fails if the time that has been read has lost rows since the start. It may have gained late ones.
func (i *Inventory) Check(ctx context.Context, unread timegrid.Span) error {
	read := i.unchecked
	if !unread.Empty() {
		read = read.Within(timegrid.Span{To: timegrid.RoundDown(unread.From, i.width)})
	}
	expected := maps.Clone(i.before)
	maps.DeleteFunc(expected, func(start int64, _ tally) bool {
		return timegrid.Span{From: start, To: start + i.width}.Within(read).Empty()
	})
	if len(expected) == 0 {
		return i.checkIdentity(ctx, unread)
	}
	found, err := i.count(ctx, read)
	if err != nil {
		return err
	}
	for start, before := range expected {
		if now := found[start]; now != before && now.rows <= before.rows {
			return fmt.Errorf("table %q lost rows while they were being read, to its retention or because it was replaced: try again, with a time range that it still keeps", i.rows.Name)
		}
	}
	i.unchecked.From = read.To
	return i.checkIdentity(ctx, unread)
}

// checkIdentity waits until all has been read.
func (i *Inventory) checkIdentity(ctx context.Context, unread timegrid.Span) error {
	if !unread.Empty() {
		return nil
	}
	same, err := i.IsSameTable(ctx, i.rows.Table)
	if err == nil && !same {
		err = fmt.Errorf("table %q was replaced while it was being read: try again", i.rows.Name)
	}
	return err
}
