package counting

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// The counting questions.
var (
	Events = declaration{
		name: "events", title: "Events", events: event.All &^ event.Ping, rowsFirst: true,
		meaning: "Every event that the table holds. Pings are left out unless a filter names them.",
	}.question()

	Lifecycle = declaration{
		name: "lifecycle", title: "Client lifecycle", events: event.Logins | event.Connections | event.Subscriptions, rowsFirst: true, oldestFirst: true,
		meaning: "Each client's logins, connects, subscriptions and disconnects, oldest first.",
	}.question()

	Disconnects = declaration{
		name: "disconnects", title: "Disconnects", keywords: "offline kicked takeover timeout", events: event.Disconnected, isTrouble: true,
		meaning: "Connections that ended, for any reason.",
	}.question()

	LoginFailures = declaration{
		name: "loginFailures", title: "Refused logins", keywords: "authentication password banned failed rejected", events: event.Logins, isTrouble: true, only: []filter.Condition{filter.IsNot(event.Reason, event.AcceptedCodes()...)},
		meaning:  "Connection attempts that the broker refused, each once: wrong credentials, bans and bad CONNECT packets.",
		ratio:    "Refused attempts as a share of all attempts.",
		populate: loginAttempts, lacks: lacksOnConnacks,
	}.question()

	Denials = declaration{
		name: "denials", title: "Authorization denials", keywords: "deny denied acl permission forbidden", events: event.Authorized, isTrouble: true, only: []filter.Condition{filter.Is(event.Result, event.Deny)},
		meaning: "Publishes and subscriptions that the access rules refused.",
		ratio:   "Denials as a share of all authorization checks.",
	}.question()

	Drops = declaration{
		name: "drops", title: "Dropped messages", keywords: "queue full expired", events: event.Drops, isTrouble: true,
		meaning: "Messages that the broker dropped. Only those of class loss were lost to a subscriber that wanted them.",
		ratio:   "Drops as a share of all drops and delivered rows.", alsoInWhole: event.Delivered,
	}.question()

	Publishes = withFanOut(declaration{
		name: "publishes", title: "Publishes", keywords: "traffic usage bytes", events: event.Published,
		meaning: "Messages that clients published. A table without publish rows counts allowed publish checks instead.",
		standIn: &query.StandIn{
			Question: declaration{events: event.Authorized, only: []filter.Condition{filter.Is(event.Action, event.Publish), filter.Is(event.Result, event.Allow)}}.question(),
			Aliases:  query.Aliases{event.Publisher: event.ClientID, event.PublisherUsername: event.Username},
			Notice:   "has no publish rows, so allowed publish checks are counted instead. They include publishes that the broker refused later, and have no message id or QoS.",
		},
	}.question())
)
