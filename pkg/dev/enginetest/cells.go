package enginetest

import (
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

// The engines print numbers, times and truth values differently, so cells are compared in a spelling of their own.

const null = "NULL"

func rowsOfPostgreSQL(entry journal.Entry) [][]string {
	return spellRows(entry, entry.Rows, func(cell journal.Cell) (string, bool) { return cell.Text, !cell.Null })
}

func rowsOfDataFusion(entry journal.Entry, result datafusion.Result) [][]string {
	return spellRows(entry, result.Rows, func(cell *string) (string, bool) {
		if cell == nil {
			return "", false
		}
		return *cell, true
	})
}

func spellRows[Cell any](entry journal.Entry, rows [][]Cell, read func(Cell) (text string, present bool)) [][]string {
	spelled := make([][]string, len(rows))
	for i, row := range rows {
		spelled[i] = make([]string, len(row))
		for j, cell := range row {
			spelled[i][j] = null
			if text, present := read(cell); present {
				spelled[i][j] = spell(text, entry.Columns[j].OID)
			}
		}
	}
	return spelled
}

// spell leaves a text that does not parse as it is, which then shows as a difference.
func spell(text string, oid uint32) string {
	switch oid {
	case pgtype.BoolOID:
		if truth, err := strconv.ParseBool(text); err == nil {
			return strconv.FormatBool(truth)
		}
	case pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(number, 'g', -1, 64)
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		// Sessions are in UTC.
		if instant, err := time.Parse(time.DateTime, strings.TrimSuffix(text, "+00")); err == nil {
			return instant.Format(time.RFC3339Nano)
		}
	}
	return strconv.Quote(text)
}
