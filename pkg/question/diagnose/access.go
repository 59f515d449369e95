package diagnose

import (
	"context"
	"fmt"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/answer"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var denied = Finding{
	Code: "denied", Severity: event.Warning, reads: counting.Denials,
	Meaning: "The access rules refused some of the client's publishes or subscriptions.",
	advice: "If the client should have access, allow the topic in the authorization source that refused it; where no rule matches, authorization.no_match decides. " +
		"Otherwise correct the client's topics. An MQTT 3.1.1 publisher is not told that it was refused.",
	find: func(ctx context.Context, r *run) (found []suspect, err error) {
		all, err := r.byClient(ctx, r.rowsWhere(filter.Is(event.Result, event.Deny)), rollup.Statistic{}, event.Action, event.Topic)
		for _, client := range all {
			found = append(found, suspect{client: client.client, weight: client.total.Numerator, evidence: fmt.Sprintf("%s refused: %s.", answer.Plural(client.total.Numerator, "request"), client.breakdown())})
		}
		return found, err
	},
}

var loginFailing = Finding{
	Code: "loginFailing", Severity: event.Critical, reads: counting.LoginFailures,
	Meaning: "The client's connection attempts were refused, and it has not got in since.",
	advice:  "Look up the reason in the broker's log, and check the client's credentials and the ban list.",
	find:    findFailingLogins,
}

func findFailingLogins(ctx context.Context, r *run) (found []suspect, err error) {
	refused, err := r.byClient(ctx, r.Question.Population(&r.Run), rollup.LatestTime, event.Reason)
	if maps.DeleteFunc(refused, func(_ string, c *clientTally) bool { return c.total.Numerator == 0 }); err != nil || len(refused) == 0 {
		return nil, err
	}
	// A success counts wherever it came from, so only filters on the client narrow it.
	onClient, _ := r.ConditionsOn(event.ClientID)
	reader := r.Reader.Of(event.Connack | event.Connected)
	gotIn := sqlgen.Or(reader.Is(event.Connected), reader.Of(event.Connack).Where(filter.Is(event.Reason, event.AcceptedCodes()...)))
	accepted, err := r.byClient(ctx, rollup.Selection(reader, sqlgen.And(reader.Where(onClient...), gotIn), sqlgen.True), rollup.LatestTime)
	for id, client := range refused {
		if last := client.total.Statistic; accepted[id] == nil || accepted[id].total.Statistic < last {
			explanation, _ := event.Explain(event.Connack, client.parts[0].Labels[0])
			found = append(found, suspect{client: client.client, weight: client.total.Numerator, advice: explanation.Fix, evidence: fmt.Sprintf(
				"%s refused, the last at %s, with no success since: %s.", answer.Plural(client.total.Numerator, "attempt"), answer.InUTC(last), client.breakdown())})
		}
	}
	return found, err
}
