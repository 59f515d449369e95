package cohorts

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var columns = []event.Field{event.Trait, event.Value, event.Affected, event.Clients, event.Rate, event.RestRate}

// Answer lists the traits of the clients that have a row which the question's rows view would list.
func Answer(ctx context.Context, r *query.Run) error {
	bases := basesToTry(r)
	found, err := readAffected(ctx, r, bases)
	if err != nil || r.Result.Unrecorded {
		return err
	}
	r.Result.Table = &answer.Table{Columns: columns}
	if r.Result.Matched = found.affected > 0; !r.Result.Matched {
		r.Notify(answer.Inform(answer.NothingStandsOut, "No client is affected in this time range."))
		return nil
	}
	fleet, onClient, err := peersOf(ctx, r)
	if err != nil {
		return err
	}
	var all evidence
	err = fleet.Alone(ctx, func() (err error) {
		if err = found.addFleet(ctx, fleet, onClient); err == nil {
			all, err = found.weigh(ctx, found.fieldsToTry(ctx, r, bases))
		}
		return err
	})
	if err != nil {
		return err
	}
	r.Notify(answer.Warn(answer.NoConnect, "Some affected clients (%d of %d) have no connect in the table, so nothing is known of their properties. %s",
		found.unconnected, found.affected, answer.KeepConnections).If(found.unconnected > 0))
	standing := all.standingOut()
	r.Notify(answer.Inform(answer.NothingStandsOut, "Nothing stands out: the affected clients (%d) share no value of a property more than chance explains.", found.affected).
		If(len(standing) == 0))
	for _, one := range answer.KeepFirst(r.Result, standing, r.Limit, "strongest", "traits") {
		others := found.everyone - one.clients
		r.Result.Table.Rows = append(r.Result.Table.Rows, []any{
			string(event.PropertyOf(event.ClientID, one.field)), one.value, one.affected, one.clients,
			float64(one.affected) / float64(one.clients), answer.CellIf(others > 0, float64(found.affected-one.troubled)/float64(others)),
		})
	}
	return nil
}

// basesToTry lists the fields that the table keeps on connects.
func basesToTry(r *query.Run) (bases []event.Field) {
	var lacking []event.Field
	for _, base := range event.PropertyBases {
		if r.Reader.StoredOn(base).Has(event.Connected) {
			bases = append(bases, base)
		} else {
			lacking = append(lacking, base)
		}
	}
	r.Notify(answer.Inform(answer.PartlyRecorded, "Not tried, as table %q does not keep them on connects: %s.", r.Reader.Name, event.ListFields(lacking)).If(lacking != nil))
	return bases
}
