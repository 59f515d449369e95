package state

import (
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Never is later than any time, and far from overflowing.
const Never = math.MaxInt64 >> 8

// instant is epoch milliseconds in six bytes.
type instant [3]uint16

// instantOf gives 0 for a time that is before the epoch or thousands of years after it.
func instantOf(millis int64) instant {
	if millis < 0 || millis >= 1<<48 {
		return instant{}
	}
	return instant{uint16(millis), uint16(millis >> 16), uint16(millis >> 32)}
}

func (i instant) millis() int64 { return int64(i[0]) | int64(i[1])<<16 | int64(i[2])<<32 }

type flags uint16

// The kinds come first, in the order in which they happen within a millisecond.
const (
	isConnect flags = 1 << iota
	isSubscribe
	isUnsubscribe
	isDisconnect

	hasPort
	// A connect has neither of these two if the table does not say.
	startsClean
	resumes
	hasExpiry

	leftCleanly
	wasReplaced
	wasKicked

	// A checkpoint sets these on the rows that it keeps, for what it knew from those that it does not.
	followsSessions
	isReturn
	isInDoubt

	kinds = isConnect | isSubscribe | isUnsubscribe | isDisconnect
)

// record is one row of a client. Its texts are numbers in a dictionary.
type record struct {
	// stamp is the row's connected_at, or 0.
	at, stamp instant
	port      uint16
	flags     flags
	// previous is the place of the client's record before this one, or 0.
	previous         uint32
	address, profile uint32
	// detail is a connect's expiry interval, a disconnect's reason, or a subscription's filter.
	detail uint32
}

const recordBytes = 32

func (r *record) has(anyOf flags) bool { return r.flags&anyOf != 0 }

// compare orders one client's records. Only those that the broker sent twice are equal.
func (r *record) compare(other *record) int {
	if r.at != other.at {
		return cmp.Compare(r.at.millis(), other.at.millis())
	}
	return cmp.Or(cmp.Compare(r.flags&kinds, other.flags&kinds), cmp.Compare(r.stamp.millis(), other.stamp.millis()),
		cmp.Compare(r.address, other.address), cmp.Compare(r.port, other.port), cmp.Compare(r.detail, other.detail), cmp.Compare(r.profile, other.profile))
}

func (r *record) hasPeerOf(other *record) bool {
	return r.address == other.address && r.port == other.port
}

// profileFields are those that many rows share, so that one number stands for them all. The attributes are one text.
var profileFields = [...]event.Field{
	event.Node, event.Attributes, event.Username, event.Sockname, event.ProtoVer, event.Keepalive, event.CleanStart, event.ExpiryInterval, event.QoS,
}

// profile has the number of each of those fields' words.
type profile [len(profileFields)]uint32

// dictionary holds the texts of some records. It only grows, so it serves every version of a log.
type dictionary struct{ clients, addresses, profiles, words intern.Table }

func (d *dictionary) bytes() int64 {
	return d.clients.Bytes() + d.addresses.Bytes() + d.profiles.Bytes() + d.words.Bytes()
}

func (d *dictionary) numberOf(p profile) uint32 {
	packed := make([]byte, 0, len(p)*binary.MaxVarintLen32)
	for _, word := range p {
		packed = binary.AppendUvarint(packed, uint64(word))
	}
	return d.profiles.Number(packed)
}

func (d *dictionary) profileOf(number uint32) (p profile) {
	packed := d.profiles.Text(number)
	for i := 0; len(packed) > 0; i++ {
		word, used := binary.Uvarint(packed)
		p[i], packed = uint32(word), packed[used:]
	}
	return p
}

// describe gives a record its peername, and the cells of profileFields.
func (d *dictionary) describe(r *record, peername []byte, cells db.Row) {
	address, port := event.SplitPeername(peername)
	if number, err := strconv.ParseUint(string(port), 10, 16); err == nil {
		r.port, r.flags = uint16(number), r.flags|hasPort
	}
	if len(address) > 0 {
		r.address = d.addresses.Number(address)
	}
	var words profile
	for i, cell := range cells {
		words[i] = d.words.Number(cell)
	}
	r.profile = d.numberOf(words)
}

// adopt gives a row of another dictionary this one's numbers.
func (d *dictionary) adopt(row Row) record {
	own, words := *row.record, row.texts.profileOf(row.profile)
	for i, word := range words {
		words[i] = d.words.Number(row.texts.words.Text(word))
	}
	own.address, own.profile = d.addresses.Number(row.IP()), d.numberOf(words)
	if !own.has(isConnect) {
		own.detail = d.words.Number(row.texts.words.Text(own.detail))
	}
	return own
}
