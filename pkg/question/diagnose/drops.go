package diagnose

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

var deliveryDrops = query.Question{Events: event.DeliveryDropped, Requirements: query.Requirements{Needs: []event.Field{event.ClientID, event.Reason}}}

var _ = register(Finding{
	Code: "queueOverflow", Title: "Queue overflow", IsLoss: true, Severity: event.Critical, rank: 110, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client were dropped because its queue was full.",
	advice:  "Have the client read and acknowledge faster, or spread its load over a shared subscription. If it was offline, raise mqtt.max_mqueue_len to cover the outage.",
	find:    countDrops("%s on the way to it dropped because its queue was full: %s.", filter.Is(event.Reason, event.QueueFull)).find,
})

var _ = register(Finding{
	Code: "missedWhileAway", Title: "Lost while away", IsLoss: true, Severity: event.Warning, rank: 220, reads: &deliveryDrops,
	Meaning: "Messages on their way to the client expired, or were not queued because they had QoS 0.",
	advice: "For expired, publish with a longer message expiry interval, or bring the client back sooner. " +
		"For qos0_msg, publish and subscribe with QoS 1, or turn on mqtt.mqueue_store_qos0.",
	find: countDrops("%s on the way to it dropped, likely while it was offline: %s.", filter.Is(event.Reason, event.Expired, event.QoS0NotQueued)).find,
})

// With this one, every lost message is in some finding of the client that its row names.
var _ = register(Finding{
	Code: "otherLoss", Title: "Other losses", IsLoss: true, Severity: event.Warning, rank: 225, reads: &query.Question{Events: event.Drops, Requirements: deliveryDrops.Requirements},
	Meaning: "The broker dropped messages from or for the client for another reason, such as too many unfinished QoS 2 publishes.",
	advice:  "For receive_maximum_exceeded, have the client finish its QoS 2 publishes with PUBREL, or raise mqtt.max_awaiting_rel. For another reason, look in the broker's log.",
	find: countDrops("%s from or for it dropped: %s.",
		filter.Is(event.Class, event.Loss), filter.IsNot(event.Reason, event.QueueFull, event.Expired, event.QoS0NotQueued)).find,
})

func countDrops(evidence string, conditions ...filter.Condition) counted {
	return counted{
		rows:     func(r *search) rollup.Population { return r.rowsWhere(conditions...) },
		identity: []event.Field{event.MessageID},
		by:       []event.Field{event.Reason},
		evidence: func(drops breakdown) (string, string) {
			return fmt.Sprintf(evidence, drops.count("message"), drops), ""
		},
	}
}
