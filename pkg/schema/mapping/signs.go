package mapping

import (
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// The signs by which a proposal knows a column or an event. Names are written as plain gives them, the likeliest first.

var notPlain = regexp.MustCompile(`[^\pL\pN]`)

func plain(name string) string { return notPlain.ReplaceAllString(strings.ToLower(name), "") }

// columnWords are what people call a key's column, besides its own name and its field's.
var columnWords = map[string]string{
	TimeKey:               "timestamp ts time eventtime eventts uptimestamp tsms timems timestampms createdat arrived at",
	EventKey:              "event eventtype eventname kind type status state online isonline connected isconnected hook action",
	"clientid":            "client deviceid device devid cid mqttclientid sender publisher pubclientid sn",
	"username":            "user login account",
	"reason":              "disconnectreason dropreason why cause",
	"reason_code":         "connack resultcode",
	"topic":               "mqtttopic topicname",
	"qos":                 "mqttqos",
	"id":                  "msgid messageid mid",
	fromClientKey:         "fromclient fromdevice pubclientid publisher sender",
	publisherKey:          "pubclientid sender",
	subscriberKey:         "subclientid receiver recipient",
	"from_username":       "fromuser pubusername",
	"payload":             "body data message msg content",
	"payload_size":        "size bytes payloadlength",
	"retain":              "retained isretained",
	peernameKey:           "peer address addr remoteaddr clientaddr peerhost ipaddress ip clientip ipaddr",
	ipKey:                 "peerhost ipaddress clientip ipaddr",
	"sockname":            "listener",
	"node":                "broker nodename emqxnode",
	"proto_ver":           "protocolversion mqttversion",
	"expiry_interval":     "sessionexpiry sessionexpiryinterval",
	"connected_at":        "onlineat connecttime connectedtime",
	"disconnected_at":     "offlineat disconnecttime disconnectedtime",
	"publish_received_at": "receivedat",
	"client_attrs":        "attrs attributes",
}

// likeness is 0 for a column of the key's own name, more for a less likely one, and -1 if the name is no sign.
func likeness(key, column string) int {
	return slices.Index(append([]string{plain(key)}, strings.Fields(columnWords[key])...), plain(column))
}

func mayBePayload(column string) bool {
	return likeness("payload", column) >= 0 || strings.HasSuffix(plain(column), "payload")
}

// shape is a test for the values of a key.
type shape struct {
	fits func(value string) bool
	// isTelling is set if nothing else looks like that, and isNeeded if a column that does not is not the key's.
	isTelling, isNeeded bool
}

var shapes = map[string]shape{
	TimeKey:       {isCount, true, true},
	"id":          {regexp.MustCompile(`\A000[0-9A-F]{29}\z`).MatchString, true, true},
	"node":        {regexp.MustCompile(`\Aemqx\w*@.`).MatchString, true, false},
	"reason":      {isAmong(event.CodesOf(event.Disconnected | event.Drops)), true, false},
	"reason_code": {isAmong(event.CodesOf(event.Logins)), true, false},
	"action":      {isAmong(event.Action.Definition().Values), true, true},
	"result":      {isAmong(event.Result.Definition().Values), true, true},
	"qos":         {isAmong(event.QoS.Definition().Values), false, true},
	peernameKey:   {hasPort, true, true},
	ipKey:         {isAddress, true, true},
}

func isAmong(values []string) func(string) bool {
	return func(value string) bool { return slices.Contains(values, value) }
}

func isCount(value string) bool {
	count, err := strconv.ParseFloat(value, 64)
	return err == nil && slices.ContainsFunc(mapper.CountedUnits, func(unit time.Duration) bool {
		from, to := mapper.CountsOf(unit)
		return float64(from) <= count && count < float64(to)
	})
}

func isAddress(value string) bool {
	_, err := netip.ParseAddr(value)
	return err == nil
}

// hasPort takes a value that could be a whole IPv6 address for one.
func hasPort(value string) bool {
	colon := strings.LastIndexByte(value, ':')
	return colon > 0 && isAddress(value[:colon]) && !isAddress(value)
}

// eventWords are what people call an event, besides the end of EMQX's name for it.
var eventWords = map[event.Kinds]string{
	event.Authenticated:   "authn auth authenticate authenticated authentication",
	event.Connected:       "connect online up",
	event.Authorized:      "authz acl authorize authorized authorization",
	event.Subscribed:      "subscribe sub",
	event.Published:       "published pub message msg",
	event.MessageDropped:  "drop",
	event.DeliveryDropped: "deliverydrop",
	event.Delivered:       "deliver delivery",
	event.Acked:           "ack puback acknowledged",
	event.Unsubscribed:    "unsubscribe unsub",
	event.Disconnected:    "disconnect offline down",
}

var (
	namePrefix = regexp.MustCompile(`\A(?:events?|on)?(?:auth)?(?:client|session|message|msg|device|mqtt)?`)
	// A column such as online says by its name what 1 and 0 stand for.
	presenceColumn = regexp.MustCompile(`online|connected|status|state`)
	presenceValues = map[string]event.Kinds{"1": event.Connected, "true": event.Connected, "0": event.Disconnected, "false": event.Disconnected}
)

// LikelyKind is the event that a value in some column probably stands for, or 0.
func LikelyKind(column, name string) event.Kinds {
	whole := plain(name)
	for _, word := range []string{whole, namePrefix.ReplaceAllString(whole, "")} {
		for kind := range event.All.Each() {
			_, last, _ := strings.Cut(kind.String(), ".")
			if word == plain(last) || slices.Contains(strings.Fields(eventWords[kind]), word) ||
				slices.ContainsFunc(kind.Spellings(), func(spelling string) bool { return plain(spelling) == word }) {
				return kind
			}
		}
	}
	if presenceColumn.MatchString(plain(column)) && !strings.Contains(plain(column), "disconnected") {
		return presenceValues[strings.ToLower(name)]
	}
	return 0
}
