package fetch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

const now = 20_000 * slice.Day

func open(db Database) *Session {
	return New(db, Settings{CacheBytes: 1 << 20, Late: time.Minute, Slicing: slice.DefaultPolicy, Now: func() time.Time { return time.UnixMilli(now) }}).Open()
}

var bounds = Sliced{Table: scripted.Table(layout.All[0]), Statement: func(cut scan.Slices) sqlgen.Expr { return cut.Start() + " " + cut.End() }}

// oneRowASlice answers bounds with each hour's start, twice.
func oneRowASlice(sql string) (rows []string, err error) {
	var from, to int64
	_, err = fmt.Sscan(sql, &from, &to)
	for at := slice.RoundDown(from, slice.Hour); at < to; at += slice.Hour {
		rows = append(rows, fmt.Sprintf("%d,%d", at, at))
	}
	return rows, err
}

func hoursOf(t *testing.T, s *Session, span slice.Span) (hours []int64, err error) {
	err = s.ReadSlices(t.Context(), bounds, []slice.Grid{slice.Aligned(span, slice.Hour)}, func(_ int64, row tables.Row) error {
		hours = append(hours, (now-row.Int(0))/slice.Hour)
		return nil
	})
	slices.Sort(hours)
	return hours, err
}

func TestOnlyOpenSlicesAreReadAgain(t *testing.T) {
	db := &scripted.DB{Newest: now, Answer: oneRowASlice}
	s := open(db)
	for _, from := range []int64{now - 3*slice.Hour, now - slice.Hour} {
		hours, err := hoursOf(t, s, slice.Span{From: now - 3*slice.Hour, To: now})
		require.NoError(t, err)
		require.Equal(t, []int64{1, 2, 3}, hours)
		require.Equal(t, []string{fmt.Sprintf("%d %d\nLIMIT 250001", from, now)}, db.Sent())
	}
}

func TestAPanicFailsOneQuestion(t *testing.T) {
	// The first cell is read while a statement is shared, and the second while its rows are handed over.
	for _, broken := range []string{"soon,1", fmt.Sprint(now-slice.Hour, ",soon")} {
		db := &scripted.DB{Newest: now, Answer: func(string) ([]string, error) { return []string{broken}, nil }}
		s, span := open(db), slice.Span{From: now - slice.Hour, To: now}
		_, err := hoursOf(t, s, span)
		require.ErrorIs(t, err, ErrPanic)

		db.Answer = oneRowASlice
		hours, err := hoursOf(t, s, span)
		require.NoError(t, err)
		require.Equal(t, []int64{1}, hours)
	}
}

func TestTimeBeforeTheFirstRowCostsNothing(t *testing.T) {
	db := &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		if strings.Contains(sql, "ASC LIMIT 1") {
			return []string{fmt.Sprint(now - 90*slice.Minute)}, nil
		}
		return oneRowASlice(sql)
	}}
	hours, err := hoursOf(t, open(db), slice.Span{To: now})
	require.NoError(t, err)
	require.Equal(t, []int64{1, 2}, hours)
	require.Len(t, db.Sent(), 2)
}

func TestHalvesCoverTheSpanNewestFirst(t *testing.T) {
	var read []slice.Span
	db := &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		var span slice.Span
		if _, err := fmt.Sscan(sql, &span.From, &span.To); err != nil || span.Length() > 20*slice.Minute {
			return nil, &tables.Error{Fault: tables.OutOfMemory}
		}
		read = append(read, span)
		return nil, nil
	}}
	statement := func(span slice.Span) sqlgen.Expr { return sqlgen.Int(span.From) + " " + sqlgen.Int(span.To) }
	require.NoError(t, InHalves(t.Context(), open(db).Send, slice.Span{From: now - slice.Hour, To: now}, statement, nil, nil))
	edge := now
	for _, span := range read {
		require.Equal(t, edge, span.To)
		edge = span.From
	}
	require.Equal(t, now-slice.Hour, edge)
}
