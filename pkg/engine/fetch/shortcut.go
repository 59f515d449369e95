package fetch

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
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

func (read Sliced) get(ctx context.Context, cut mapper.Slices, send Sender) (cache.Parts, error) {
	parts := cache.Parts{}
	add := func(row db.Row) { parts.Append(row.Int(0), row[1:]) }
	if read.Shortcut == nil {
		return parts, send(ctx, read.Statement(cut), add)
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
		return nil, err
	case len(ambiguous) > 0:
		recheck, whole = read.Shortcut.Recheck(cut, slices.Sorted(maps.Keys(ambiguous)))
	}
	for row := range quick.All() {
		if row, key := read.Shortcut.Sift(row); !whole && key == nil {
			add(row)
		}
	}
	if recheck == "" {
		return parts, nil
	}
	return parts, send(ctx, recheck, add)
}
