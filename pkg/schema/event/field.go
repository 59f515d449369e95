package event

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Type is what a field holds.
type Type string

// The types of field.
const (
	Text    Type = "text"
	Number  Type = "number"
	Boolean Type = "boolean"
	Instant Type = "time"
)

// Unit is what a number stands for.
type Unit int

// The units.
const (
	Count Unit = iota
	PerSecond
	// Fraction runs from 0 to 1.
	Fraction
	Seconds
	Milliseconds
	Bytes
)

// Field is the name of a fact about an event, the same in every layout.
type Field string

// The fields. TopicLevel and Attribute are patterns: a query names topic.2 or attr.site.
const (
	Time              Field = "time"
	Event             Field = "event"
	ClientID          Field = "clientid"
	Username          Field = "username"
	Reason            Field = "reason"
	Class             Field = "class"
	Action            Field = "action"
	Result            Field = "result"
	AuthzSource       Field = "authz_source"
	Topic             Field = "topic"
	QoS               Field = "qos"
	MessageID         Field = "msg_id"
	Publisher         Field = "publisher"
	PublisherUsername Field = "publisher_username"
	Subscriber        Field = "subscriber"
	Payload           Field = "payload"
	PayloadSize       Field = "payload_size"
	Retain            Field = "retain"
	Peername          Field = "peername"
	IP                Field = "ip"
	Subnet            Field = "subnet"
	Sockname          Field = "sockname"
	Node              Field = "node"
	Keepalive         Field = "keepalive"
	CleanStart        Field = "clean_start"
	ProtoVer          Field = "proto_ver"
	ExpiryInterval    Field = "expiry_interval"
	ConnectedAt       Field = "connected_at"
	DisconnectedAt    Field = "disconnected_at"
	SeverityField     Field = "severity"
	Client            Field = "client"
	User              Field = "user"
	TopicShape        Field = "topic_shape"
	TopicLevel        Field = "topic.N"
	Attribute         Field = "attr.NAME"
)

// Definition describes a field.
type Definition struct {
	Field          Field
	Title, Meaning string
	Type           Type
	Unit           Unit
	// Decimal is set on a number that need not be whole.
	Decimal bool
	// On are the events to which EMQX gives the field, whether or not a layout stores it.
	On Kinds
	// From are the stored fields that this one is worked out from. It is empty for a stored field.
	From []Field
	// Values is the closed set of values, where there is one.
	Values []string
}

const (
	clientEvents = All &^ Alarms
	topicEvents  = Authorized | Subscriptions | Messages | ValidationFailed | TransformationFailed | Unknown
	loginOptions = Connected | Connack | Ping
)

// Fields defines every field: those of rows, and then the properties.
var Fields = slices.Concat(rowFields, properties(PropertyBases...))

// rowFields are in the order of a table's columns.
var rowFields = []Definition{
	{Field: Time, Title: "Time", Type: Instant, On: All, Meaning: "When the broker raised the event."},
	{Field: Event, Title: "Event", Type: Text, On: All, Meaning: "EMQX's name for the event, such as client.connected."},
	{Field: ClientID, Title: "Client ID", Type: Text, On: clientEvents, Meaning: "The client that the event is about."},
	{Field: Username, Title: "Username", Type: Text, On: clientEvents, Meaning: "The username of the client that the event is about."},
	{Field: Reason, Title: "Reason", Type: Text, On: Logins | Disconnected | Drops, Meaning: "The disconnect reason, drop reason or connect result."},
	{Field: Class, Title: "Class", Type: Text, On: Disconnected | Drops, From: []Field{Reason}, Values: ClassesOf(All), Meaning: "The family that the reason belongs to, such as loss or network."},
	{Field: Action, Title: "Action", Type: Text, On: Authorized, Values: []string{Publish, "subscribe"}, Meaning: "What the client asked to do: publish or subscribe."},
	{Field: Result, Title: "Result", Type: Text, On: Authorized, Values: []string{Allow, Deny}, Meaning: "The authorization's answer: allow or deny."},
	{Field: AuthzSource, Title: "Decided by", Type: Text, On: Authorized, Meaning: "What decided the authorization. The value cache repeats an earlier answer on the same connection."},
	{Field: Topic, Title: "Topic", Type: Text, On: topicEvents, Meaning: "The message's topic, or the subscription's filter."},
	{Field: QoS, Title: "QoS", Type: Number, On: Subscriptions | Messages, Values: []string{"0", "1", "2"}, Meaning: "Quality of service. On a delivery, the lower of the publish's and the subscription's."},
	{Field: MessageID, Title: "Message ID", Type: Text, On: Messages, Meaning: "The id that the broker gave the message."},
	{Field: Publisher, Title: "Publisher", Type: Text, On: Messages, Meaning: "The client that sent the message."},
	{Field: PublisherUsername, Title: "Publisher's username", Type: Text, On: Messages, Meaning: "The username of the client that sent the message."},
	{Field: Subscriber, Title: "Subscriber", Type: Text, On: AboutSubscriber, Meaning: "The client that the message was on its way to."},
	{Field: Payload, Title: "Payload", Type: Text, On: Messages, Meaning: "The start of the message's body, as far as the data source's settings allow."},
	{Field: PayloadSize, Title: "Payload size", Type: Number, Unit: Bytes, On: Messages, Meaning: "The length of the message's body, in bytes."},
	{Field: Retain, Title: "Retained", Type: Boolean, On: Messages, Values: []string{"true", "false"}, Meaning: "On a publish, whether it asked to be kept. On a delivery, whether it is a kept copy."},
	{Field: Peername, Title: "Address", Type: Text, On: clientEvents, Meaning: "The client's address and port."},
	{Field: IP, Title: "IP", Type: Text, On: clientEvents, From: []Field{Peername}, Meaning: "The client's address, without the port."},
	{Field: Subnet, Title: "Subnet", Type: Text, On: clientEvents, From: []Field{Peername}, Meaning: "The /24 (IPv4) or /64 (IPv6) network of the client's address."},
	{Field: Sockname, Title: "Listener", Type: Text, On: Connections | Ping, Meaning: "The address and port of the broker's listener."},
	{Field: Node, Title: "Node", Type: Text, On: All, Meaning: "The broker node that raised the event."},
	{Field: Keepalive, Title: "Keepalive", Type: Number, Unit: Seconds, On: loginOptions, Meaning: "The keepalive that the client asked for, in seconds. 0 turns it off."},
	{Field: CleanStart, Title: "Clean start", Type: Boolean, On: loginOptions, Values: []string{"true", "false"}, Meaning: "Whether the client asked for a fresh session."},
	{Field: ProtoVer, Title: "Protocol level", Type: Number, On: Connections | Ping, Meaning: "The protocol level: 3 (MQTT 3.1), 4 (3.1.1) or 5."},
	{Field: ExpiryInterval, Title: "Session expiry", Type: Number, Unit: Seconds, On: loginOptions, Meaning: "How long the session outlives the connection, in seconds."},
	{Field: ConnectedAt, Title: "Connected at", Type: Instant, On: Connections, Meaning: "When the connection began."},
	{Field: DisconnectedAt, Title: "Disconnected at", Type: Instant, On: Disconnected, Meaning: "When the connection ended."},
	{
		Field: SeverityField, Title: "Severity", Type: Text, On: All, From: []Field{Event, Reason, Result}, Values: []string{string(Error), string(Warning), string(Info)},
		Meaning: "How much it should worry you. A lost message is an error, and a denial, a refusal or an unclean disconnect is a warning.",
	},
	{Field: Client, Title: "Client", Type: Text, On: clientEvents, From: []Field{ClientID, Publisher, Subscriber}, Meaning: "Any of clientid, publisher and subscriber. For filters only."},
	{Field: User, Title: "User", Type: Text, On: clientEvents, From: []Field{Username, PublisherUsername}, Meaning: "Either of username and publisher_username. For filters only."},
	{
		Field: TopicShape, Title: "Topic shape", Type: Text, On: topicEvents, From: []Field{Topic},
		Meaning: "The kind of topic. A level that is the id or username of the row's client or publisher becomes {clientid} or {username}, and a number, UUID or long hex string becomes +.",
	},
	{Field: TopicLevel, Title: "Topic level", Type: Text, On: topicEvents, From: []Field{Topic}, Meaning: "One level of the topic, counted from 1, such as topic.2."},
	{Field: Attribute, Title: "Attribute", Type: Text, On: Authenticated | Connected | Disconnected | Authorized | Subscriptions | Published, Meaning: "A client attribute, such as attr.site."},
}

// Essentials are the fields without which a table is not taken to record an event, until it has such a row.
var Essentials = map[Field]Kinds{
	Topic:     Authorized | Subscriptions | Messages,
	MessageID: AboutSubscriber &^ DeliveryDropped,
	Reason:    Logins | Disconnected | Drops,
	Result:    Authorized,
	Peername:  Connected,
}

// Values of Action and Result.
const (
	Publish = "publish"
	Allow   = "allow"
	Deny    = "deny"
)

const (
	levelPrefix     = "topic."
	attributePrefix = "attr."
	maxTopicLevel   = 1000
)

// ParseField reads a field's name as someone typed it. It may also be one of a question's own.
func ParseField(typed string, own ...Field) (Field, error) {
	name := strings.TrimSpace(typed)
	lower := strings.ToLower(name)
	if owner := Field(lower).Owner(); owner != "" {
		return parseProperty(owner, name)
	}
	if rest, ok := strings.CutPrefix(lower, levelPrefix); ok {
		level, err := strconv.Atoi(rest)
		if err != nil || level < 1 || level > maxTopicLevel {
			return "", fmt.Errorf("field %q needs a level from 1 to %d, as in topic.2", typed, maxTopicLevel)
		}
		return Field(levelPrefix + strconv.Itoa(level)), nil
	}
	if strings.HasPrefix(lower, attributePrefix) {
		attribute := name[len(attributePrefix):]
		if attribute == "" {
			return "", fmt.Errorf("field %q needs an attribute's name, as in attr.site", typed)
		}
		return AttributeNamed(attribute), nil
	}
	known := slices.DeleteFunc(slices.Clone(own), Field.Common)
	for _, definition := range Fields {
		known = append(known, definition.Field)
	}
	if slices.Contains(known, Field(lower)) {
		return Field(lower), nil
	}
	return "", fmt.Errorf("unknown field %q: choose one of %s", typed, ListFields(known))
}

// AttributeNamed is attr.fw for fw.
func AttributeNamed(name string) Field { return Field(attributePrefix + name) }

// ListFields writes names for a message. An owner's properties are one entry, such as client.P.
func ListFields(fields []Field) string {
	names := make([]string, len(fields))
	for i, field := range fields {
		if names[i] = string(field); field.IsProperty() {
			names[i] = string(PropertyOf(field.Owner(), "P"))
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// OneOf makes a test for these fields. TopicLevel and Attribute stand for every level and attribute.
func OneOf(fields ...Field) func(Field) bool {
	return func(field Field) bool { return slices.Contains(fields, field.Pattern()) }
}

// Common reports whether the field is one of Fields.
func (f Field) Common() bool {
	pattern := f.Pattern()
	return slices.ContainsFunc(Fields, func(definition Definition) bool { return definition.Field == pattern })
}

// Pattern is the field's entry in Fields: topic.N for topic.2, attr.NAME for attr.site, else the field itself.
func (f Field) Pattern() Field {
	switch {
	case f.IsProperty():
		return PropertyOf(f.Owner(), f.Base().Pattern())
	case strings.HasPrefix(string(f), levelPrefix):
		return TopicLevel
	case strings.HasPrefix(string(f), attributePrefix):
		return Attribute
	}
	return f
}

// Level is the N of topic.N.
func (f Field) Level() int {
	level, _ := strconv.Atoi(strings.TrimPrefix(string(f), levelPrefix)) // ParseField has checked it.
	return level
}

// AttributeName is the NAME of attr.NAME.
func (f Field) AttributeName() string { return strings.TrimPrefix(string(f), attributePrefix) }

// Definition describes the field. The field must be a constant of this package or come from ParseField.
func (f Field) Definition() Definition {
	definition, ok := definitions[f.Pattern()]
	if !ok {
		panic("event: no definition of field " + string(f))
	}
	return definition
}

var definitions = func() map[Field]Definition {
	byName := map[Field]Definition{}
	for _, definition := range slices.Concat(Fields, internalFields, resultFields) {
		byName[definition.Field] = definition
	}
	return byName
}()

// Title is the field's name for a reader, such as "Topic level 2" or "Subscriber's attribute fw".
func (f Field) Title() string {
	switch title := f.Definition().Title; {
	case f.IsProperty():
		role, base := f.Owner().Role(), f.Base().Title()
		if f.Base() != IP {
			base = strings.ToLower(base[:1]) + base[1:]
		}
		return strings.ToUpper(role[:1]) + role[1:] + "'s " + base
	case f.Pattern() == TopicLevel:
		return title + " " + strconv.Itoa(f.Level())
	case f.Pattern() == Attribute:
		return title + " " + f.AttributeName()
	default:
		return title
	}
}

// Stored lists the stored fields that f is read from: f itself, unless it is worked out from others.
func (f Field) Stored() []Field {
	if from := f.Definition().From; from != nil {
		return from
	}
	return []Field{f}
}

// Groupable reports whether results can be grouped by the field.
func (f Field) Groupable() bool { return !f.FiltersOnly() && f.Definition().Type != Instant }

// FiltersOnly reports whether the field stands for several others, and so has no one value on a row.
func (f Field) FiltersOnly() bool { return f == Client || f == User }

// IsOutcome reports whether the field says how something ended rather than whom or what it concerned.
// In a ratio, such fields narrow the numerator only.
func (f Field) IsOutcome() bool {
	return f == Event || f == Reason || f == Class || f == Result || f == SeverityField
}
