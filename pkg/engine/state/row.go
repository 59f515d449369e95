package state

import (
	"slices"
	"strconv"

	jsoniter "github.com/json-iterator/go"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Row is a connect, a disconnect, a subscribe or an unsubscribe. The zero value is none. It stays valid for ever.
type Row struct {
	*record
	texts *dictionary
}

// Exists reports whether there is such a row.
func (r Row) Exists() bool { return r.record != nil }

// At is the row's time.
func (r Row) At() int64 { return r.at.millis() }

// IsConnect reports whether the row is one.
func (r Row) IsConnect() bool { return r.has(isConnect) }

// IsDisconnect reports whether the row is one.
func (r Row) IsDisconnect() bool { return r.has(isDisconnect) }

// IsClean reports whether the row is a disconnect of the class clean.
func (r Row) IsClean() bool { return r.has(leftCleanly) }

// IsTakeover reports whether the row is a disconnect of the class replaced.
func (r Row) IsTakeover() bool { return r.has(wasReplaced) }

// Reason is blank unless the row is a disconnect that has one.
func (r Row) Reason() string {
	if !r.IsDisconnect() {
		return ""
	}
	return string(r.texts.words.Text(r.detail))
}

// HasReason reports whether the row is a disconnect with one of some reasons.
func (r Row) HasReason(reasons []string) bool {
	return r.IsDisconnect() && slices.Contains(reasons, string(r.texts.words.Text(r.detail)))
}

// IP is nil if the row has no address.
func (r Row) IP() []byte { return r.texts.addresses.Text(r.address) }

// Peername is nil if the row has no address.
func (r Row) Peername() []byte {
	if !r.has(hasPort) {
		return r.IP()
	}
	return strconv.AppendUint(append(r.IP(), ':'), uint64(r.port), 10)
}

// Number reads a field that is one, such as keepalive or qos.
func (r Row) Number(field event.Field) (_ int64, known bool) {
	number, err := strconv.ParseInt(string(r.word(field)), 10, 64)
	return number, err == nil
}

// Attributes are a connect's, as JSON. They are nil if there is no such row.
func (r Row) Attributes() []byte {
	if !r.Exists() {
		return nil
	}
	return r.word(event.Attributes)
}

// HasPropertiesOf reports whether two rows are sure to give a client the same properties.
func (r Row) HasPropertiesOf(other Row) bool {
	return r.texts == other.texts && r.profile == other.profile && r.address == other.address
}

// word reads one of profileFields.
func (r Row) word(field event.Field) []byte {
	return r.texts.words.Text(r.texts.profileOf(r.profile)[slices.Index(profileFields[:], field)])
}

// Column reads one field of rows as the database would write it, or as nil. Its text is valid until the next call. It is
// not safe for concurrent use.
type Column func(Row) []byte

// Holder is event.Attributes for an attribute, and any other field itself.
func Holder(field event.Field) event.Field {
	if field.Pattern() == event.Attribute {
		return event.Attributes
	}
	return field
}

// NewColumn takes a field of the rows that change a client's state, other than its id.
func NewColumn(field event.Field) Column {
	var scratch []byte
	millis := func(at instant) []byte {
		if at.millis() == 0 {
			return nil
		}
		scratch = strconv.AppendInt(scratch[:0], at.millis(), 10)
		return scratch
	}
	switch field {
	case event.Peername:
		return Row.Peername
	case event.IP:
		return Row.IP
	case event.Subnet:
		return func(r Row) []byte {
			if r.address == 0 {
				return nil
			}
			scratch = event.AppendSubnet(scratch[:0], r.IP())
			return scratch
		}
	case event.Time:
		return func(r Row) []byte { return millis(r.at) }
	case event.ConnectedAt:
		return func(r Row) []byte { return millis(r.stamp) }
	}
	if place := slices.Index(profileFields[:], field); place >= 0 {
		return profileColumn(place, func(word []byte) []byte { return word })
	} else if field.Pattern() == event.Attribute {
		return profileColumn(slices.Index(profileFields[:], event.Attributes), func(all []byte) []byte { return attributeOf(all, field.AttributeName()) })
	}
	return func(Row) []byte { return nil }
}

// rememberedWords is how many values a column keeps, by the number of their word. A fleet has few that matter.
const rememberedWords = 1 << 13

func profileColumn(place int, derive func(word []byte) []byte) Column {
	type derived struct {
		texts *dictionary
		word  uint32
		value []byte
	}
	remembered := map[uint32]derived{}
	return func(r Row) []byte {
		word := r.texts.profileOf(r.profile)[place]
		known := remembered[word%rememberedWords]
		if known.texts != r.texts || known.word != word {
			known = derived{r.texts, word, derive(r.texts.words.Text(word))}
			remembered[word%rememberedWords] = known
		}
		return known.value
	}
}

// attributeOf is nil unless the JSON has such a member, and that is a string.
func attributeOf(all []byte, name string) []byte {
	if member := jsoniter.Get(all, name); member.ValueType() == jsoniter.StringValue && member.LastError() == nil {
		return append([]byte{}, member.ToString()...)
	}
	return nil
}
