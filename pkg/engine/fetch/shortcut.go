package fetch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Shortcut is a cheaper statement, and a second one for the few cases that the first cannot judge. A case is whatever
// the two agree on, such as a message and its subscriber.
type Shortcut struct {
	Quick func(mapper.Slices) sqlgen.Expr
	// Sift gives a row of Quick in the form of the full statement's, and its case if that is ambiguous.
	Sift func(db.Row) (row db.Row, key []byte)
	// Recheck selects the true rows of those cases or, if it says whole, of all.
	Recheck func(slices mapper.Slices, keys []string) (statement sqlgen.Expr, whole bool)
}

// mostAmbiguous is how many cases are worth naming in a statement.
const mostAmbiguous = 2000

// get gives the rows of a grid's slices.
func (read Sliced) get(ctx context.Context, grid timegrid.Grid, send db.Sender) (cache.Parts, error) {
	if read.Reduce != nil {
		return read.Reduce(ctx, grid, send)
	}
	parts := cache.Parts{}
	return parts, read.Each(ctx, grid, send, func(start int64, row db.Row) { parts.Append(start, row) })
}

// Each hands over the statement's rows for a grid, less their first column. After an error, those so far are not all.
func (read Sliced) Each(ctx context.Context, grid timegrid.Grid, send db.Sender, take func(start int64, row db.Row)) error {
	cut, add := mapper.SlicesOf(grid), func(row db.Row) { take(row.Int(0), row[1:]) }
	if read.Shortcut == nil {
		return send(ctx, read.Statement(cut), add)
	}
	var quick cache.Rows
	ambiguous := map[string]bool{}
	err := send(ctx, read.Shortcut.Quick(cut), func(row db.Row) {
		quick.Append(row)
		if _, key := read.Shortcut.Sift(row); key != nil {
			ambiguous[string(key)] = true
		}
	})
	var recheck sqlgen.Expr
	whole := false
	switch {
	// Ambiguous cases alone can make the rows too many.
	case len(ambiguous) > mostAmbiguous && err == nil, len(ambiguous) > 0 && errors.Is(err, ErrTooManyRows):
		recheck, whole = read.Statement(cut), true
	case err != nil:
		return err
	case len(ambiguous) > 0:
		recheck, whole = read.Shortcut.Recheck(cut, slices.Sorted(maps.Keys(ambiguous)))
	}
	for row := range quick.All() {
		if row, key := read.Shortcut.Sift(row); !whole && key == nil {
			add(row)
		}
	}
	if recheck == "" {
		return nil
	}
	return send(ctx, recheck, add)
}
