package mapping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// sampled is how many rows show what a column holds.
const sampled = 1000

// Inspect checks a mapping that fits its table's columns against some of its rows, and finds the unit of a time that is
// a number. Its problems are as those of Fit, and hold nothing of any row, since it reads past the scope.
func (f *Fitted) Inspect(ctx context.Context, send db.Sender) (problems, err error) {
	if f.CountsTime() {
		if problems, err = f.findTimeUnit(ctx, send); problems != nil || err != nil {
			return problems, err
		}
	}
	var doubts []error
	var signs []sqlgen.Expr
	for _, source := range f.Layout.Sources {
		if sign, doubt := f.signOfMistake(source); sign != sqlgen.False && !slices.ContainsFunc(doubts, func(other error) bool { return other.Error() == doubt.Error() }) {
			signs, doubts = append(signs, sign), append(doubts, doubt)
		}
	}
	if signs == nil {
		return nil, nil
	}
	rows := sqlgen.Format("SELECT %s FROM %s LIMIT %s", sqlgen.List(sqlgen.Named(signs, "c")...), f.From(), sqlgen.Int(sampled))
	counts := sqlgen.Named(sqlgen.Each(sqlgen.Columns(len(signs)), sqlgen.CountIf), "signs")
	err = send(ctx, sqlgen.Format("SELECT %s FROM %s LIMIT 1", sqlgen.List(counts...), sqlgen.Subquery(rows, "some_rows")), func(row db.Row) {
		for i, doubt := range doubts {
			if row.Int(i) > 0 {
				problems = errors.Join(problems, doubt)
			}
		}
	})
	return problems, err
}

// placeholders are what rules and actions write where an event has no value.
var placeholders = []string{"", "undefined", "none", "null"}

// signOfMistake holds for a row which shows that a column is not what the mapping takes it for.
func (f *Fitted) signOfMistake(source layout.Source) (sign sqlgen.Expr, mistake error) {
	definition, key := source.Field.Definition(), f.typedKey(source)
	rows := mapper.Reader{Table: f.Table, Events: source.Events() & definition.On & f.Holds() &^ event.Unknown}
	stored, isPresent := f.Columns[source.Column]
	if source.IsNamed && !isPresent {
		// The broker would have added the column with such a row.
		return f.Is(rows.Events), noSuchColumn(key, source.Column, f.Table.Table)
	} else if rows.AvailableOn(source.Field) == 0 || !isPresent || stored == db.TimestampColumn {
		return sqlgen.False, nil
	}
	value, blanks, wanted := rows.Value(source.Field), placeholders, strings.Join(definition.Values, " or ")
	var isUsual sqlgen.Expr
	switch {
	case definition.Type == event.Instant:
		isUsual, blanks, wanted = value+" IS NOT NULL", append(slices.Clone(blanks), "0"), "a timestamp or a number since 1970"
	case definition.Values != nil:
		isUsual = sqlgen.In(sqlgen.AsText(value), sqlgen.Each(definition.Values, sqlgen.Literal))
	default:
		return sqlgen.False, nil
	}
	return sqlgen.And(f.Is(rows.Events), "NOT ("+sqlgen.In(f.Text(source.Column), sqlgen.Each(blanks, sqlgen.Literal))+")", sqlgen.Unless(isUsual)),
		lenient.At(key, fmt.Errorf("the column %q is read as %s, but holds other values than %s: have %s name another column, or none", source.Column, source.Usual, wanted, key))
}

// findTimeUnit takes EMQX's own unit while there is no row to show another.
func (f *Fitted) findTimeUnit(ctx context.Context, send db.Sender) (problem, err error) {
	f.TimeUnit = time.Millisecond
	rows := sqlgen.Format("SELECT %s AS counted FROM %s WHERE %s > 0 LIMIT %s", sqlgen.AsFloat(f.Time()), f.From(), f.Time(), sqlgen.Int(sampled))
	var out db.Output
	all, fractions := out.As(sqlgen.AsInteger("count(counted)"), "all_rows"), out.As(sqlgen.CountIf("counted <> floor(counted)"), "fractions")
	inUnits := out.AddAll(sqlgen.Named(sqlgen.Each(mapper.CountedUnits, func(unit time.Duration) sqlgen.Expr {
		from, to := mapper.CountsOf(unit)
		return sqlgen.CountIf(sqlgen.Format("counted >= %s AND counted < %s", sqlgen.Int(from), sqlgen.Int(to)))
	}), "in_unit")...)
	err = send(ctx, sqlgen.Format("SELECT %s FROM %s LIMIT 1", out.List(), sqlgen.Subquery(rows, "some_rows")), func(row db.Row) {
		found, counts := "", inUnits.Of(row)
		switch i := slices.IndexFunc(counts, func(count []byte) bool { return db.Row{count}.Int(0) > 0 }); {
		case row.Int(all) == 0:
		case i < 0:
			found = "are no times since 1970"
		case counts.Int(i) < row.Int(all):
			found = "are not all in one unit"
		case row.Int(fractions) > 0:
			found = "are not all whole"
		default:
			f.TimeUnit = mapper.CountedUnits[i]
		}
		if key := cmp.Or(f.typed[TimeKey], TimeKey); found != "" {
			problem = lenient.At(key, fmt.Errorf("%s is %q, whose numbers %s: choose a column of timestamps, or of whole seconds, milliseconds, microseconds or nanoseconds since 1970", key, f.TimeColumn, found))
		}
	})
	return problem, err
}
