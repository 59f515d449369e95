package enginetest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
	"github.com/mqttaudit/emqx-audit/pkg/dev/journal"
)

var (
	finalLimit = regexp.MustCompile(`\sLIMIT (\d+)$`)
	// finalOrder has an ORDER BY's keys, if no parenthesis closes around it.
	finalOrder = regexp.MustCompile(`\sORDER BY ((?:[^()]|\((?:[^()]|\([^()]*\))*\))+)$`)
	// listOrder is that of a list by one column and then by its time, which is its first. It has that column if it is selected.
	listOrder = regexp.MustCompile(`(?s)\A(?:(?:CAST\()?(c\d+)\b)?.*, at_ms DESC\z`)
)

// compare allows only the differences that SQL itself leaves open: the order of rows that tie, and which of the rows
// that tie a LIMIT keeps. All rows tie in a statement with no ORDER BY. Where it has one key, the key must be its first
// column; where it has more, they must be a listOrder or leave no tie.
func compare(entry journal.Entry, sql string, run func(sql string) (datafusion.Result, error)) error {
	result, err := run(sql)
	if err != nil {
		return fmt.Errorf("DataFusion refused it: %w", err)
	}
	if err := compareColumns(entry, result.Columns); err != nil {
		return err
	}
	want, got := rowsOfPostgreSQL(entry), rowsOfDataFusion(entry, result)
	if len(got) != len(want) {
		return fmt.Errorf("DataFusion has %d rows, and PostgreSQL %d", len(got), len(want))
	}
	unlimited := finalLimit.ReplaceAllString(sql, "")
	keys := keysOf(entry, unlimited)
	for i := range want {
		if slices.ContainsFunc(keys, func(key int) bool { return got[i][key] != want[i][key] }) {
			return fmt.Errorf("row %d is %.100s on DataFusion, and %.100s on PostgreSQL", i+1, got[i], want[i])
		}
	}
	if limit := finalLimit.FindStringSubmatch(sql); limit != nil && limit[1] == strconv.Itoa(len(want)) && firstMissing(want, got) != nil {
		// Each engine's rows must then be among those from which the LIMIT chose.
		if result, err = run(unlimited); err != nil {
			return fmt.Errorf("DataFusion refused it without its LIMIT: %w", err)
		}
		all := rowsOfDataFusion(entry, result)
		if extra := firstMissing(got, all); extra != nil {
			return fmt.Errorf("DataFusion has the row %.100s only under its LIMIT", extra)
		}
		got = all
	}
	if missing := firstMissing(want, got); missing != nil {
		return fmt.Errorf("DataFusion lacks the row %.100s", missing)
	}
	return nil
}

// keysOf gives the columns that must be the same, row by row.
func keysOf(entry journal.Entry, unlimited string) (keys []int) {
	order := finalOrder.FindStringSubmatch(unlimited)
	if order == nil {
		return nil
	}
	list := listOrder.FindStringSubmatch(order[1])
	for i, column := range entry.Columns {
		if i == 0 || list == nil && strings.Contains(order[1], ",") || list != nil && column.Name == list[1] {
			keys = append(keys, i)
		}
	}
	return keys
}

// compareColumns holds DataFusion to whole numbers where the plugin parses them. A row number is unsigned there.
func compareColumns(entry journal.Entry, got []datafusion.Column) error {
	if len(got) != len(entry.Columns) {
		return fmt.Errorf("DataFusion has %d columns, and PostgreSQL %d", len(got), len(entry.Columns))
	}
	for i, column := range entry.Columns {
		if (column.OID == pgtype.Int8OID || column.OID == pgtype.Int4OID) && !strings.Contains(got[i].Type, "int") {
			return fmt.Errorf("column %s is a whole number on PostgreSQL, and %s on DataFusion", column.Name, got[i].Type)
		}
	}
	return nil
}

// firstMissing is the first wanted row that the others lack, counting repeats, or nil.
func firstMissing(want, got [][]string) []string {
	counts := map[string]int{}
	for _, row := range got {
		counts[strings.Join(row, ",")]++
	}
	for _, row := range want {
		key := strings.Join(row, ",")
		if counts[key]--; counts[key] < 0 {
			return row
		}
	}
	return nil
}
