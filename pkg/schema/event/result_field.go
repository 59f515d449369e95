package event

// The stored fields that a query cannot name: the clocks that latencies are worked out from, the list, in JSON, of
// the topics whose messages the rule records, and what ties a reply to its command.
const (
	ReceivedAt     Field = "publish_received_at"
	DeviceTime     Field = "publish_at"
	RecordedTopics Field = "recorded_topics"
	Correlation    Field = "correlation_data"
)

var internalFields = []Definition{
	{Field: RecordedTopics, Type: Text, On: All},
	{Field: ReceivedAt, Type: Instant, On: Messages},
	{Field: DeviceTime, Type: Instant, On: Published},
	{Field: Correlation, Type: Text, On: Published},
}

// The fields that questions work out, and that no row has.
const (
	Meaning         Field = "meaning"
	ValueText       Field = "text"
	Value           Field = "value"
	Latency         Field = "latency_ms"
	Sends           Field = "sends"
	Outcome         Field = "outcome"
	AckMillis       Field = "ack_ms"
	End             Field = "end"
	Duration        Field = "duration"
	State           Field = "state"
	LastSeen        Field = "last_seen"
	Silent          Field = "silent"
	Connects        Field = "connects"
	Disconnects     Field = "disconnects"
	Takeovers       Field = "takeovers"
	Addresses       Field = "addresses"
	Attributes      Field = "attributes"
	Finding         Field = "finding"
	Evidence        Field = "evidence"
	Advice          Field = "advice"
	Recorded        Field = "recorded"
	RowsPerDay      Field = "rows_per_day"
	Rule            Field = "rule"
	ShareGroup      Field = "share_group"
	EndedBy         Field = "ended_by"
	Deliveries      Field = "deliveries"
	Share           Field = "share"
	PublisherState  Field = "publisher_state"
	SubscriberState Field = "subscriber_state"
	Missed          Field = "missed"
	Trait           Field = "field"
	Affected        Field = "affected"
	Clients         Field = "clients"
	Rate            Field = "rate"
	RestRate        Field = "rest_rate"
	Repeats         Field = "repeats"
	Origin          Field = "origin"
	Age             Field = "age"
	Target          Field = "target"
	ReplyMillis     Field = "reply_ms"
)

// The values of Outcome.
const (
	OutcomeAcked   = "acked"
	OutcomeUnacked = "unacked"
	OutcomePending = "pending"
	OutcomeSent    = "sent"
	OutcomeDropped = "dropped"
	OutcomeDenied  = "denied"
	OutcomeNotSent = "notSent"
	// These two are a command's.
	OutcomeAnswered   = "answered"
	OutcomeUnanswered = "unanswered"
)

// CommandOutcomes are the values of Outcome for a command, from the furthest that it can get.
var CommandOutcomes = []string{OutcomeAnswered, OutcomePending, OutcomeUnanswered, OutcomeUnacked, OutcomeDropped, OutcomeNotSent}

// The values of Origin.
const (
	Will   = "will"
	Replay = "replay"
)

// The values of EndedBy.
const (
	ByUnsubscribe = "unsubscribe"
	ByDisconnect  = "disconnect"
	ByExpiry      = "expiry"
	ByCleanStart  = "cleanStart"
)

// The values of State.
const (
	Online    = "online"
	Offline   = "offline"
	NeverSeen = "neverSeen"
)

// NotKnown is the outcome, state or end of which the rows say nothing.
const NotKnown = "unknown"

// Critical ranks above the other severities. Only findings have it.
const Critical Severity = "critical"

var resultFields = []Definition{
	{Field: Meaning, Title: "Meaning", Type: Text, Meaning: "What the row says, in plain words."},
	{Field: ValueText, Title: "Text", Type: Text, Meaning: "The value, as a picker shows it."},
	{Field: Value, Title: "Value", Type: Text, Meaning: "One of the field's values."},
	{Field: Latency, Title: "Latency", Type: Number, Unit: Milliseconds, Meaning: "How long the stage took."},
	{Field: Sends, Title: "Sends", Type: Number, Meaning: "How often the broker sent the message to this subscriber: resends and overlapping subscriptions each count."},
	{
		Field: Outcome, Title: "Outcome", Type: Text, Meaning: "What became of the message for this subscriber, or how far the command got.",
		Values: []string{OutcomeAcked, OutcomeUnacked, OutcomePending, OutcomeSent, OutcomeDropped, OutcomeDenied, OutcomeNotSent, NotKnown},
	},
	{Field: AckMillis, Title: "Time to ack", Type: Number, Unit: Milliseconds, Meaning: "From the first send to the first ack."},
	{Field: End, Title: "End", Type: Instant, Meaning: "When the session, outage, subscription or gap ended. Empty if it had not, or if its end was not recorded."},
	{Field: Duration, Title: "Duration", Type: Number, Unit: Seconds, Decimal: true, Meaning: "A session's seconds from connect to disconnect, if both are known. An outage's seconds, up to the end of the time range."},
	{Field: State, Title: "State", Type: Text, Values: []string{Online, Offline, NotKnown, NeverSeen}, Meaning: "The state of the client's newest session at the end of the time range."},
	{Field: LastSeen, Title: "Last seen", Type: Instant, Meaning: "When the client itself last did something, or when the event was last written."},
	{Field: Silent, Title: "Silent for", Type: Number, Unit: Seconds, Decimal: true, Meaning: "The seconds from last_seen to the end of the time range, or to now if that is earlier."},
	{Field: Connects, Title: "Connects", Type: Number, Meaning: "The client's connects in the time range."},
	{Field: Disconnects, Title: "Disconnects", Type: Number, Meaning: "The client's disconnects in the time range."},
	{Field: Takeovers, Title: "Takeovers", Type: Number, Meaning: "Its disconnects of class replaced: the same id connected again."},
	{Field: Attributes, Title: "Attributes", Type: Text, Meaning: "All the attributes of its newest connect, as JSON. Empty if it had none, or the table does not keep them."},
	{Field: Addresses, Title: "Addresses", Type: Number, Meaning: "The different IP addresses of its sessions in the time range."},
	{Field: Finding, Title: "Finding", Type: Text, Meaning: "What was found, as a code such as queueOverflow."},
	{Field: Evidence, Title: "Evidence", Type: Text, Meaning: "The numbers behind the finding."},
	{Field: Advice, Title: "Advice", Type: Text, Meaning: "The broker setting or the client behaviour to change."},
	{Field: Recorded, Title: "Recorded", Type: Boolean, Meaning: "Whether the table records this event. If not, its absence means nothing."},
	{Field: Rule, Title: "Rule", Type: Text, Meaning: "The alert rule's name, or its question where Grafana sends none."},
	{Field: ShareGroup, Title: "Shared group", Type: Text, Meaning: "The group of a shared subscription: g for $share/g/topic, and $queue for $queue/topic."},
	{
		Field: EndedBy, Title: "Ended by", Type: Text, Values: []string{ByUnsubscribe, ByDisconnect, ByExpiry, ByCleanStart, NotKnown},
		Meaning: "What ended the subscription. Empty if it was still held, and unknown if the table does not show whether it outlived a connection.",
	},
	{Field: Deliveries, Title: "Deliveries", Type: Number, Meaning: "The messages sent to this member in the time range on topics that the group's filter matches, resends included. Rows of one millisecond count once."},
	{Field: Share, Title: "Share", Type: Number, Unit: Fraction, Decimal: true, Meaning: "The member's deliveries as a share of those to all the group's listed members."},
	{Field: PublisherState, Title: "Publisher's state", Type: Text, Meaning: "Whether the publisher was connected at the time of publishing."},
	{Field: SubscriberState, Title: "Subscriber's state", Type: Text, Meaning: "Whether a subscriber that was sent nothing was connected at the time of publishing."},
	{Field: Missed, Title: "Missed reports", Type: Number, Meaning: "The reports that the whole gap has missed, up to the end of the time range."},
	{Field: Trait, Title: "Trait", Type: Text, Meaning: "A property of the clients, such as client.attr.fw."},
	{Field: Affected, Title: "Affected", Type: Number, Meaning: "The affected clients that have this value."},
	{Field: Clients, Title: "Clients", Type: Number, Meaning: "All the clients that have this value or finding."},
	{Field: Rate, Title: "Their share", Type: Number, Unit: Fraction, Decimal: true, Meaning: "The share of the clients with this value that are affected."},
	{Field: RestRate, Title: "Others' share", Type: Number, Unit: Fraction, Decimal: true, Meaning: "The share of all other clients that are affected."},
	{Field: Repeats, Title: "Sent twice", Type: Number, Meaning: "The rows of the time range that repeat another, as when the broker sends a batch again. Empty if such rows can be genuine."},
	{
		Field: Origin, Title: "Origin", Type: Text, Values: []string{Will, Replay},
		Meaning: "A will is published by the broker for a client that has gone. A replay is a retained message, sent because the client subscribed. Empty for a live message.",
	},
	{Field: Age, Title: "Age", Type: Number, Unit: Seconds, Decimal: true, Meaning: "How old a retained message was when it was replayed."},
	{Field: Target, Title: "Target", Type: Text, Meaning: "Whom a command is for: the levels of its topic that the wildcards match, joined by /."},
	{Field: ReplyMillis, Title: "Time to reply", Type: Number, Unit: Milliseconds, Meaning: "From the command's publish to that of its reply."},
	{Field: RowsPerDay, Title: "Rows a day", Type: Number, Decimal: true, Meaning: "The rows of the time range, scaled to a day."},
}
