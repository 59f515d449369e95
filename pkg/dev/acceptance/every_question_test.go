package acceptance

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/health"
)

func TestEveryQuestionIsTestedOnTheTablesLastMinutes(t *testing.T) {
	var report health.QuestionReport
	open(t, newDatabase(t, recorded.Recommended), nil).read(t, "health/questions", &report)
	require.Equal(t, fmt.Sprintf("%d of %[1]d questions were answered, and 0 failed.", len(audit.Questions)), report.Summary, report.Text)
	require.Regexp(t, `on (PostgreSQL|GreptimeDB) \d+\.\d+`, report.Text)

	open(t, public, map[string]any{"table": "mqtt_audit_logs"}).read(t, "health/questions", &report)
	require.Empty(t, report.Failed)
	require.Regexp(t, `no table records what they need: .*disconnects`, report.Summary)
}

// withoutWindows is a database that has no window functions.
type withoutWindows struct{ *db.DB }

func (database withoutWindows) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	if strings.Contains(string(statement), " OVER ") {
		return errors.New("the database has no OVER")
	}
	return database.DB.Query(ctx, statement, read)
}

func TestTheQuestionsThatADatabaseCannotRunAreListedWithItsError(t *testing.T) {
	// The recording is an hour old, and a trace of no message would send no window.
	now := time.Now().UnixMilli()
	auditor := audit.New(withoutWindows{connectTo(t, public.Config())}, cached(0, &now))
	test, err := health.NewQuestionTest(t.Context(), auditor, time.Now())
	require.NoError(t, err)
	report := test.Run(t.Context(), auditor.Ask, "1.2.3")
	require.Subset(t, report.Failed, []string{"loginFailures", "trace"})
	require.NotContains(t, report.Failed, "drops")
	require.Contains(t, report.Text, "\ntrace failed: The database has no OVER.")
	require.True(t, strings.HasPrefix(report.Text, "EMQX Audit 1.2.3 on "), report.Text)
}
