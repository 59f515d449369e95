package listing

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// List is a population's rows, and the fields that are shown of them.
type List struct {
	rollup.Population
	// fields start with time. sample, unless it is blank, is the last of them and shows the population's Sample.
	fields []event.Field
	sample event.Field
	// properties are shown after the fields.
	properties []event.Field
	// inDetails gives, for each field, the events on which an empty cell means broken JSON details.
	inDetails []event.Kinds
	sieve     state.Sieve
	sort      Sort
}

var unlisted = event.OneOf(event.Client, event.User, event.TopicShape, event.TopicLevel, event.Attribute, event.Subnet, event.SeverityField)

// Of shows every field that the table keeps, starting with time and event.
func Of(p rollup.Population) List {
	l := List{Population: p}
	all := p.Reader.Of(l.events())
	for _, definition := range event.Fields {
		if field := definition.Field; !unlisted(field) && !field.IsProperty() && all.AvailableOn(field) != 0 && (field != event.Payload || all.PayloadLength > 0) {
			l.fields, l.inDetails = append(l.fields, field), append(l.inDetails, all.InDetails(field))
		}
	}
	return l
}

func (l List) events() event.Kinds {
	if l.Plus != nil {
		return l.Reader.Events | l.Plus.Reader.Events
	}
	return l.Reader.Events
}

// ColumnsOn are those that Of can give for some events, in any table.
func ColumnsOn(kinds event.Kinds) []event.Field {
	var l List
	for _, definition := range event.Fields {
		if field := definition.Field; !unlisted(field) && !field.IsProperty() && field.Stored()[0].Definition().On&kinds != 0 {
			l.fields = append(l.fields, field)
		}
	}
	return l.Columns()
}

// Measured shows the time, some fields, and what was measured.
func Measured(p rollup.Population, fields []event.Field, sample event.Field) List {
	p.Listed = rollup.InNumerator // The others have no sample.
	all := slices.Concat([]event.Field{event.Time}, fields, []event.Field{sample})
	return List{Population: p, fields: all, sample: sample, inDetails: make([]event.Kinds, len(all))}
}

// With shows more fields and properties.
func (l List) With(shown []event.Field) List {
	for _, field := range shown {
		switch place := len(l.stored()) + 1; {
		case field.IsProperty():
			l.properties = append(slices.Clip(l.properties), field)
		case !slices.Contains(l.fields, field):
			l.fields, l.inDetails = slices.Insert(slices.Clone(l.fields), place, field), slices.Insert(slices.Clone(l.inDetails), place, 0)
		}
	}
	return l
}

// stored are the fields that are read from a row's columns.
func (l List) stored() []event.Field {
	return slices.DeleteFunc(slices.Clone(l.fields[1:]), event.OneOf(l.sample))
}

// Sifted gives the list that applies its conditions on properties, for the rows of a span.
func (l List) Sifted(ctx context.Context, span timegrid.Span) (_ List, err error) {
	l.sieve, err = l.Join.Sieve(ctx, l.events(), span, l.properties...)
	return l, err
}

// Columns are the fields, with the meaning of a reason beside it, and then the properties.
func (l List) Columns() []event.Field {
	columns := slices.Concat(l.fields, l.properties)
	if reason := slices.Index(columns, event.Reason); reason >= 0 {
		return slices.Insert(columns, reason+1, event.Meaning)
	}
	return columns
}

// joined are the columns that the sieve needs, and their names in the statement.
func (l List) joined(reader mapper.Reader) (columns, names []sqlgen.Expr) {
	if !l.sieve.IsOn() {
		return nil, nil
	}
	columns, before := l.sieve.ExactColumns(reader), len(l.fields)
	if l.sample != "" {
		before--
	}
	return columns, sqlgen.Columns(before + len(columns))[before:]
}

// selected names the fields' columns in the statement, and then that for a cut payload.
func (l List) selected() []sqlgen.Expr {
	names := append([]sqlgen.Expr{"at_ms"}, sqlgen.Columns(len(l.fields))...)
	if l.sample != "" {
		return slices.Insert(names[:len(l.fields)], len(l.fields)-1, rollup.Sample)
	}
	return names
}

// statement selects the fields, then 1 or 0 for whether the payload was cut and whether a notice must mention the row.
func (l List) statement(span timegrid.Span) sqlgen.Expr {
	rowsOf := func(p rollup.Population) sqlgen.Expr {
		payloadCut := sqlgen.False
		if slices.Contains(l.fields, event.Payload) {
			payloadCut = p.Reader.PayloadWasCut()
		}
		joined, _ := l.joined(p.Reader)
		return p.Rows(mapper.Fixed(span), slices.Concat(sqlgen.Each(l.stored(), p.Reader.Value), []sqlgen.Expr{sqlgen.OneIf(payloadCut)}, joined))
	}
	rows := rowsOf(l.Population)
	if l.Plus != nil {
		rows += "\nUNION ALL\n" + rowsOf(*l.Plus)
	}
	_, names := l.joined(l.Reader)
	items := slices.Concat(l.selected(), []sqlgen.Expr{sqlgen.As(sqlgen.OneIf(rollup.InNotice), "flagged")}, names)
	return sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s", sqlgen.List(items...), sqlgen.Subquery(rows, "population"), sqlgen.And(l.Listed, l.sieve.MayPass(names)))
}

// text is a field's cell in a row of the statement, or blank if the field is not listed.
func (l List) text(row db.Row, field event.Field) string {
	if i := slices.Index(l.fields, field); i >= 0 {
		return string(row[i])
	}
	return ""
}

// marks are what notices must say of some rows.
type marks struct {
	noticeCount            int64
	payloadCut, unreadable bool
	unconnected            state.Unconnected
}

// decode gives a cell for each of the Columns, and adds to the marks.
func (l List) decode(row db.Row, marked *marks) []any {
	payloadCut, flagged := len(l.fields), len(l.fields)+1
	marked.payloadCut, marked.noticeCount = marked.payloadCut || row.Int(payloadCut) == 1, marked.noticeCount+row.Int(flagged)
	cells, kind := make([]any, 0, len(l.fields)+1), event.KindOf(l.text(row, event.Event))
	for i, field := range l.fields {
		marked.unreadable = marked.unreadable || row[i] == nil && l.inDetails[i].Has(kind)
		cells = append(cells, answer.CellOf(field, row, i))
		if field == event.Reason {
			cells = append(cells, answer.MeaningOf(kind, string(row[i])))
		}
	}
	if l.properties == nil {
		return cells
	}
	found := l.sieve.Resolve(row)
	marked.unconnected.Add(found)
	return answer.AppendCells(cells, l.properties, found.Values)
}

func (l List) notify(result *answer.Result, all marks) {
	result.Notify(l.Notices(rollup.Tally{NoticeCount: all.noticeCount})...)
	l.notifyOfCells(result, all)
}

func (l List) notifyOfCells(result *answer.Result, all marks) {
	// Where a condition reads properties, a count gives this notice, as it sees the rows that were held back too.
	if len(l.Join.Conditions) == 0 {
		result.Notify(all.unconnected.Notices("rows")...)
	}
	result.Notify(
		answer.Warn(answer.Truncated, "Payloads are cut to %d characters. Payload length, in the data source's settings, sets how many.", l.Reader.PayloadLength).If(all.payloadCut),
		answer.Warn(answer.Unreadable, "Some cells are empty because those rows' JSON details are broken or incomplete. Check the rules that write table %q.", l.Reader.Name).If(all.unreadable))
}

// Editable is the list as one raw SQL statement, whose range follows the dashboard's.
func (l List) Editable(limit int, ascending bool) sqlgen.Expr {
	fields, order := l.fields[1:], sqlgen.Expr("at_time DESC")
	if l.sort.Field != "" {
		key, err := l.sortKey()
		if order = sqlgen.List(key, order); err != nil {
			return ""
		}
	}
	items := sqlgen.Columns(len(fields))
	for i, field := range fields {
		items[i] = sqlgen.As(items[i], mapper.ColumnName(field))
	}
	statement := sqlgen.Format("SELECT at_time AS \"time\", %s\nFROM %s\nWHERE %s\nORDER BY %s\nLIMIT %s",
		sqlgen.List(items...), sqlgen.Subquery(l.Rows(mapper.Symbolic, sqlgen.Each(fields, l.Reader.Value)), "population"), l.Listed, order, sqlgen.Int(limit))
	if ascending && l.sort.Field == "" {
		return sqlgen.Format("SELECT * FROM %s\nORDER BY \"time\"", sqlgen.Subquery(statement, "newest"))
	}
	return statement
}
