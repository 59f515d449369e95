// Package cohorts finds what the clients that had some trouble have in common.
//
// The database counts, for each value of each property, the clients that have it and how many of them are affected. The
// plugin then keeps the values that chance does not explain.
package cohorts

import (
	"cmp"
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var columns = []event.Field{event.Trait, event.Value, event.Affected, event.Clients, event.Rate, event.RestRate}

type run struct {
	*query.Run
	trouble rollup.Population
	// fleet are the filters that pick clients. They narrow those that the affected are compared with, too.
	fleet []filter.Condition
}

// Answer lists the traits of the clients that have a row which the question's rows view would list.
func Answer(ctx context.Context, q *query.Run) error {
	r := run{Run: q, trouble: q.Question.Population(q), fleet: fleetOf(q)}
	r.Result.Table = &answer.Table{Columns: columns}
	rows, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: r.trouble}, r.Span)
	if err != nil {
		return err
	}
	all := rows.All()
	r.Notify(r.trouble.Notices(all)...)
	if r.trouble.Listed == rollup.InRemainder {
		all.Numerator = all.Remainder
	}
	if r.Result.Matched = all.Numerator > 0; !r.Result.Matched {
		r.Notify(answer.Inform(answer.NothingStandsOut, "No client is affected in this time range."))
		return nil
	}
	fields, err := r.fieldsToTry(ctx)
	if err != nil {
		return err
	}
	found, err := r.count(ctx, fields)
	if err != nil {
		return err
	}
	r.Notify(answer.Warn(answer.NoConnect, "Some affected clients (%d of %d) have no connect in the time range or the %s before it, so nothing is known of their properties. "+
		answer.LookFurther, found.affected-found.connected.affected, found.affected, answer.InWords(r.Lookback)).
		If(found.affected > found.connected.affected))
	return r.present(ctx, found)
}

// fleetOf gives the conditions on a row's own client, as conditions on clientid and its properties.
func fleetOf(r *query.Run) (conditions []filter.Condition) {
	same := query.Aliases{}
	if event.AboutSubscriber.Has(r.Reader.Events) {
		same[event.Subscriber] = event.ClientID
	}
	conditions, _ = filter.Split(same.Apply(r.Conditions), func(field event.Field) bool { return cmp.Or(field.Owner(), field) == event.ClientID })
	return conditions
}

// connects reads these properties of the fleet, and those that narrow it.
func (r run) connects(fields ...event.Field) mapper.Reader {
	reader := r.Reader.Of(event.All)
	reader.Properties = mapper.Properties{Range: mapper.Fixed(r.Span), Lookback: r.Lookback}
	for _, field := range slices.Concat(fields, filter.FieldsOf(r.fleet)) {
		if field.IsProperty() {
			reader.Properties.Fields = append(reader.Properties.Fields, field)
		}
	}
	return reader
}

func (r run) present(ctx context.Context, found census) error {
	standing := found.standingOut()
	r.Notify(
		answer.Inform(answer.NothingStandsOut, "Nothing stands out: the affected clients (%d) share no value of a property more than chance explains.", found.affected).If(len(standing) == 0),
		answer.Warn(answer.Truncated, "Only the %d most promising values were tested. Add a filter.", mostCandidates).If(found.mayHaveMore()))
	if len(standing) == 0 {
		return nil
	}
	seen := r.connects()
	clients, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(seen, seen.Where(r.fleet...), sqlgen.True), Statistic: rollup.DistinctClients}, seen.Properties.Connects().Span)
	if err != nil {
		return err
	}
	// Rows may arrive between the two counts.
	everyone := max(clients.All().Statistic, found.connected.clients+found.affected-found.connected.affected)
	for _, one := range answer.KeepFirst(r.Result, standing, r.Limit, "strongest", "traits") {
		r.Result.Table.Rows = append(r.Result.Table.Rows, []any{
			string(one.field), one.value, one.affected, one.clients,
			float64(one.affected) / float64(one.clients), float64(found.affected-one.affected) / float64(everyone-one.clients),
		})
	}
	return nil
}
