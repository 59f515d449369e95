package audit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// trail is the SQL behind one answer.
type trail struct {
	mutex sync.Mutex
	// searches asked what a table records. They are shown after the statements that answer.
	statements, searches []sqlgen.Expr
}

func (t *trail) record(statements ...sqlgen.Expr) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.statements = append(t.statements, statements...)
}

const (
	// maxBoundValues is the most that every version of the protocol's servers can take.
	maxBoundValues = math.MaxInt16
	maxResultBytes = 64 << 20
)

var errTooManyRows = errors.New("an exact answer needs too many rows from the database")

// share does some work once for all the questions that need it at the same time.
func share[V any](ctx context.Context, a *Auditor, flights *slice.Flights[V], key string, work func(context.Context) (V, error)) (V, error) {
	// An alert must not wait for a statement that is queued behind dashboards.
	if tables.IsUrgent(ctx) {
		key = "urgent " + key
	}
	result, err := flights.Do(ctx, key, work)
	if err != nil && ctx.Err() != nil {
		err = a.db.Interrupted(ctx)
	}
	return result, err
}

// query runs a statement, and fails if it gives more than so many rows.
func (a *Auditor) query(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(tables.Row)) error {
	if len(statement.Render(sqlgen.GreptimeDB).Args) > maxBoundValues {
		return errors.New("the filters have too many values for one statement: use fewer, or a prefix or a regex in their place")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	rows, bytes := 0, 0
	err := a.db.Query(ctx, statement, func(row tables.Row) {
		rows++
		for _, cell := range row {
			bytes += len(cell)
		}
		if bytes > maxResultBytes {
			stop()
		} else {
			take(row)
		}
	})
	switch {
	case bytes > maxResultBytes:
		return fmt.Errorf("%w (over %d MB at once): add a filter, lower the limit, or shorten the time range", errTooManyRows, maxResultBytes>>20)
	case err == nil && rows > mostRows:
		return fmt.Errorf("%w (over %d at once): add a filter, group by fewer fields, or shorten the time range", errTooManyRows, mostRows)
	}
	return err
}

func (a *Auditor) fetch(ctx context.Context, statement sqlgen.Expr, mostRows int, read func(tables.Row)) error {
	rows, err := share(ctx, a, &a.statements, string(statement), func(ctx context.Context) (rows slice.Rows, err error) {
		err = a.query(ctx, statement, mostRows, func(row tables.Row) { rows.Append(row) })
		return rows, err
	})
	if err != nil {
		return err
	}
	for row := range rows.All() {
		read(row)
	}
	return nil
}

// send is for a statement with a limit of its own.
func (r *run) send(ctx context.Context, statement sqlgen.Expr, read func(tables.Row)) error {
	r.trail.record(statement)
	return r.auditor.fetch(ctx, statement, math.MaxInt, read)
}

// sendWhole is for a statement whose every row is needed. It fails rather than answer from some of them.
func (r *run) sendWhole(ctx context.Context, text sqlgen.Expr, read func(tables.Row)) error {
	statement := r.bounded(text)
	r.trail.record(statement)
	return r.auditor.fetch(ctx, statement, r.slicing().MostRows, read)
}

// bounded asks for one row more than may be taken, which shows that there were too many.
func (r *run) bounded(text sqlgen.Expr) sqlgen.Expr {
	return text + "\nLIMIT " + sqlgen.Int(r.slicing().MostRows+1)
}

func (r *run) slicing() slice.Policy { return r.auditor.settings.Slicing }
