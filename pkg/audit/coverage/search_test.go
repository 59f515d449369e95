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
			if strings.Contains(sql, "sampled") {
				return []string{fmt.Sprint(sampleRows, ",0")}, nil
			} else if strings.Contains(sql, table.During(around(c.written.To)).Inline(sqlgen.GreptimeDB)) {
				return []string{"1"}, nil
			}
			return nil, nil
		}})
		first, err := Probe{Session: session, Table: table, Span: c.viewedFirst}.SeemsToHave(t.Context(), event.Published)
		require.NoError(t, err)
		require.Equal(t, c.written == today, first)
		found, err := Probe{Session: session, Table: table, Span: c.written}.SeemsToHave(t.Context(), event.Published)
		require.NoError(t, err)
		require.True(t, found)
	}
}

func TestAColumnThatEveryRuleFillsIsNotSearchedFor(t *testing.T) {
	db := &scripted.DB{}
	written, err := Probe{Session: open(db), Table: scripted.Table(layout.All[0])}.IsWritten(t.Context(), event.ClientID)
	require.NoError(t, err)
	require.True(t, written)
	require.Empty(t, db.Sent())
}
