package audit

import (
	"context"
	"errors"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// rollup is a population tallied by group. It knows nothing of limits, order or division, so its partial results
// for a slice are the same for every query that shares it.
type rollup struct {
	population
	groupBy []event.Field
	// distinct adds tally.clients, after which slices can no longer be merged.
	distinct bool
}

// partial is the tally of one group in one slice. A nil label is a field that the group's rows lack.
type partial struct {
	sliceStart int64
	labels     []*string
	tally
}

func (u rollup) statement(grid slice.Grid) sqlgen.Expr {
	columns := sqlgen.Each(u.groupBy, u.reader.Value)
	keys := append([]sqlgen.Expr{"slice_number"}, columnNames(len(columns))...)
	counts := []sqlgen.Expr{
		named(sqlgen.CountIf(countedColumn), "counted"),
		named(sqlgen.CountIf(otherColumn), "others"),
		named(sqlgen.CountIf(flaggedColumn), "flagged"),
	}
	if u.distinct {
		columns = append(columns, u.reader.Value(event.ClientID))
		client := sqlgen.Case(sqlgen.When{If: countedColumn, Then: columnNames(len(columns))[len(columns)-1]})
		counts = append(counts, named(sqlgen.AsInteger("count(DISTINCT "+client+")"), "clients"))
	}
	sliceNumber := sqlgen.Format("(at_ms - %s) / %s", sqlgen.Int(grid.Origin), sqlgen.Int(grid.Width))
	selected := append(append([]sqlgen.Expr{named(sliceNumber, keys[0])}, keys[1:]...), counts...)
	return sqlgen.Format("SELECT %s\nFROM (\n%s\n) population\nGROUP BY %s", sqlgen.List(selected...), u.rows(grid.Span, columns), sqlgen.List(keys...))
}

func (u rollup) decode(grid slice.Grid, row tables.Row) partial {
	found := partial{sliceStart: grid.Start(row.Int(0)), labels: make([]*string, len(u.groupBy))}
	for i := range found.labels {
		found.labels[i] = row.Text(1 + i)
	}
	counts := row[1+len(found.labels):]
	found.tally = tally{counted: counts.Int(0), others: counts.Int(1), flagged: counts.Int(2)}
	if u.distinct {
		found.clients = counts.Int(3)
	}
	return found
}

// readPartials hands over the partial results of every slice of the grids, one whole statement's at a time.
func (r *run) readPartials(ctx context.Context, u rollup, grids []slice.Grid, take func([]partial) error) error {
	for _, grid := range grids {
		var partials []partial
		err := r.sendWhole(ctx, u.statement(grid), func(row tables.Row) { partials = append(partials, u.decode(grid, row)) })
		if halves := grid.Halves(); errors.Is(err, errTooManyRows) && halves != nil {
			err = r.readPartials(ctx, u, halves, take)
		} else if err == nil {
			err = take(partials)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
