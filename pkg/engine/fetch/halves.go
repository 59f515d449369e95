package fetch

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// IsOutOfMemory reports whether the database ran out of memory. GreptimeDB counts every byte that a statement has
// scanned against its limit, even if it keeps none of them, so the same statement would do so again.
func IsOutOfMemory(err error) bool { return db.FaultOf(err) == db.OutOfMemory }

// InHalves sends the statement for a span. Where the database has too little memory for that it sends it for each half,
// the newer first. After each it stops if enough, which may be nil, says that older rows are not needed.
func InHalves(ctx context.Context, send db.Sender, span timegrid.Span, statement func(timegrid.Span) sqlgen.Expr, take func(db.Row), enough func() bool) error {
	_, err := spanReader(func(span timegrid.Span) (bool, error) {
		err := send(ctx, statement(span), take)
		return enough != nil && enough(), err
	}).orHalves(span)
	return err
}

// NewestTime is that of the newest row in a span that passes a condition, or nil.
func NewestTime(ctx context.Context, send db.Sender, table mapper.Table, within timegrid.Span, condition sqlgen.Expr) (newest *int64, err error) {
	err = InHalves(ctx, send, within, func(span timegrid.Span) sqlgen.Expr { return table.Latest(sqlgen.And(table.During(span), condition)) },
		func(row db.Row) { newest = new(row.Int(0)) }, func() bool { return newest != nil })
	return newest, err
}

// NewestTimeOfFirst is NewestTime for the first of some spans that has such a row. Searching the newest minutes first
// spares reading the rest of a table that is being written to.
func NewestTimeOfFirst(ctx context.Context, send db.Sender, table mapper.Table, spans []timegrid.Span, condition sqlgen.Expr) (newest *int64, err error) {
	for i := 0; i < len(spans) && newest == nil && err == nil; i++ {
		newest, err = NewestTime(ctx, send, table, spans[i], condition)
	}
	return newest, err
}

// InParts is InHalves for work that takes several statements.
func InParts(span timegrid.Span, read func(timegrid.Span) error) error {
	_, err := spanReader(func(span timegrid.Span) (bool, error) { return false, read(span) }).orHalves(span)
	return err
}

type spanReader func(timegrid.Span) (enough bool, err error)

func (read spanReader) orHalves(span timegrid.Span) (enough bool, err error) {
	if enough, err = read(span); IsOutOfMemory(err) {
		return read.halves(span, err)
	}
	return enough, err
}

// halves stands in for a reading of the span that failed.
func (read spanReader) halves(span timegrid.Span, failure error) (enough bool, err error) {
	halves := span.Halves()
	switch {
	case halves == nil && db.WasCrowdedOut(failure):
		return read.orHalves(span)
	case halves == nil:
		return false, db.Reworded(failure, "the database ran out of memory even for one minute of the time range: "+db.MemoryAdvice)
	}
	for _, half := range slices.Backward(halves) {
		if enough, err = read.orHalves(half); enough || err != nil {
			break
		}
	}
	return enough, err
}

// OldestTime is that of a table's first row, or the end of time if it has none.
func OldestTime(ctx context.Context, send db.Sender, table mapper.Table) (oldest int64, err error) {
	oldest = timegrid.AllTime.To
	err = InHalves(ctx, send, timegrid.AllTime, func(span timegrid.Span) sqlgen.Expr { return table.Earliest(table.During(span)) },
		func(row db.Row) { oldest = min(oldest, row.Int(0)) }, nil)
	return oldest, err
}
