package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var _ = register(Finding{
	Code: "loginFailing", Title: "Cannot log in", Severity: event.Critical, rank: 140, reads: counting.LoginFailures,
	Meaning: "The client's connection attempts were refused, and it has not got in since.",
	advice:  "Look up the reason in the broker's log, and check the client's credentials and the ban list.",
	find: counted{
		rows: refusedSinceSuccess,
		by:   []event.Field{event.Reason},
		evidence: func(refusals breakdown) (string, string) {
			explanation, _ := event.Explain(event.Connack, refusals[0].Labels[1])
			return fmt.Sprintf("%s refused, the last at %s, with no success since: %s.", refusals.count("attempt"), answer.InUTC(refusals.total().Statistic), refusals), explanation.Fix
		},
	}.find,
})

// refusedSinceSuccess has the refused attempts after each client's last success in the range. A success counts wherever
// it came from, so only filters on the client narrow those.
func refusedSinceSuccess(r *run) rollup.Population {
	attempts, gotIn := r.Question.Population(&r.Run), r.Reader.Of(event.Connack|event.Connected)
	onClient, _ := r.ConditionsOn(event.ClientID)
	isSuccess := sqlgen.Or(gotIn.Is(event.Connected), gotIn.Of(event.Connack).Where(filter.Is(event.Reason, event.AcceptedCodes()...)))
	successes := gotIn.Select(mapper.Fixed(r.Span), sqlgen.And(gotIn.Where(onClient...), isSuccess),
		sqlgen.As(gotIn.Value(event.ClientID), "admitted"), sqlgen.As("max("+gotIn.Millis()+")", "admitted_ms")) + "\nGROUP BY 1"
	rows := attempts
	// Every statement reads all the successes, so there is only one.
	rows.Margin.After, rows.Longest = r.Span.Length(), r.Span.Length()
	rows.Rows = func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		// The first column is the client.
		return sqlgen.Format("SELECT attempts.*\nFROM %s LEFT JOIN %s ON admitted = c1\nWHERE %s AND c1 IS NOT NULL AND (admitted_ms IS NULL OR admitted_ms < at_ms)",
			sqlgen.Subquery(attempts.Rows(window, columns), "attempts"), sqlgen.Subquery(successes, "successes"), rollup.InNumerator)
	}
	return rows
}
