package mapper

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Birth is when the broker received a row's message, in a form that only BornBefore can read. Where the table does not
// keep that time, it is the one in the message's id.
func (r Reader) Birth() sqlgen.Expr {
	if r.keepsBirth() {
		return r.Value(event.ReceivedAt)
	}
	return r.idDigits()
}

// BornBefore holds where a Birth is earlier than some epoch milliseconds.
func (r Reader) BornBefore(birth, millis sqlgen.Expr) sqlgen.Expr {
	if r.keepsBirth() {
		return birth + " < " + millis
	}
	return sqlgen.Bytewise(birth) + " < " + digitsOf(millis)
}

// HasIDFromBefore holds where a row's message id was made before some epoch milliseconds.
func (r Reader) HasIDFromBefore(millis int64) sqlgen.Expr {
	return r.idDigits() + " < " + digitsOf(sqlgen.AsInteger(sqlgen.Int(max(millis, 0))))
}

func (r Reader) keepsBirth() bool { return r.StoredOn(event.ReceivedAt).Has(event.Delivered) }

// idDigits is the microseconds in a message's id. Hexadecimal digits sort as their numbers do.
func (r Reader) idDigits() sqlgen.Expr {
	return sqlgen.Bytewise("substr(" + r.Value(event.MessageID) + ", 1, 16)")
}

func digitsOf(millis sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("lpad(upper(to_hex((%s) * 1000)), 16, '0')", millis)
}
