package coverage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

const now = 20_000 * timegrid.Day

func open(db fetch.Database) *fetch.Session {
	return fetch.New(db, fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: func() time.Time { return time.UnixMilli(now) }}).Open()
}

func TestOneRangesVerdictIsNotAnothers(t *testing.T) {
	today, oldDay, olderDay := timegrid.Span{From: now - timegrid.Hour, To: now}, timegrid.Span{To: now - 5*timegrid.Day}, timegrid.Span{To: now - 9*timegrid.Day}
	for _, c := range []struct {
		written, viewedFirst timegrid.Span
	}{{today, oldDay}, {oldDay, today}, {oldDay, olderDay}} {
		table := scripted.Table(layout.All[0])
		// The table is large, and its sample has no publish.
		session := open(&scripted.DB{Answer: func(sql string) ([]string, error) {
			if strings.Contains(sql, table.During(around(c.written.To)).Inline(sqlgen.GreptimeDB)) {
				return []string{"1" + strings.Repeat(",1", len(event.All.Names()))}, nil
			}
			return []string{fmt.Sprint(sampleRows, ",1", strings.Repeat(",0", len(event.All.Names())-1))}, nil
		}})
		first, err := Probe{Session: session, Table: table, Span: c.viewedFirst}.Recorded(t.Context(), event.Published, 0)
		require.NoError(t, err)
		require.Equal(t, c.written == today, first != 0)
		found, err := Probe{Session: session, Table: table, Span: c.written}.Recorded(t.Context(), event.Published, 0)
		require.NoError(t, err)
		require.Equal(t, event.Published, found)
	}
}

func TestAColumnThatEveryRuleFillsIsNotSearchedFor(t *testing.T) {
	db := &scripted.DB{}
	written, err := Probe{Session: open(db), Table: scripted.Table(layout.All[0])}.IsWritten(t.Context(), event.ClientID)
	require.NoError(t, err)
	require.True(t, written)
	require.Empty(t, db.Sent())
}

func TestAfterASlowSearchOnlyTheTimeSinceIsSearched(t *testing.T) {
	// On this clock, every search seems to be a slow one.
	db, ticks := &scripted.DB{Answer: func(string) ([]string, error) { return nil, nil }}, int64(0)
	fetcher := fetch.New(db, fetch.Settings{Slicing: timegrid.DefaultPolicy, Now: func() time.Time { ticks++; return time.UnixMilli(now + ticks*timegrid.Second) }})
	searches := func() []string {
		found, err := Probe{Session: fetcher.Open(), Table: scripted.Table(layout.All[0]), Span: timegrid.Span{From: now - timegrid.Hour, To: now}}.HasRow(t.Context(), "rare")
		require.NoError(t, err)
		require.False(t, found)
		return db.Sent()
	}
	first, again := searches(), searches()
	require.Len(t, first, 2)
	require.NotContains(t, first[1], `"ts" >=`)
	require.Len(t, again, 1)
	require.Contains(t, again[0], `"ts" >=`)
}
