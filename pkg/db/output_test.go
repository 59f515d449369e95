package db_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

func TestAnOutputReadsEachColumnWhereItSelectedIt(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		var out db.Output
		single, several := map[int]string{}, map[db.Cells][]string{}
		for i := range 1 + random.IntN(8) {
			switch name := fmt.Sprint("column", i); random.IntN(3) {
			case 0:
				single[out.Add(sqlgen.Expr(name))] = name
			case 1:
				single[out.As("count(*)", sqlgen.Expr(name))] = "count(*) AS " + name
			default:
				names := []string{name + "a", name + "b", name + "c"}[:random.IntN(4)]
				several[out.AddAll(sqlgen.Each(names, func(name string) sqlgen.Expr { return sqlgen.Expr(name) })...)] = names
			}
		}
		// Each cell of this row holds the item that selected it.
		row := db.Row{}
		for item := range strings.SplitSeq(string(out.List()), ",") {
			if item != "" {
				row = append(row, []byte(strings.TrimSpace(item)))
			}
		}
		count := len(single)
		for cells, names := range several {
			require.Equal(t, fmt.Sprintf("%q", names), fmt.Sprintf("%q", cells.Of(row)), "seed %d", seed)
			count += len(names)
			_ = append(cells.Of(row), []byte("must not reach the row"))
		}
		for place, item := range single {
			require.Equal(t, item, string(row[place]), "seed %d", seed)
		}
		require.Len(t, row, count, "seed %d", seed)
	}
}
