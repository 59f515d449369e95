package audit

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// rollup is a population tallied by group. It knows nothing of limits, order or division, so its partial results
// for a slice are the same for every query that shares it.
type rollup struct {
	population
	groupBy   []event.Field
	statistic statistic
	// only, unless it is blank, keeps the groups whose labels c1, c2... pass it.
	only sqlgen.Expr
	// withDoubts adds doubtColumn as a last label.
	withDoubts bool
	// asSpelled groups by an event's name as the table spells it, which is quicker. split then gives the usual name.
	asSpelled bool
}

func (u rollup) labels(reader scan.Reader) []sqlgen.Expr {
	labels := sqlgen.Each(u.groupBy, reader.Value)
	if i := slices.Index(u.groupBy, event.Event); i >= 0 && u.asSpelled {
		labels[i] = reader.EventColumn()
	}
	if u.withDoubts {
		return append(labels, doubtColumn)
	}
	return labels
}

func (u rollup) labelColumns() []sqlgen.Expr { return columnNames(len(u.labels(u.reader))) }

// statement selects a slice's start, a group's labels, and its tally.
func (u rollup) statement(grid slice.Grid) sqlgen.Expr {
	columns := u.labels(u.reader)
	if u.statistic.kind == distinctClients {
		columns = append(columns, u.reader.Value(event.ClientID))
	}
	source := subquery(u.labelled(grid.Span, columns), "population")
	if u.only != "" {
		source += "\nWHERE " + u.only
	}
	counts := sqlgen.List(
		named(sqlgen.CountIf(countedColumn), "counted"), named(sqlgen.CountIf(otherColumn), "others"), named(sqlgen.CountIf(flaggedColumn), "flagged"))
	var value sqlgen.Expr
	switch u.statistic.kind {
	case noStatistic:
		value = "0"
	case distinctClients:
		value = sqlgen.Format("count(DISTINCT %s)", sqlgen.ValueIf(countedColumn, columnNames(len(columns))[len(columns)-1]))
	case latestTime:
		value = sqlgen.Format("max(%s)", sqlgen.ValueIf(countedColumn, "at_ms"))
	case sampleSum:
		value = "sum(" + sampleColumn + ")"
	case sampleMax:
		value = "max(" + sampleColumn + ")"
	case sampleHistogram:
		return bySlice(grid, append(u.labelColumns(), sampleColumn), counts, source)
	case samplePercentile:
		return u.percentile(bySlice(grid, append(u.labelColumns(), sampleColumn), counts, source))
	}
	return bySlice(grid, u.labelColumns(), sqlgen.List(counts, named(sqlgen.AsInteger(value), "statistic")), source)
}

// labelled selects the rows of the population, and of any that is added to it.
func (u rollup) labelled(span slice.Span, columns []sqlgen.Expr) sqlgen.Expr {
	rows := u.rows(span, columns)
	if u.plus != nil {
		rows += "\nUNION ALL\n" + u.plus.rows(span, u.labels(u.plus.reader))
	}
	return rows
}

// percentile takes the nearest rank from a count of each sample, which leaves few rows to sort.
func (u rollup) percentile(histogram sqlgen.Expr) sqlgen.Expr {
	keys := sqlgen.List(slices.Concat([]sqlgen.Expr{sliceColumn}, u.labelColumns())...)
	total := func(column sqlgen.Expr) sqlgen.Expr { return named(sqlgen.AsInteger("sum("+column+")"), column) }
	return sqlgen.Format(`SELECT %s, %s, %s, %s, min(CASE WHEN reached * 100 >= measured * %s THEN sample END) AS statistic
FROM (
SELECT %s, sample, counted, others, flagged,
sum(counted) OVER (PARTITION BY %s ORDER BY sample) AS reached, sum(counted) OVER (PARTITION BY %s) AS measured
FROM %s
) ranked
GROUP BY %s`,
		keys, total("counted"), total("others"), total("flagged"), sqlgen.Int(u.statistic.percent),
		keys, keys, keys, subquery(histogram, "histogram"), keys)
}

// split parts a row of the statement, less its slice's start, into labels and tally. A nil label is a field that the
// group's rows lack.
func (u rollup) split(row tables.Row) (labels tables.Row, counts tally) {
	labels, numbers := row[:len(u.groupBy)], row[len(u.groupBy):]
	if i := slices.Index(u.groupBy, event.Event); i >= 0 && u.asSpelled {
		labels = slices.Clone(labels)
		labels[i] = usualName(labels[i])
	}
	if u.statistic.kind == sampleHistogram {
		return labels, tally{numbers.Int(1), numbers.Int(2), numbers.Int(3), numbers.Int(0)}
	}
	return labels, tally{numbers.Int(0), numbers.Int(1), numbers.Int(2), numbers.Int(3)}
}

// usualName is EMQX's own name for an event. An unknown one stays as it is.
func usualName(spelled []byte) []byte {
	if kind := event.KindOf(string(spelled)); kind != event.Unknown {
		return []byte(kind.String())
	}
	return spelled
}
