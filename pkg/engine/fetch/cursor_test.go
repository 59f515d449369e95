package fetch

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// readAll reads a day of a table of rows such as "5,a", in pages of 2. fail may refuse a statement.
func readAll(t *testing.T, table *[]string, fail func(window timegrid.Span) error, take func() bool) (got []string, err error) {
	database := &scripted.DB{Answer: func(sql string) (rows []string, _ error) {
		var window timegrid.Span
		var limit int
		_, err := fmt.Sscanf(sql, "%d %d\nLIMIT %d", &window.From, &window.To, &limit)
		require.NoError(t, err)
		rows = slices.DeleteFunc(slices.Clone(*table), func(row string) bool { return !window.Holds(scripted.Row(row).Int(0)) })
		if err := fail(window); err != nil {
			return rows[:min(len(rows), 1)], err
		}
		return rows[:min(len(rows), limit)], nil
	}}
	cursor := New(database, Settings{Slicing: timegrid.Policy{MostRows: 2 * pagesPerResult}, Now: time.Now}).
		NewCursor(timegrid.Span{To: timegrid.Day}, func(window timegrid.Span) sqlgen.Expr { return sqlgen.Int(window.From) + " " + sqlgen.Int(window.To) })
	for err == nil && !cursor.Unread().Empty() {
		err = cursor.Next(t.Context(), func(row db.Row) bool {
			got = append(got, string(row[0])+","+string(row[1]))
			return take()
		})
	}
	return got, err
}

func TestACursorGoesOnFromWhereAStatementEnded(t *testing.T) {
	table := []string{"0,a", "5,a", "5,a", "5,b", "5,c", "5,c", "70000,a", "9000000,a"}
	for _, fault := range []db.Fault{db.OutOfMemory, db.TimedOut} {
		for _, wantsMore := range []bool{true, false} {
			got, err := readAll(t, &table, func(window timegrid.Span) error {
				if window.Length() > 5*timegrid.Minute {
					return &db.Error{Fault: fault}
				}
				return nil
			}, func() bool { return wantsMore })
			require.NoError(t, err)
			require.Equal(t, table, got)
		}
		_, err := readAll(t, &table, func(timegrid.Span) error { return &db.Error{Fault: fault} }, func() bool { return true })
		require.Equal(t, fault, db.FaultOf(err))
	}
}

func TestACursorFailsRatherThanRepeatOrSkipARow(t *testing.T) {
	for _, changed := range [][]string{{"5,a", "5,b", "5,c", "5,d"}, {"5,c", "5,d"}, {"5,b"}} {
		table := []string{"5,b", "5,c", "5,d"}
		_, err := readAll(t, &table, func(timegrid.Span) error { return nil }, func() bool {
			table = changed
			return true
		})
		require.ErrorIs(t, err, errTableChanged)
	}
}
