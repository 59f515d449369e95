package diagnose

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var _ = register(Finding{
	Code: "loginFailing", Title: "Cannot log in", Severity: event.Critical, rank: 140, reads: counting.LoginFailures,
	Meaning: "The client's connection attempts were refused, and it has not got in since. Guesses at a password do not count.",
	advice:  "Look up the reason in the broker's log, and check the client's credentials and the ban list.",
	find:    findFailingLogins,
})

func findFailingLogins(ctx context.Context, r *search) (verdict, error) {
	withoutGuesses, err := r.withoutGuesses(ctx)
	if err != nil {
		return verdict{}, err
	}
	failing := counted{identity: []event.Field{event.Peername}, by: []event.Field{event.Reason}, evidence: describeRefusals}
	failing.rows = func(r *search) rollup.Population { return withoutGuesses(refusedSinceSuccess(r)) }
	if found, err := failing.find(ctx, r); !fetch.IsOutOfMemory(err) {
		return found, err
	}
	// That statement cannot be halved, as it reads the whole range's successes. Read apart, both parts can.
	isSinceSuccess, err := readSuccesses(ctx, r)
	if err != nil {
		return verdict{}, err
	}
	failing.rows = func(r *search) rollup.Population {
		attempts := r.Question.Population(&r.Run)
		rows := attempts
		rows.Rows = func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			return sqlgen.Format("SELECT attempts.*\nFROM %s\nWHERE %s AND c1 IS NOT NULL AND %s", sqlgen.Subquery(attempts.Rows(window, columns), "attempts"), rollup.InNumerator, isSinceSuccess)
		}
		return withoutGuesses(rows)
	}
	return failing.find(ctx, r)
}

func describeRefusals(refusals breakdown) (evidence, advice string) {
	explanation, _ := event.Explain(event.Connack, refusals[0].Labels[1])
	return fmt.Sprintf("%s refused, the last at %s, with no success since: %s.", refusals.count("attempt"), answer.InUTC(refusals.total().Statistic), refusals), explanation.Fix
}

// successesOf gives the reader and the condition of the rows that let a client in. A success counts wherever it came
// from, so only filters on the client narrow them.
func successesOf(r *search) (mapper.Reader, sqlgen.Expr) {
	gotIn := r.Reader.Of(event.Connack | event.Connected)
	onClient, _ := r.ConditionsOn(event.ClientID)
	isSuccess := sqlgen.Or(gotIn.Is(event.Connected), gotIn.Of(event.Connack).Where(filter.Is(event.Reason, event.AcceptedCodes()...)))
	return gotIn, sqlgen.And(gotIn.Where(onClient...), isSuccess)
}

// readSuccesses gives the condition that an attempt follows its client's last success. The client is the first column.
func readSuccesses(ctx context.Context, r *search) (sqlgen.Expr, error) {
	latest := func(rows rollup.Population, into map[string]int64) error {
		groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rows, GroupBy: []event.Field{event.ClientID}, Statistic: rollup.LatestTime}, r.Span)
		for group := range groups.Each() {
			if group.Total.Numerator > 0 && group.Labels[0] != answer.NoValue {
				into[answer.Unlabel(group.Labels[0])] = group.Total.Statistic
			}
		}
		return err
	}
	refused, admitted := map[string]int64{}, map[string]int64{}
	if err := latest(r.Question.Population(&r.Run), refused); err != nil {
		return "", err
	}
	err := r.forClients(slices.Sorted(maps.Keys(refused)), func(narrowed *search) error {
		gotIn, isSuccess := successesOf(narrowed)
		return latest(rollup.Selection(gotIn, isSuccess, sqlgen.True), admitted)
	})
	if len(admitted) > mostNamed {
		return "", rollup.TooManyGroups(mostNamed)
	}
	var byClient []sqlgen.When
	for _, client := range slices.Sorted(maps.Keys(admitted)) {
		byClient = append(byClient, sqlgen.When{If: "c1 = " + sqlgen.Bind(client), Then: sqlgen.Int(admitted[client])})
	}
	return "at_ms > " + sqlgen.Case(append(byClient, sqlgen.When{If: sqlgen.True, Then: "-1"})...), err
}

// refusedSinceSuccess has the refused attempts after each client's last success in the range.
func refusedSinceSuccess(r *search) rollup.Population {
	attempts := r.Question.Population(&r.Run)
	gotIn, isSuccess := successesOf(r)
	successes := gotIn.Select(mapper.Fixed(r.Span), isSuccess,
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
