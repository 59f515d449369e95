package query

import (
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// PendingFrom is the time of the earliest row whose wait, as for an ack or a reply, may not be over. It moves by whole
// seconds, so that viewers who refresh together send the same statement.
func (r *Run) PendingFrom(wait int64) int64 {
	return timegrid.RoundDown(r.Session.Now, timegrid.Second) - wait
}

// Settled holds for those of a window's rows whose wait is over, by their at_ms.
func (r *Run) Settled(window mapper.Window, wait int64) sqlgen.Expr {
	switch {
	case window.Symbolic:
		return "at_ms < " + sqlgen.NowMillis + " - " + sqlgen.Int(wait)
	case window.To <= r.PendingFrom(wait):
		return sqlgen.True
	}
	return "at_ms < " + sqlgen.Int(r.PendingFrom(wait))
}
