package mapper

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// A will's id is made when its client connects, and any other message's as the broker receives it.
const (
	// YoungestWill is the most that those lie apart where the missing address already suggests a will, and staleID the least
	// where nothing else does.
	YoungestWill = 250
	staleID      = 3 * timegrid.Second
	// longestConnection keeps an id that holds no time from passing for an old one.
	longestConnection = 3650 * timegrid.Day
)

// TellsAddresses reports whether the table keeps a publisher's address, so that a publish without one is not a client's own.
func (r Reader) TellsAddresses() bool {
	return r.Of(event.AboutPublisher).AvailableOn(event.Peername).Has(event.AboutPublisher & r.Holds())
}

// IsBare holds for a publish that has no address, as when the broker itself publishes under some name. It is never NULL.
func (r Reader) IsBare() sqlgen.Expr {
	if r.Events&event.AboutPublisher == 0 {
		return sqlgen.False
	}
	return sqlgen.And(r.only(event.AboutPublisher), "COALESCE("+r.Of(event.AboutPublisher).Value(event.Peername)+", '') = ''")
}

// IsWill holds for the publish or drop row of a will. It is NULL, or false, on any other row.
func (r Reader) IsWill() sqlgen.Expr {
	if r.Events&event.AboutPublisher == 0 {
		return sqlgen.False
	}
	isSuspect, youngest := r.only(event.AboutPublisher), staleID
	if r.TellsAddresses() {
		isSuspect, youngest = r.IsBare(), YoungestWill
	}
	// A $delayed message has an old id too, but was received when that was made.
	rows := r.Of(event.AboutPublisher)
	made, published := rows.idDigits(), "COALESCE("+rows.Value(event.ReceivedAt)+", "+r.Millis()+")"
	digits := func(age int64) sqlgen.Expr { return digitsOf(published + " - " + sqlgen.Int(age)) }
	// In a CASE, the digits are worked out only for the suspects.
	return sqlgen.ValueIf(isSuspect, sqlgen.And(made+" >= "+digits(longestConnection), made+" < "+digits(youngest)))
}
