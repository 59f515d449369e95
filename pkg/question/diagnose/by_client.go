package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// clientTally is one client's part of a count by client and by some further fields.
type clientTally struct {
	client string
	total  rollup.Tally
	// parts are the groups of the further fields, whose labels they hold, the largest first.
	parts []rollup.Group
}

// byClient tallies a population by client, and then by the fields.
func (r *run) byClient(ctx context.Context, p rollup.Population, of rollup.Statistic, fields ...event.Field) (map[string]*clientTally, error) {
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: p, GroupBy: append([]event.Field{event.ClientID}, fields...), Statistic: of, MostGroups: r.most}, r.Span)
	if err != nil {
		return nil, err
	}
	r.Notify(p.Notices(groups.All())...)
	found := map[string]*clientTally{}
	for _, group := range slices.SortedFunc(groups.Each(), func(a, b *rollup.Group) int {
		return cmp.Or(cmp.Compare(b.Total.Numerator, a.Total.Numerator), slices.Compare(a.Labels, b.Labels))
	}) {
		if id := answer.Unlabel(group.Labels[0]); group.Labels[0] != answer.NoValue {
			client := cmp.Or(found[id], &clientTally{client: id})
			found[id], client.total, client.parts = client, of.Add(client.total, group.Total), append(client.parts, rollup.Group{Labels: group.Labels[1:], Total: group.Total})
		}
	}
	return found, nil
}

// rowsWhere is the population of the question's rows that pass the query's filters and some more.
func (r *run) rowsWhere(more ...filter.Condition) rollup.Population {
	return rollup.Selection(r.Reader, r.Where(more...), sqlgen.True)
}

// breakdown lists a client's largest parts with their counts.
func (c *clientTally) breakdown() string {
	var things []string
	for _, group := range c.parts {
		if group.Total.Numerator > 0 {
			things = append(things, fmt.Sprintf("%s (%d)", strings.Join(group.Labels, " "), group.Total.Numerator))
		}
	}
	return answer.Listed(things)
}
