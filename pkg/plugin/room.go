package plugin

import (
	"context"
	"errors"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

const mostFrameBytes = 32 << 20

// room is what the queries of one request share. Each gets an equal part of the frames, so that no answer depends on
// which of them ends first.
type room struct {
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
		switch size := frames.Size(got.frames); {
		case errors.Is(err, fetch.ErrTooManyBytes) && got.isList && request.RowLimit > 1:
			request.RowLimit = max(request.RowLimit/8, 1) // How large the rows are is not known.
		case err != nil, size <= share && !lowered:
			return got, err
		case size <= share:
			got.doubt = fmt.Sprintf("The limit was lowered to %d, as %s. Add a filter, or put fewer queries in one panel.", request.RowLimit, r)
			frames.Notify(got.frames, answer.Warn(answer.Truncated, "%s", got.doubt))
			return got, nil
		case request.RowLimit == 1:
			got.frames[0].Fields = nil
			return framed{frames: got.frames[:1]}, fmt.Errorf("even one row or series is too large, as %s: raise the interval, or put fewer queries in one panel", r)
		default:
			// Rows differ in size, so this aims a tenth lower than would just fit.
			request.RowLimit = max(int(int64(min(request.RowLimit, got.items()))*share/size*9/10), 1)
		}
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
