package plugin

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

const (
	budgetBytes    = 64 << 20
	mostFrameBytes = 32 << 20
	// copiesOfFrames counts the frames, the SDK's two Arrow buffers, and the gRPC message.
	copiesOfFrames = 4
	// bytesPerPoint is a series' number and its time, in the answer and again in the frame.
	bytesPerPoint = 48
)

var processMemory = fetch.NewBudget(budgetBytes)

// onceSent runs release when the response has been encoded, which the SDK does after the handler has returned.
func onceSent(ctx context.Context, release func()) {
	if _, served := grpc.Method(ctx); served {
		context.AfterFunc(ctx, release)
	} else {
		release()
	}
}

// withMemory charges some work to the budget for as long as it lasts.
func (d *Datasource) withMemory(ctx context.Context, work func(context.Context) error) error {
	memory := d.memory.Begin(ctx)
	defer memory.End()
	ctx, claim := memory.Claim(ctx)
	defer claim.End(0)
	return work(ctx)
}

// room is what the queries of one request share. Each gets an equal part of the frames, so that no answer depends on
// which of them ends first.
type room struct {
	memory     *fetch.Request
	frameBytes int64
	queries    int
}

type asker func(context.Context, query.Request) (framed, error)

// fit asks again with a lower limit while the frames are too large. Only the question knows which rows or groups to
// keep, and how to sum the rest.
func (r room) fit(ctx context.Context, request query.Request, ask asker) (framed, error) {
	share := r.frameBytes / int64(r.queries)
	for lowered := false; ; lowered = true {
		got, err := ask(ctx, request)
		switch got.bytes = frames.Size(got.frames); {
		case err != nil, got.bytes <= share && !lowered:
			return got, err
		case got.bytes <= share:
			got.doubt = fmt.Sprintf("The limit was lowered to %d, as %s. Add a filter, or put fewer queries in one panel.", request.RowLimit, r)
			frames.Notify(got.frames, answer.Warn(answer.Truncated, "%s", got.doubt))
			return got, nil
		case request.RowLimit == 1:
			got.frames[0].Fields = nil
			return framed{frames: got.frames[:1]}, fmt.Errorf("even one row or series is too large, as %s: raise the interval, or put fewer queries in one panel", r)
		}
		// Rows differ in size, so this aims a tenth lower than would just fit.
		request.RowLimit = max(int(int64(min(request.RowLimit, got.items()))*share/got.bytes*9/10), 1)
	}
}

func (r room) String() string {
	limit := fmt.Sprintf("the answers of one request may hold %.3g MB", float64(r.frameBytes)/(1<<20))
	if r.queries > 1 {
		return fmt.Sprintf("%s, in equal parts for its %d queries", limit, r.queries)
	}
	return limit
}

// items counts what the query's limit applies to.
func (f framed) items() (items int) {
	if f.limitsFrames {
		return len(f.frames)
	}
	for _, frame := range f.frames {
		items += frame.Rows()
	}
	return items
}

// errNoRoom ends raw SQL whose rows were let go.
var errNoRoom = errors.New("plugin: the rows must be read again")

// meteredDB charges raw SQL's rows as they arrive. Once there is no room for them it only adds up their cost.
type meteredDB struct {
	*db.DB
	claim *fetch.Claim
	cost  int64
}

func (m *meteredDB) QueryColumns(ctx context.Context, statement sqlgen.Expr, describe func([]db.Column), read func(db.Row)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	full := false
	err := m.DB.QueryColumns(ctx, statement, describe, func(row db.Row) {
		m.cost += fetch.Cost(row)
		if full = full || !m.claim.TryTake(fetch.Cost(row)); !full {
			read(row)
		} else if m.cost > mostFrameBytes*copiesOfFrames {
			stop() // No result is kept past this size.
		}
	})
	if full {
		return errNoRoom
	}
	return err
}
