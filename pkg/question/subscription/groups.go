package subscription

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// SharedGroups shows how each shared group's messages are divided.
var SharedGroups = &query.Question{
	Name: "sharedGroups", Title: "Shared groups", Events: event.Subscribed,
	Meaning: "The members of each shared subscription, and each one's share of its deliveries. A member that got nothing is listed too.",
	Offer:   query.Offer{Views: []answer.View{answer.Rows}, Options: []query.Option{query.Limit}, Columns: memberColumns, OldestFirst: true},
	// A filter on the members would change their shares.
	Vocabulary:   query.Vocabulary{Own: []event.Field{event.Topic, event.ShareGroup}, Filterable: isOfFilter, Showable: isOfSubscribe},
	Requirements: query.Requirements{Needs: Subscriptions.Needs, Joins: Subscriptions.Joins | event.Delivered, Prefers: sessionTerms},
	Method:       query.Method{Answer: answerGroups},
}

var memberColumns = []event.Field{event.ShareGroup, event.Topic, event.ClientID, event.Deliveries, event.Share, event.End, event.EndedBy}

// group is a shared subscription. The same name with another filter is another group.
type group struct{ name, filter string }

type member struct {
	group
	client string
}

func answerGroups(ctx context.Context, r *query.Run) error {
	s, err := selectFrom(ctx, r)
	if err != nil {
		return err
	}
	members, newest, err := s.members(ctx)
	if err != nil {
		return err
	}
	var cut group
	if len(members) > r.Limit {
		members, cut = members[:r.Limit], members[r.Limit].group
		r.Notify(answer.Cut("Only the first %d members are shown, and a group that this cuts has no shares.", r.Limit))
	}
	delivered, err := countDeliveries(ctx, r, members)
	totals := map[group]int64{}
	for i, one := range members {
		totals[one.group] += delivered[i]
	}
	table, held := &answer.Table{Columns: memberColumns}, make([]listed, len(members))
	for i, one := range members {
		share := answer.CellIf(totals[one.group] > 0 && one.group != cut, float64(delivered[i])/float64(totals[one.group]))
		held[i] = newest[one]
		table.Rows = append(table.Rows, []any{one.name, one.filter, one.client, delivered[i], share, held[i].endCell(), held[i].endedByCell()})
	}
	r.Result.SetTable(s.withShown(table, held), false)
	r.Notify(answer.Unconnected("subscriptions", s.unconnected, event.ClientID))
	return err
}

// members gives the first limit+1, by group and client. A client may have joined a group several times, and its newest
// subscription counts.
func (s *selection) members(ctx context.Context) (_ []member, newest map[member]listed, _ error) {
	newest = map[member]listed{}
	inOrder := func() []member {
		members := slices.SortedFunc(maps.Keys(newest), func(a, b member) int {
			return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.filter, b.filter), cmp.Compare(a.client, b.client))
		})
		for _, cut := range members[min(len(members), s.Limit+1):] {
			delete(newest, cut)
		}
		return members[:len(newest)]
	}
	err := s.each(ctx, func(of state.Subject, one *state.Subscription) {
		name, topic := filter.SplitShare(one.Filter())
		if name == nil {
			return
		}
		key := member{group: group{string(name), string(topic)}, client: string(of.History.Client())}
		if old, known := newest[key]; !known || old.First.At() <= one.First.At() {
			newest[key] = s.current
		}
		if len(newest) > 2*(s.Limit+1) {
			inOrder()
		}
	})
	return inOrder(), newest, err
}

// countDeliveries counts each member's. A delivery's row does not name its subscription, so the topic must tell.
func countDeliveries(ctx context.Context, r *query.Run, members []member) ([]int64, error) {
	counts := make([]int64, len(members))
	if len(members) == 0 {
		return counts, nil
	}
	var clients, filters []string
	for _, one := range members {
		clients, filters = append(clients, one.client), append(filters, one.filter)
	}
	clients, filters = distinct(clients), distinct(filters)
	// Rows are grouped by a 1 or 0 for each filter and not by topic, of which there may be one for each device.
	reader := r.Reader.Of(event.Delivered)
	matches := sqlgen.Join(sqlgen.Each(filters, func(one string) sqlgen.Expr {
		return sqlgen.Format("CASE WHEN %s THEN '1' ELSE '0' END", sqlgen.Matches(reader.Value(event.Topic), filter.Covering(one)))
	}), ", ")
	population := labelled(rollup.SelectionOnce(reader, reader.Where(filter.Is(event.Subscriber, clients...)), sqlgen.True),
		reader.Value(event.Subscriber), "array_to_string(ARRAY["+matches+"], '')")
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: population, GroupBy: []event.Field{event.Subscriber, event.Topic}}, r.Span)
	byClient := map[string][]*rollup.Group{}
	for found := range groups.Each() {
		byClient[found.Labels[0]] = append(byClient[found.Labels[0]], found)
	}
	for i, one := range members {
		place, _ := slices.BinarySearch(filters, one.filter)
		for _, found := range byClient[answer.Label(one.client)] {
			if found.Labels[1][place] == '1' {
				counts[i] += found.Total.Numerator
			}
		}
	}
	return counts, err
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// labelled puts labels that no field gives in place of those of a spec's fields.
func labelled(population rollup.Population, labels ...sqlgen.Expr) rollup.Population {
	rows := population.Rows
	population.Rows = func(window mapper.Window, _ []sqlgen.Expr) sqlgen.Expr { return rows(window, labels) }
	return population
}
