package rollup

import (
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Spec says what to count. It holds no time range, so the same spec can be asked of any.
type Spec struct {
	Population
	GroupBy   []event.Field
	Statistic Statistic
	// Step is 0 for totals. Otherwise the groups also have buckets, which follow the Zone's clock.
	Step int64
	Zone *time.Location
	// Buckets, unless it is nil, replaces those of the Step. The spec then holds for their span only.
	Buckets *timegrid.Buckets
	// Ranking, unless it is nil, lets the database pick the worst groups where there are too many to send.
	Ranking *Ranking
	// MostGroups, unless it is 0, fails the count with fetch.ErrTooManyRows past so many, rather than have them ranked.
	MostGroups int

	// only, unless it is blank, keeps the groups whose labels c1, c2 and so on pass it.
	only sqlgen.Expr
	// wanted, unless it is nil, has the keys of the groups that the plugin keeps.
	wanted map[string]bool
	// joined, unless it is nil, gives further labels that tell a row's clients.
	joined func(mapper.Reader) []sqlgen.Expr
	// withKey adds AmbiguousKey as a last label.
	withKey bool
	// asSpelled groups by an event's name as the table spells it, which is quicker. decode then gives the usual name.
	asSpelled bool
	// withUsualPercents selects each of usualPercents, so that the curves of one panel share their statement.
	withUsualPercents bool
}

// Only narrows the spec to the groups with these values. A nil value is a field that the group's rows lack.
func (s Spec) Only(groups ...db.Row) Spec {
	s.Ranking, s.only = nil, sqlgen.Or(sqlgen.Each(groups, func(labels db.Row) sqlgen.Expr {
		tests := sqlgen.Columns(len(labels))
		for i, column := range tests {
			if tests[i] = column + " IS NULL"; labels[i] != nil {
				tests[i] = sqlgen.AsText(column) + " = " + sqlgen.Bind(string(labels[i]))
			}
		}
		return sqlgen.And(tests...)
	})...)
	return s
}

// mostNamedGroups is how many groups a statement may name.
const mostNamedGroups = 1000

// Among narrows the spec to the groups with these labels. The database is told of them if it can tell them apart.
func (s Spec) Among(groups [][]string) Spec {
	if len(groups) <= mostNamedGroups && !s.ReadsProperties() {
		// In order, so that the statement and its cached slices stay the same while the ranking moves.
		var named []db.Row
		for _, labels := range slices.SortedFunc(slices.Values(groups), slices.Compare) {
			named = append(named, cellsOf(labels))
		}
		return s.Only(named...)
	}
	s.Ranking, s.wanted = nil, map[string]bool{}
	for _, labels := range groups {
		s.wanted[KeyOf(labels)] = true
	}
	return s
}

func (s Spec) labels(reader mapper.Reader) []sqlgen.Expr {
	labels := sqlgen.Each(s.GroupBy, reader.Value)
	if i := slices.Index(s.GroupBy, event.Event); i >= 0 && s.asSpelled {
		labels[i] = reader.EventColumn()
	}
	if s.joined != nil {
		labels = append(labels, s.joined(reader)...)
	}
	if s.withKey {
		return append(labels, AmbiguousKey)
	}
	return labels
}

// labelled selects the rows of the population, and of any that is added to it.
func (s Spec) labelled(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
	rows := s.Rows(window, columns)
	if s.Plus != nil {
		rows += "\nUNION ALL\n" + s.Plus.Rows(window, s.labels(s.Plus.Reader))
	}
	return rows
}

// tallyColumns follow a group's labels in every statement that counts.
var (
	tallyColumns    db.Output
	countedColumn   = tallyColumns.Add("counted")
	othersColumn    = tallyColumns.Add("others")
	flaggedColumn   = tallyColumns.Add("flagged")
	statisticColumn = tallyColumns.Add("statistic")
)

// statement selects a slice's start, a group's labels, and its tally.
func (s Spec) statement(cut mapper.Slices) sqlgen.Expr {
	columns := s.labels(s.Reader)
	keys := sqlgen.Columns(len(columns))
	if s.Statistic.Field != "" {
		columns = append(columns, s.Reader.Value(s.Statistic.Field))
	}
	source := sqlgen.Subquery(s.labelled(cut.Window, columns), "population")
	if s.only != "" {
		source += "\nWHERE " + s.only
	}
	counts := sqlgen.Format("%s AS counted, %s AS others, %s AS flagged", sqlgen.CountIf(InNumerator), sqlgen.CountIf(InRemainder), sqlgen.CountIf(InNotice))
	ofField := sqlgen.ValueIf(InNumerator, "c"+sqlgen.Int(len(columns)))
	switch s.Statistic.kind {
	case histogram:
		if keys = append(keys, Sample); s.Statistic.Field != "" {
			source = sqlgen.Subquery(sqlgen.Format("SELECT *, %s\nFROM %s", sqlgen.As(ofField, Sample), source), "valued")
		}
		return cut.Aggregate(keys, counts, source)
	case samplePercentile:
		return percentiles(s.percents(), keys, cut.Aggregate(append(keys, Sample), counts, source))
	default:
	}
	value := map[statisticKind]sqlgen.Expr{
		noStatistic:    "0",
		distinctValues: sqlgen.Format("count(DISTINCT %s)", ofField),
		fieldSum:       sqlgen.Format("sum(%s)", ofField),
		latestTime:     sqlgen.Format("max(%s)", sqlgen.ValueIf(InNumerator, "at_ms")),
		sampleSum:      "sum(" + Sample + ")",
		sampleMax:      "max(" + Sample + ")",
	}[s.Statistic.kind]
	return cut.Aggregate(keys, sqlgen.List(counts, sqlgen.As(sqlgen.AsInteger(value), "statistic")), source)
}

// Tallies selects each group's labels c1, c2 and so on, and its tally over a span.
func (s Spec) Tallies(span timegrid.Span) sqlgen.Expr {
	return s.statement(mapper.SlicesOf(timegrid.Whole(span)))
}

var usualPercents = []int{50, 95, 99}

func (s Spec) percents() []int {
	if s.withUsualPercents && slices.Contains(usualPercents, s.Statistic.percent) {
		return usualPercents
	}
	return []int{s.Statistic.percent}
}

// percentiles takes the nearest ranks from a count of each sample, which leaves few rows to sort. The first is statistic.
func percentiles(percents []int, labels []sqlgen.Expr, histogram sqlgen.Expr) sqlgen.Expr {
	ranks := sqlgen.Each(percents, func(percent int) sqlgen.Expr {
		name := "p" + sqlgen.Int(percent)
		if percent == percents[0] {
			name = "statistic"
		}
		return sqlgen.Format("min(CASE WHEN reached * 100 >= measured * %s THEN sample END) AS %s", sqlgen.Int(percent), name)
	})
	keys := sqlgen.List(append([]sqlgen.Expr{"slice_ms"}, labels...)...)
	total := func(column sqlgen.Expr) sqlgen.Expr { return sqlgen.As(sqlgen.AsInteger("sum("+column+")"), column) }
	return sqlgen.Format(`SELECT %s, %s, %s, %s, %s
FROM (
SELECT %s, sample, counted, others, flagged,
sum(counted) OVER (PARTITION BY %s ORDER BY sample) AS reached, sum(counted) OVER (PARTITION BY %s) AS measured
FROM %s
) ranked
GROUP BY %s`,
		keys, total("counted"), total("others"), total("flagged"), sqlgen.List(ranks...),
		keys, keys, keys, sqlgen.Subquery(histogram, "histogram"), keys)
}

// decode parts a row of the statement, less its slice's start, into labels and tally.
func (s Spec) decode(row db.Row) (labels db.Row, counts Tally) {
	labels, counts = s.splitRow(row, len(s.GroupBy))
	if i := slices.Index(s.GroupBy, event.Event); i >= 0 && s.asSpelled {
		labels = slices.Clone(labels)
		labels[i] = event.UsualName(labels[i])
	}
	return labels, counts
}

// splitRow takes the number of labels, which a histogram's value follows.
func (s Spec) splitRow(row db.Row, labels int) (db.Row, Tally) {
	if s.Statistic.kind == histogram {
		labels++
	}
	numbers := row[labels:]
	counts := Tally{Numerator: numbers.Int(countedColumn), Remainder: numbers.Int(othersColumn), NoticeCount: numbers.Int(flaggedColumn)}
	if s.Statistic.kind != histogram {
		counts.Statistic = numbers.Int(statisticColumn + slices.Index(s.percents(), s.Statistic.percent))
	}
	return row[:labels], counts
}

func (s Spec) sliced() fetch.Sliced {
	read := fetch.Sliced{Table: s.Reader.Table, Statement: s.statement, Margin: s.Margin, Longest: s.Longest, Indivisible: !s.Statistic.addsUp()}
	if s.Shortcut == nil || s.only != "" {
		return read
	}
	quick, at := s, 1+len(s.labels(s.Reader))
	quick.Rows, quick.withKey = s.Shortcut.Quick, true
	read.Shortcut = &fetch.Shortcut{Quick: quick.statement, Recheck: s.recheck, Sift: func(row db.Row) (db.Row, []byte) {
		return slices.Concat(row[:at], row[at+1:]), row[at]
	}}
	return read
}

// recheck tallies the ambiguous cases alone or, if their tallies could not be added to the others, all cases.
func (s Spec) recheck(cut mapper.Slices, keys []string) (statement sqlgen.Expr, whole bool) {
	ambiguous := s.Shortcut.Recheck(keys)
	if s.Statistic.addsUp() {
		s.Rows, s.Plus = ambiguous, nil
		return s.statement(cut), false
	}
	s.Rows = func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		return s.Shortcut.Quick(window, columns) + "\nUNION ALL\n" + ambiguous(window, columns)
	}
	return s.statement(cut), true
}
