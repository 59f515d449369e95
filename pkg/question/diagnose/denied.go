package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var _ = register(Finding{
	Code: "denied", Title: "Denied", Severity: event.Warning, rank: 230, reads: counting.Denials,
	Meaning: "The access rules refused some of the client's publishes or subscriptions.",
	advice: "If the client should have access, allow the topic in the authorization source that refused it; where no rule matches, authorization.no_match decides. " +
		"Otherwise correct the client's topics. An MQTT 3.1.1 publisher is not told that it was refused.",
	find: counted{
		rows:     func(r *search) rollup.Population { return r.rowsWhere(filter.Is(event.Result, event.Deny)) },
		identity: []event.Field{event.Peername, event.Action, event.Topic},
		by:       []event.Field{event.Action, event.Topic},
		evidence: func(denials breakdown) (string, string) {
			return fmt.Sprintf("%s refused: %s.", denials.count("request"), denials), ""
		},
	}.find,
})
