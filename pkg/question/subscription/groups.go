package subscription

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// SharedGroups shows how each shared group's messages are divided.
var SharedGroups = &query.Question{
	Name: "sharedGroups", Title: "Shared groups", Events: event.Subscribed,
	Meaning:      "The members of each shared subscription, and each one's share of its deliveries. A member that got nothing is listed too.",
	Offer:        query.Offer{Views: []answer.View{answer.Rows}, Options: []query.Option{query.Limit, query.Lookback}},
	Vocabulary:   query.Vocabulary{Own: []event.Field{event.Topic, event.ShareGroup}, Filterable: isOfFilter},
	Requirements: query.Requirements{Needs: Subscriptions.Needs, Joins: Subscriptions.Joins | event.Delivered, Prefers: sessionTerms},
	Method:       query.Method{Answer: func(ctx context.Context, r *query.Run) error { return run{r}.answerGroups(ctx) }},
}

// group is a shared subscription. The same name with another filter is another group.
type group struct{ name, filter string }

type member struct {
	group
	client string
	// end and endedBy are the cells of its newest subscription.
	end, endedBy any
}

func (r run) answerGroups(ctx context.Context) error {
	members, err := r.members(ctx)
	if err != nil {
		return err
	}
	var cut group
	if len(members) > r.Limit {
		members, cut = members[:r.Limit], members[r.Limit].group
		r.Notify(answer.Cut("Only the first %d members are shown, and a group that this cuts has no shares.", r.Limit))
	}
	delivered, err := r.deliveries(ctx, members)
	totals := map[group]int64{}
	for i, one := range members {
		totals[one.group] += delivered[i]
	}
	table := &answer.Table{Columns: []event.Field{event.ShareGroup, event.Topic, event.ClientID, event.Deliveries, event.Share, event.End, event.EndedBy}}
	for i, one := range members {
		share := answer.CellIf(totals[one.group] > 0 && one.group != cut, float64(delivered[i])/float64(totals[one.group]))
		table.Rows = append(table.Rows, []any{one.name, one.filter, one.client, delivered[i], share, one.end, one.endedBy})
	}
	r.Result.SetTable(table, false)
	return err
}

// members gives the first limit+1, by group and client.
func (r run) members(ctx context.Context) (members []member, err error) {
	h := r.history(nil)
	h.topics = sqlgen.And(h.topics, groupOf(r.Reader.Of(event.Subscriptions).Value(event.Topic))+" IS NOT NULL")
	h, found, err := h.amongFewSubscribers(ctx, r.Session)
	if err != nil || !found {
		return nil, err
	}
	source, values := r.selection(h, []event.Field{event.ShareGroup, event.Topic, event.ClientID, event.End, event.EndedBy})
	items, names := named(values)
	rows := sqlgen.Format("SELECT %s, row_number() OVER (PARTITION BY client, stored ORDER BY began DESC) AS recency\nFROM %s", sqlgen.List(items...), source)
	statement := selectFrom(rows, "members", names...) +
		sqlgen.Format("\nWHERE recency = 1\nORDER BY %s\nLIMIT %s", sqlgen.List(sqlgen.Each(names[:3], sqlgen.Bytewise)...), sqlgen.Int(r.Limit+1))
	err = r.Session.Send(ctx, statement, func(row db.Row) {
		members = append(members, member{group{string(row[0]), string(row[1])}, string(row[2]), answer.CellOf(event.End, row, 3), answer.CellOf(event.EndedBy, row, 4)})
	})
	return members, err
}

// deliveries counts each member's. A delivery's row does not name its subscription, so the topic must tell.
func (r run) deliveries(ctx context.Context, members []member) ([]int64, error) {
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
		return sqlgen.Case(when(sqlgen.Matches(reader.Value(event.Topic), filter.Covering(one)), "'1'"), when(sqlgen.True, "'0'"))
	}), ", ")
	population := labelled(rollup.Selection(reader, reader.Where(filter.Is(event.Subscriber, clients...)), sqlgen.True),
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
