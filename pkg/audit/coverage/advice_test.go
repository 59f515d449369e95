package coverage

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func TestTheWriteSyntaxThatIsAdvisedFollowsTheTablesKey(t *testing.T) {
	for role, forms := range map[db.Role][2]string{db.Tag: {`"t,event="`, `"t event="`}, db.Field: {`"t event="`, `"t,event="`}} {
		stored := db.Table{Name: "t", Columns: map[string]db.ColumnType{"event": db.TextColumn}, Roles: map[string]db.Role{"event": role}}
		advice := HowToNameEvents(mapper.Table{Table: stored, Layout: layout.FullLink})
		require.Contains(t, advice, forms[0])
		require.NotContains(t, advice, forms[1])
	}
}
