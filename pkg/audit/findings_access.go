package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

var denied = Finding{
	Code: "denied", Severity: event.Warning, reads: &denials,
	Meaning: "The access rules refused some of the client's publishes or subscriptions.",
	advice: "If the client should have access, allow the topic in the authorization source that refused it; where no rule matches, authorization.no_match decides. " +
		"Otherwise correct the client's topics. An MQTT 3.1.1 publisher is not told that it was refused.",
	find: func(r *run, ctx context.Context) (found []suspect, err error) {
		all, err := r.byClient(ctx, rowsWhere(is(event.Result, event.Deny)), statistic{}, event.Action, event.Topic)
		for _, client := range all {
			what := client.breakdown(func(labels []string) string { return labels[0] + " " + labels[1] })
			found = append(found, suspect{client: client.client, weight: client.total.counted, evidence: fmt.Sprintf("%s refused: %s.", plural(client.total.counted, "request"), what)})
		}
		return found, err
	},
}

var loginFailing = Finding{
	Code: "loginFailing", Severity: event.Critical, reads: &loginFailures,
	Meaning: "The client's connection attempts were refused, and it has not got in since.",
	advice:  "Look up the reason in the broker's log, and check the client's credentials and the ban list.",
	find:    (*run).findFailingLogins,
}

func (r *run) findFailingLogins(ctx context.Context) (found []suspect, err error) {
	latest := statistic{kind: latestTime}
	refused, err := r.byClient(ctx, loginFailures.population, latest, event.Reason)
	if refused = slices.DeleteFunc(refused, func(c *clientTally) bool { return c.total.counted == 0 }); err != nil || len(refused) == 0 {
		return nil, err
	}
	// A success counts wherever it came from, so only filters on the client narrow it.
	r.conditions, _ = r.conditionsOn(event.ClientID)
	r.reader.Events = event.Connack | event.Connected
	accepted, err := r.byClient(ctx, func(r *run) population {
		gotIn := sqlgen.Or(r.reader.Is(event.Connected), r.reader.Of(event.Connack).Where(is(event.Reason, event.AcceptedCodes()...)))
		return selection(r.reader, sqlgen.And(r.reader.Where(r.conditions...), gotIn), sqlgen.True)
	}, latest)
	lastSuccess := map[string]int64{}
	for _, client := range accepted {
		lastSuccess[client.client] = client.total.statistic
	}
	for _, client := range refused {
		if last := client.total.statistic; lastSuccess[client.client] < last {
			explanation, _ := event.Explain(event.Connack, client.parts[0].labels[0])
			found = append(found, suspect{client: client.client, weight: client.total.counted, advice: explanation.Fix, evidence: fmt.Sprintf(
				"%s refused, the last at %s, with no success since: %s.", plural(client.total.counted, "attempt"), inUTC(last), client.breakdown(firstLabel))})
		}
	}
	return found, err
}
