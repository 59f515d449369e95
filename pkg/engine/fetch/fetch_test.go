package fetch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const now = 20_000 * timegrid.Day

func open(database Database) *Session {
	return New(database, Settings{CacheBytes: 1 << 20, Late: time.Minute, Slicing: timegrid.DefaultPolicy, Now: func() time.Time { return time.UnixMilli(now) }}).Open()
}

var bounds = Sliced{Table: scripted.Table(layout.All[0]), Statement: func(cut mapper.Slices) sqlgen.Expr { return cut.Start() + " " + cut.End() }}

// oneRowASlice answers bounds with each hour's start, twice.
func oneRowASlice(sql string) (rows []string, err error) {
	var from, to int64
	_, err = fmt.Sscan(sql, &from, &to)
	for at := timegrid.RoundDown(from, timegrid.Hour); at < to; at += timegrid.Hour {
		rows = append(rows, fmt.Sprintf("%d,%d", at, at))
	}
	return rows, err
}

func hoursOf(t *testing.T, s *Session, span timegrid.Span) (hours []int64, err error) {
	err = s.ReadSlices(t.Context(), bounds, []timegrid.Grid{timegrid.Aligned(span, timegrid.Hour)}, func(_ int64, row db.Row) error {
		hours = append(hours, (now-row.Int(0))/timegrid.Hour)
		return nil
	})
	slices.Sort(hours)
	return hours, err
}

func TestOnlyOpenSlicesAreReadAgain(t *testing.T) {
	database := &scripted.DB{Newest: now, Answer: oneRowASlice}
	s := open(database)
	for _, from := range []int64{now - 3*timegrid.Hour, now - timegrid.Hour} {
		hours, err := hoursOf(t, s, timegrid.Span{From: now - 3*timegrid.Hour, To: now})
		require.NoError(t, err)
		require.Equal(t, []int64{1, 2, 3}, hours)
		require.Equal(t, []string{fmt.Sprintf("%d %d\nLIMIT 250001", from, now)}, database.Sent())
	}
}

func TestAPanicFailsOneQuestion(t *testing.T) {
	// The first cell is read while a statement is shared, and the second while its rows are handed over.
	for _, broken := range []string{"soon,1", fmt.Sprint(now-timegrid.Hour, ",soon")} {
		database := &scripted.DB{Newest: now, Answer: func(string) ([]string, error) { return []string{broken}, nil }}
		s, span := open(database), timegrid.Span{From: now - timegrid.Hour, To: now}
		_, err := hoursOf(t, s, span)
		require.ErrorIs(t, err, ErrPanic)

		database.Answer = oneRowASlice
		hours, err := hoursOf(t, s, span)
		require.NoError(t, err)
		require.Equal(t, []int64{1}, hours)
	}
}

func TestTimeBeforeTheFirstRowCostsNothing(t *testing.T) {
	database := &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		if strings.Contains(sql, "ASC LIMIT 1") {
			return []string{fmt.Sprint(now - 90*timegrid.Minute)}, nil
		}
		return oneRowASlice(sql)
	}}
	hours, err := hoursOf(t, open(database), timegrid.Span{To: now})
	require.NoError(t, err)
	require.Equal(t, []int64{1, 2}, hours)
	require.Len(t, database.Sent(), 2)
}

func TestHalvesCoverTheSpanNewestFirst(t *testing.T) {
	var read []timegrid.Span
	database := &scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		var span timegrid.Span
		if _, err := fmt.Sscan(sql, &span.From, &span.To); err != nil || span.Length() > 20*timegrid.Minute {
			return nil, &db.Error{Fault: db.OutOfMemory}
		}
		read = append(read, span)
		return nil, nil
	}}
	statement := func(span timegrid.Span) sqlgen.Expr { return sqlgen.Int(span.From) + " " + sqlgen.Int(span.To) }
	require.NoError(t, InHalves(t.Context(), open(database).Send, timegrid.Span{From: now - timegrid.Hour, To: now}, statement, nil, nil))
	edge := now
	for _, span := range read {
		require.Equal(t, edge, span.To)
		edge = span.From
	}
	require.Equal(t, now-timegrid.Hour, edge)
}
