package audit

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// listing reads a population's rows one by one.
type listing struct {
	population
	// fields start with time and event.
	fields []event.Field
	// inDetails gives, for each field, the events on which an empty cell means broken JSON details.
	inDetails []event.Kinds
}

type listedRow struct {
	millis int64
	cells  []any
	// rank and then text order the rows of one millisecond.
	rank                            int
	text                            []byte
	flagged, payloadCut, unreadable bool
}

// listRows answers in the rows or logs view.
func (r *run) listRows(ctx context.Context, p population) error {
	l := listing{population: p, fields: listedFields(p.reader)}
	for _, field := range l.fields {
		l.inDetails = append(l.inDetails, p.reader.InDetails(field))
	}
	rows, err := r.newestRows(ctx, l)
	if err != nil {
		return err
	}
	rows = keepNewest(r, rows)
	flagged, _ := partition(rows, func(row listedRow) bool { return row.flagged })
	r.notifyOf(p, tally{flagged: int64(len(flagged))})
	if slices.ContainsFunc(rows, func(row listedRow) bool { return row.payloadCut }) {
		r.notify(warn(Truncated, "Payloads are cut to %d characters. The data source's payloadLength sets how many.", p.reader.PayloadLength))
	}
	if slices.ContainsFunc(rows, func(row listedRow) bool { return row.unreadable }) {
		r.notify(warn(Unreadable, "Some cells are empty because those rows' JSON details are broken or incomplete. Check the rules that write table %q.", p.reader.Name))
	}
	r.setTable(l.table(rows))
	return nil
}

func listedFields(reader scan.Reader) (fields []event.Field) {
	for _, definition := range event.Fields {
		field := definition.Field
		hidden := slices.Contains([]event.Field{event.Client, event.TopicLevel, event.Attribute, event.Subnet}, field)
		if !hidden && reader.Carries(field) != 0 && (field != event.Payload || reader.PayloadLength > 0) {
			fields = append(fields, field)
		}
	}
	return fields
}

// newestRows gives at least the newest limit+1 rows, newest first. The database sorts by time alone, which lets it
// stop early, so a millisecond that the limit cuts through is read again, whole, and put in causal order here.
func (r *run) newestRows(ctx context.Context, l listing) ([]listedRow, error) {
	var rows []listedRow
	keep := func(row tables.Row) { rows = append(rows, l.decode(row)) }
	err := inHalves(r.span, func(span slice.Span) (bool, error) {
		err := r.send(ctx, l.statement(span)+"\nORDER BY at_time DESC\nLIMIT "+sqlgen.Int(r.limit+1-len(rows)), keep)
		return len(rows) > r.limit, err
	})
	if err != nil {
		return nil, err
	}
	if len(rows) > r.limit && rows[r.limit].millis == rows[r.limit-1].millis {
		tied := rows[r.limit].millis
		rows = slices.DeleteFunc(rows, func(row listedRow) bool { return row.millis == tied })
		if err := r.sendWhole(ctx, l.statement(slice.Span{From: tied, To: tied + 1}), keep); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(rows, func(a, b listedRow) int {
		return cmp.Or(cmp.Compare(b.millis, a.millis), cmp.Compare(b.rank, a.rank), bytes.Compare(b.text, a.text))
	})
	return rows, nil
}

// statement selects the fields, then 1 or 0 for whether the payload was cut and whether the row is flagged.
func (l listing) statement(span slice.Span) sqlgen.Expr {
	payloadCut := sqlgen.False
	if slices.Contains(l.fields, event.Payload) {
		payloadCut = l.reader.PayloadWasCut()
	}
	columns := append(sqlgen.Each(l.fields[1:], l.reader.Value), sqlgen.OneIf(payloadCut))
	return sqlgen.Format("SELECT at_ms, %s, %s AS flagged\nFROM (\n%s\n) population\nWHERE %s",
		sqlgen.List(columnNames(len(columns))...), sqlgen.OneIf(flaggedColumn), l.rows(span, columns), l.listed)
}

func (l listing) decode(row tables.Row) listedRow {
	marks := row[len(l.fields):]
	decoded := listedRow{
		millis: row.Int(0), cells: make([]any, 0, len(l.fields)+1), text: bytes.Join(row[:len(l.fields)], []byte{0}),
		payloadCut: marks.Int(0) == 1, flagged: marks.Int(1) == 1,
	}
	name, reason := string(row[1]), ""
	kind := event.KindOf(name)
	for i, field := range l.fields {
		decoded.unreadable = decoded.unreadable || row[i] == nil && l.inDetails[i].Has(kind)
		decoded.cells = append(decoded.cells, cell(field, row, i))
		if field == event.Reason {
			reason = string(row[i])
			decoded.cells = append(decoded.cells, meaningOf(kind, reason))
		}
	}
	decoded.rank = event.CausalRank(name, reason)
	return decoded
}

func (l listing) table(rows []listedRow) *Table {
	columns := slices.Clone(l.fields)
	if reason := slices.Index(columns, event.Reason); reason >= 0 {
		columns = slices.Insert(columns, reason+1, event.Meaning)
	}
	table := &Table{Columns: columns}
	for _, row := range rows {
		table.Rows = append(table.Rows, row.cells)
	}
	return table
}
