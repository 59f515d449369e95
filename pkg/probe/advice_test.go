package probe

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/layout"
	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

func TestTheWriteSyntaxThatIsAdvisedFollowsTheTablesKey(t *testing.T) {
	for role, forms := range map[tables.Role][2]string{tables.Tag: {`"t,event="`, `"t event="`}, tables.Field: {`"t event="`, `"t,event="`}} {
		stored := tables.Table{Name: "t", Columns: map[string]tables.ColumnType{"event": tables.TextColumn}, Roles: map[string]tables.Role{"event": role}}
		advice := HowToNameEvents(scan.Table{Table: stored, Layout: layout.FullLink})
		require.Contains(t, advice, forms[0])
		require.NotContains(t, advice, forms[1])
	}
}
