package audit

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// aggregate answers in the totals or series view.
func (r *run) aggregate(ctx context.Context, p population) error {
	u := rollup{population: p, groupBy: r.groupBy, statistic: r.measure.statistic}
	var groups *merged
	var err error
	if len(r.groupBy) == 0 || !r.groupsStandAlone() {
		groups, err = r.merge(ctx, u, true)
	} else {
		err = r.unlessKnownTooLarge(u.statement, func() (err error) {
			groups, err = r.merge(ctx, u, false)
			return err
		})
		if errors.Is(err, errTooManyRows) {
			if err = r.rankInDatabase(ctx, u); !isOutOfMemory(err) {
				return err
			}
			// A ranking cannot be read in halves, so the groups are ranked here after all.
			groups, err = r.merge(ctx, u, true)
		}
	}
	if err != nil {
		return err
	}
	r.notifyOf(p, groups.all())
	if r.measure.divisor != byActiveClients {
		return r.present(groups)
	}
	_, groupBy := partition(r.groupBy, r.onNumeratorOnly)
	_, conditions := r.splitConditions()
	reader := r.reader.Of(r.denominatorEvents())
	active, err := r.merge(ctx, rollup{population: selection(reader, reader.Where(conditions...), sqlgen.True), groupBy: groupBy, statistic: statistic{kind: distinctClients}}, true)
	if err != nil {
		return err
	}
	return r.presentOver(groups, active)
}

// groupsStandAlone reports whether each group's value follows from its own rows, so that one statement can rank them.
func (r *run) groupsStandAlone() bool {
	return r.measure.divisor != byActiveClients && (!r.measure.IsRatio() || !slices.ContainsFunc(r.groupBy, r.onNumeratorOnly))
}
