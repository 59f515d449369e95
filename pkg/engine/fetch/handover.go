package fetch

import (
	"context"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
)

// A row that a question keeps becomes Go values, then a frame, then Arrow, then a gRPC message.
const (
	bytesPerCell = 64
	copiesOfText = 4
	// trivialBytes is more than the row of a probe costs.
	trivialBytes = 4 << 10
)

func cost(cells, bytes int64) int64 { return cells*bytesPerCell + bytes*copiesOfText }

func costOf(rows cache.Rows) int64 { return cost(int64(rows.Cells()), int64(rows.Size())) }

// Cost estimates the memory that a row takes from its arrival until its answer has been sent.
func Cost(row db.Row) int64 { return cost(int64(len(row)), sizeOf(row)) }

// sizeOf is about what a row takes when it is packed.
func sizeOf(row db.Row) int64 {
	size := len(row)
	for _, cell := range row {
		size += len(cell)
	}
	return int64(size)
}

// handover gives slices' rows to a question, one at a time, and charges it for what it keeps of them.
type handover struct {
	db    Database
	claim *Claim
	take  func(start int64, row db.Row) error
	kept  func() int64

	mutex sync.Mutex
	// paid is how much of what is kept has been charged.
	paid int64
}

func newHandover(ctx context.Context, database Database, kept func() int64, take func(int64, db.Row) error) *handover {
	h := &handover{db: database, claim: ClaimOf(ctx), take: take, kept: kept}
	if kept == nil {
		var all int64
		h.kept = func() int64 { return all }
		h.take = func(start int64, row db.Row) error {
			all += Cost(row)
			return take(start, row)
		}
	}
	h.paid = h.kept()
	return h
}

func (h *handover) hand(ctx context.Context, parts cache.Parts) (err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	defer catchPanic(&err)
	defer h.refund()
	var rest int64
	for _, rows := range parts {
		rest += costOf(*rows)
	}
	for start, rows := range parts {
		for row := range rows.All() {
			if ctx.Err() != nil {
				return h.db.Interrupted(ctx)
			}
			if err := h.take(start, row); err != nil {
				return err
			}
			if err := h.charge(ctx, rest); err != nil {
				return err
			}
		}
		rest -= costOf(*rows)
	}
	return nil
}

// charge has a question that turns out large ask for the rest of the rows at once. So it waits while it holds little.
func (h *handover) charge(ctx context.Context, rest int64) error {
	due := h.kept() - h.paid
	if due <= 0 {
		return nil
	}
	if !h.claim.staysSmall(due) {
		due += rest
	}
	err := h.claim.Take(ctx, h.db, due)
	if err == nil {
		h.paid += due
	}
	return err
}

func (h *handover) refund() {
	unused := max(h.paid-h.kept(), 0)
	h.paid -= unused
	h.claim.give(unused)
}
