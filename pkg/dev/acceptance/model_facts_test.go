package acceptance

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// fact is a row in the public vocabulary, with every value as text. A field that the row lacks has no key.
type fact map[string]string

func (f fact) number(name string) int64 {
	number, _ := strconv.ParseInt(f[name], 10, 64)
	return number
}

func (f fact) millis() int64 { return f.number("time") }

func (f fact) is(names ...string) bool { return slices.Contains(names, f["event"]) }

func (f fact) isRefusal() bool {
	return f.is(authn, connack) && f["reason"] != "" && f["reason"] != "success" && f["reason"] != "connection_accepted"
}

func (f fact) copyFrom(from, to string) {
	if value, ok := f[from]; ok {
		f[to] = value
	}
}

const (
	authn           = "client.check_authn_complete"
	authz           = "client.check_authz_complete"
	connected       = "client.connected"
	connack         = "client.connack"
	disconnected    = "client.disconnected"
	subscribed      = "session.subscribed"
	unsubscribed    = "session.unsubscribed"
	publish         = "message.publish"
	delivered       = "message.delivered"
	acked           = "message.acked"
	messageDropped  = "message.dropped"
	deliveryDropped = "delivery.dropped"

	shownPayload = 12
)

// factsOf reads a table's rows by the columns that it has.
func factsOf(table testdb.Table) []fact {
	var facts []fact
	for _, source := range table.Rows {
		f := fact{"time": fmt.Sprint(source[testdb.Time])}
		for _, column := range table.Columns {
			if value := source[column.Name]; value != nil {
				f[column.Name] = server.Stored(fmt.Sprint(value))
			}
		}
		switch {
		case f["event_type"] != "":
			f.unpackLifecycle()
		case f["msg_id"] != "":
			f.unpackMessageRow()
		}
		facts = append(facts, f.inVocabulary())
	}
	return facts
}

func (f fact) unpackLifecycle() {
	f["event"] = strings.Replace(f["event_type"], "_", ".", 1)
	var details map[string]any
	decoder := json.NewDecoder(strings.NewReader(f["raw_event"]))
	decoder.UseNumber()
	if decoder.Decode(&details) == nil {
		for key, value := range details {
			f[key] = fmt.Sprint(value)
		}
	}
	if f.is(connected, connack, disconnected) {
		f.copyFrom("peerhost", "peername")
	}
	if f.is(connected, connack, disconnected, authn) {
		delete(f, "topic")
	}
	if f.is(authn, authz) {
		delete(f, "node")
	}
}

func (f fact) unpackMessageRow() {
	f["id"], f["clientid"] = f["msg_id"], f["pub_clientid"]
	if !f.is(publish) {
		f["from_clientid"], f["clientid"] = f["pub_clientid"], f["sub_clientid"]
	}
}

var modelClasses = map[string]string{
	"normal": "clean", "disconnect_with_will_message": "clean",
	"tcp_closed": "network", "keepalive_timeout": "network",
	"takenover": "replaced", "discarded": "replaced", "kicked": "admin",
	"protocol_error": "protocol", "topic_name_invalid": "protocol", "topic_filter_invalid": "protocol", "bad_subqos": "protocol",
	"qos_not_supported": "protocol", "frame_too_large": "protocol", "receive_maximum_exceeded": "protocol",
}

func (f fact) inVocabulary() fact {
	f.copyFrom("id", "msg_id")
	f.copyFrom("reason_code", "reason")
	switch {
	case f.is(publish, messageDropped):
		f.copyFrom("clientid", "publisher")
		f.copyFrom("username", "publisher_username")
	case f.is(delivered, acked, deliveryDropped):
		f.copyFrom("clientid", "subscriber")
		f.copyFrom("from_clientid", "publisher")
		f.copyFrom("from_username", "publisher_username")
	}
	if reason, ok := f["reason"]; ok && !f.is(authn, connack) {
		f["class"] = classOf(f["event"], reason)
	}
	f["severity"] = f.severity()
	if millis, err := strconv.Atoi(f["expiry_interval"]); err == nil && f.is(connack) {
		f["expiry_interval"] = strconv.Itoa(millis / 1000)
	}
	if payload := []rune(f["payload"]); len(payload) > shownPayload {
		f["payload"] = string(payload[:shownPayload])
	}
	if peer, ok := f["peername"]; ok {
		address := addressOf(peer)
		bits := map[bool]int{true: 24, false: 64}[address.Is4()]
		f["ip"], f["subnet"] = address.String(), netip.PrefixFrom(address, bits).Masked().String()
	}

	kept := fact{}
	for _, name := range strings.Fields(`time event clientid username reason class action result authz_source topic qos msg_id publisher
		publisher_username subscriber payload peername ip subnet sockname node keepalive clean_start proto_ver expiry_interval
		connected_at disconnected_at severity retain payload_size`) {
		if value, ok := f[name]; ok {
			kept[name] = value
		}
	}
	for column, name := range map[string]string{"publish_received_at": "clock.received", "emqx_received_at": "clock.received", "publish_at": "clock.device"} {
		if value, ok := f[column]; ok {
			kept[name] = value
		}
	}
	if topic, ok := f["topic"]; ok {
		for i, level := range strings.Split(topic, "/") {
			kept[fmt.Sprintf("topic.%d", i+1)] = level
		}
		kept["topic_shape"] = f.shape()
	}
	var attributes map[string]string
	if json.Unmarshal([]byte(f["client_attrs"]), &attributes) == nil {
		for name, value := range attributes {
			kept["attr."+name] = value
		}
	}
	return kept
}

func (f fact) shape() string {
	levels := strings.Split(f["topic"], "/")
	for i, level := range levels {
		isAll := func(text, characters string) bool { return strings.Trim(text, characters) == "" }
		const digits, hex = "0123456789", "0123456789abcdefABCDEF"
		var lengths []int
		for part := range strings.SplitSeq(level, "-") {
			lengths = append(lengths, len(part))
		}
		switch {
		case level == "":
		case level == f["clientid"] || level == f["publisher"]:
			levels[i] = "{clientid}"
		case level == f["username"] || level == f["publisher_username"]:
			levels[i] = "{username}"
		case isAll(level, digits), len(level) >= 8 && isAll(level, hex), isAll(level, hex+"-") && slices.Equal(lengths, []int{8, 4, 4, 4, 12}):
			levels[i] = "+"
		}
	}
	return strings.Join(levels, "/")
}

// severity rates a missing reason like an unknown one.
func (f fact) severity() string {
	refused := f.is(authn, connack) && f["reason"] != "success" && f["reason"] != "connection_accepted"
	switch class := classOf(f["event"], f["reason"]); {
	case f.is("message.dropped", "delivery.dropped") && class == "loss":
		return "error"
	case refused, f["result"] == "deny", f.is(disconnected) && class != "clean",
		f.is("alarm.activated", "schema.validation_failed", "message.transformation_failed"):
		return "warning"
	}
	return "info"
}

func classOf(name, reason string) string {
	switch {
	case name == disconnected && modelClasses[reason] != "":
		return modelClasses[reason]
	case name == disconnected:
		return "other"
	case reason == "no_subscribers":
		return "unrouted"
	case reason == "no_local" || reason == "subscription_filter" || reason == "packet_identifier_inuse":
		return "intended"
	}
	return "loss"
}

func addressOf(peer string) netip.Addr {
	return netip.MustParseAddr(peer[:strings.LastIndex(peer, ":")])
}

func (w where) fields() []string {
	if w.Field == "client" {
		return []string{"clientid", "publisher", "subscriber"}
	}
	if w.Field == "user" {
		return []string{"username", "publisher_username"}
	}
	return []string{w.Field}
}

// others has the fields of each value of sameAs.
func (w where) others() (all [][]string) {
	for i := 0; strings.HasSuffix(w.Op, "sameAs") && i < len(w.Values); i++ {
		all = append(all, where{Field: w.Values[i]}.fields())
	}
	return all
}

func (w where) keeps(f fact) bool {
	if op, isTurned := strings.CutPrefix(w.Op, "not "); isTurned {
		return len(w.Values) == 0 || !where{w.Field, op, w.Values}.keeps(f)
	}
	if w.Op == "sameAs" {
		var theirs []string
		for _, field := range slices.Concat(w.others()...) {
			if value, ok := f[field]; ok {
				theirs = append(theirs, value)
			}
		}
		return len(w.Values) == 0 || theirs != nil && where{w.Field, "=", theirs}.keeps(f)
	}
	matched := false
	for _, field := range w.fields() {
		if value, ok := f[field]; ok {
			matched = matched || slices.ContainsFunc(w.Values, func(wanted string) bool { return w.matches(value, wanted) })
		}
	}
	return len(w.Values) == 0 || matched != (w.Op == "!=" || w.Op == "!~")
}

func (w where) matches(value, wanted string) bool {
	have, _ := strconv.ParseFloat(value, 64)
	want, _ := strconv.ParseFloat(wanted, 64)
	switch w.Op {
	case "=", "!=":
		return value == wanted
	case "prefix":
		return strings.HasPrefix(value, wanted)
	case "contains":
		return strings.Contains(value, wanted)
	case "=~", "!~":
		return regexp.MustCompile(`\A(?:` + wanted + `)\z`).MatchString(value)
	case "<", "<=", ">", ">=":
		if strings.Contains(w.Field, "attr.") {
			order, isOrdered := orderOfAttributes(value, wanted)
			return isOrdered && test{w.Op, 0}.passes(float64(order))
		}
		return test{w.Op, want}.passes(have)
	case "topic":
		return mqttMatches(wanted, value)
	case "covers":
		if parts := strings.SplitN(value, "/", 3); len(parts) == 3 && parts[0] == "$share" {
			value = parts[2]
		}
		return mqttMatches(value, wanted)
	case "overlaps":
		return mqttOverlap(wanted, value)
	case "cidr":
		if w.Field == "ip" || strings.HasSuffix(w.Field, ".ip") {
			value += ":0"
		}
		return netip.MustParsePrefix(wanted).Contains(addressOf(value))
	}
	panic("the model has no op " + w.Op)
}

func (t test) passes(number float64) bool {
	if t.Op == "!=" {
		return number != t.Value
	}
	return number < t.Value && t.Op[0] == '<' || number > t.Value && t.Op[0] == '>' || number == t.Value && strings.HasSuffix(t.Op, "=")
}

func mqttMatches(topicFilter, topic string) bool {
	wanted, levels := strings.Split(topicFilter, "/"), strings.Split(topic, "/")
	if strings.HasPrefix(topic, "$") && (wanted[0] == "+" || wanted[0] == "#") {
		return false
	}
	for i, level := range wanted {
		if level == "#" {
			return true
		}
		if i == len(levels) || level != "+" && level != levels[i] {
			return false
		}
	}
	return len(wanted) == len(levels)
}
