package fetch

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestAReadAheadThatFailsCostsNoAnswerAndIsNotRepeated(t *testing.T) {
	tries, read := 0, bounds
	read.Steps = &Steps{Sliced: Sliced{Statement: func(mapper.Slices) sqlgen.Expr { return "steps" }}}
	fetcher := open(&scripted.DB{Newest: now, Answer: func(sql string) ([]string, error) {
		if strings.HasPrefix(sql, "steps") {
			tries++
			return nil, errors.New("no such function")
		}
		return oneRowASlice(sql)
	}}).Fetcher
	for refresh := range int64(4) {
		s, start := fetcher.Open(), now-timegrid.Day
		grids := []timegrid.Grid{timegrid.Aligned(timegrid.Span{From: start + refresh + 1, To: start + timegrid.Minute}, timegrid.Hour)}
		require.NoError(t, s.ReadAhead(t.Context(), []Planned{{read, grids}}))
		var got []string
		require.NoError(t, s.ReadSlices(t.Context(), read, grids, func(_ int64, row db.Row) error {
			got = append(got, string(row[0]))
			return nil
		}))
		require.Equal(t, []string{fmt.Sprint(start)}, got)
	}
	require.Equal(t, 1, tries)
}
