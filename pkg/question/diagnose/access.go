package diagnose

import (
	"context"
	"fmt"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var denied = Finding{
	Code: "denied", Title: "Denied", Severity: event.Warning, reads: counting.Denials,
	Meaning: "The access rules refused some of the client's publishes or subscriptions.",
	advice: "If the client should have access, allow the topic in the authorization source that refused it; where no rule matches, authorization.no_match decides. " +
		"Otherwise correct the client's topics. An MQTT 3.1.1 publisher is not told that it was refused.",
	screen: atLeast(1, denials),
	find: func(ctx context.Context, r *run) (found []suspect, err error) {
		all, err := r.byClient(ctx, denials(r), rollup.Statistic{}, event.Action, event.Topic)
		for _, client := range all {
			found = append(found, suspect{client: client.client, weight: client.total.Numerator, evidence: fmt.Sprintf("%s refused: %s.", answer.Plural(client.total.Numerator, "request"), client.breakdown())})
		}
		return found, err
	},
}

func denials(r *run) rollup.Population { return r.rowsWhere(filter.Is(event.Result, event.Deny)) }

var loginFailing = Finding{
	Code: "loginFailing", Title: "Cannot log in", Severity: event.Critical, reads: counting.LoginFailures,
	Meaning: "The client's connection attempts were refused, and it has not got in since.",
	advice:  "Look up the reason in the broker's log, and check the client's credentials and the ban list.",
	find:    findFailingLogins,
	screen: func(_ context.Context, r *run) (sqlgen.Expr, error) {
		attempts := sqlgen.Format("SELECT c1, at_ms, TRUE AS failed\nFROM %s\nUNION ALL\nSELECT c1, at_ms, FALSE AS failed\nFROM %s", r.ofClients(r.Question.Population(&r.Run)), r.ofClients(successes(r)))
		return sqlgen.Format("SELECT c1 AS client, %s AS weight\nFROM %s\nGROUP BY c1\nHAVING max(CASE WHEN failed THEN at_ms END) > max(CASE WHEN failed THEN 0 ELSE at_ms END)",
			sqlgen.CountIf("failed"), sqlgen.Subquery(attempts, "attempts")), nil
	},
}

// successes count wherever they came from, so only filters on the client narrow them.
func successes(r *run) rollup.Population {
	onClient, _ := r.ConditionsOn(event.ClientID)
	reader := r.Reader.Of(event.Connack | event.Connected)
	gotIn := sqlgen.Or(reader.Is(event.Connected), reader.Of(event.Connack).Where(filter.Is(event.Reason, event.AcceptedCodes()...)))
	return rollup.Selection(reader, sqlgen.And(reader.Where(onClient...), gotIn), sqlgen.True)
}

func findFailingLogins(ctx context.Context, r *run) (found []suspect, err error) {
	refused, err := r.byClient(ctx, r.Question.Population(&r.Run), rollup.LatestTime, event.Reason)
	if maps.DeleteFunc(refused, func(_ string, c *clientTally) bool { return c.total.Numerator == 0 }); err != nil || len(refused) == 0 {
		return nil, err
	}
	accepted, err := r.byClient(ctx, successes(r), rollup.LatestTime)
	for id, client := range refused {
		if last := client.total.Statistic; accepted[id] == nil || accepted[id].total.Statistic < last {
			explanation, _ := event.Explain(event.Connack, client.parts[0].Labels[0])
			found = append(found, suspect{client: client.client, weight: client.total.Numerator, advice: explanation.Fix, evidence: fmt.Sprintf(
				"%s refused, the last at %s, with no success since: %s.", answer.Plural(client.total.Numerator, "attempt"), answer.InUTC(last), client.breakdown())})
		}
	}
	return found, err
}
