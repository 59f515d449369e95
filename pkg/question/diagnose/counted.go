package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// counted finds the clients that have so many rows of some kind.
type counted struct {
	rows func(*search) rollup.Population
	// identity tells a client's rows of one millisecond apart.
	identity []event.Field
	fewest   int64
	// The evidence is worded from the rows of the clients that are shown, counted by some more fields.
	by       []event.Field
	evidence func(breakdown) (evidence, advice string)
}

func (c counted) find(ctx context.Context, r *search) (verdict, error) {
	ranking := rollup.Ranking{Limit: max(r.few, 1), MinSamples: c.fewest}
	worst, count, err := r.worstClients(ctx, once(c.rows(r), c.identity...), ranking)
	found := verdict{count: count}
	var clients []string
	for _, one := range worst[:min(len(worst), r.few)] {
		found.suspects, clients = append(found.suspects, suspect{client: one.client, weight: one.Numerator}), append(clients, one.client)
	}
	if err != nil || !r.needsEvidence {
		return found, err
	}
	parts := map[string]breakdown{}
	err = r.forClients(clients, func(narrowed *search) error {
		spec := rollup.Spec{Population: once(c.rows(narrowed), c.identity...), GroupBy: append([]event.Field{event.ClientID}, c.by...), Statistic: rollup.LatestTime}
		groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
		for group := range groups.Each() {
			if client := answer.Unlabel(group.Labels[0]); err == nil && group.Total.Numerator > 0 {
				parts[client] = append(parts[client], group)
			}
		}
		return err
	})
	for i, one := range found.suspects {
		if own := parts[one.client]; own != nil {
			slices.SortFunc(own, func(a, b *rollup.Group) int {
				return cmp.Or(cmp.Compare(b.Total.Numerator, a.Total.Numerator), slices.Compare(a.Labels, b.Labels))
			})
			found.suspects[i].evidence, found.suspects[i].advice = c.evidence(own)
		}
	}
	return found, err
}

type clientTally struct {
	client string
	rollup.Tally
}

// worstClients ranks the clients that the filters on properties pick, and counts them. The rows must name a client.
func (r *search) worstClients(ctx context.Context, rows rollup.Population, ranking rollup.Ranking) (worst []clientTally, count int, err error) {
	spec := rollup.Spec{Population: rows, GroupBy: []event.Field{event.ClientID}, Ranking: &ranking}
	if len(r.OnProperties) > 0 {
		spec.Ranking = nil // The database cannot tell which clients to leave out.
	}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	if r.Notify(rows.Notices(groups.All())...); err != nil {
		return nil, 0, err
	}
	if len(r.OnProperties) > 0 {
		fleet, err := r.Fleet(ctx, state.Request{})
		if err != nil {
			return nil, 0, err
		}
		var history state.History
		picker := r.picker()
		for group := range groups.Each() {
			if ctx.Err() != nil {
				return nil, 0, ctx.Err()
			}
			if fleet.Lookup([]byte(answer.Unlabel(group.Labels[0])), &history); group.Total.Whole() >= max(ranking.MinSamples, 1) && !picker.picks(&history) {
				group.Total = rollup.Tally{}
			}
		}
	}
	listed, count := ranking.Worst(groups)
	for _, group := range listed {
		if group.Labels[0] == answer.NoValue {
			count--
		} else {
			worst = append(worst, clientTally{answer.Unlabel(group.Labels[0]), group.Total})
		}
	}
	return worst, count, nil
}

// rowsWhere is the population of the question's rows that name a client, and pass the query's filters and some more.
func (r *search) rowsWhere(more ...filter.Condition) rollup.Population {
	return rollup.Selection(r.Reader, sqlgen.And(r.Where(more...), r.Reader.Value(event.ClientID)+" IS NOT NULL"), sqlgen.True)
}

// breakdown is one client's rows by some fields, the largest part first. A part's labels start with the client's.
type breakdown []*rollup.Group

// total has the time of the newest row as its statistic.
func (b breakdown) total() (sum rollup.Tally) {
	for _, part := range b {
		sum = rollup.LatestTime.Add(sum, part.Total)
	}
	return sum
}

func (b breakdown) count(noun string) string { return answer.Plural(b.total().Numerator, noun) }

// String lists the largest parts with their counts.
func (b breakdown) String() string {
	things := make([]string, len(b))
	for i, part := range b {
		things[i] = fmt.Sprintf("%s (%d)", strings.Join(part.Labels[1:], " "), part.Total.Numerator)
	}
	return answer.Listed(things)
}

// A statement names at most so many clients, and so many bytes of their ids.
const (
	mostNamed      = 2000
	mostNamedBytes = 1 << 20
)

// forClients narrows the run to the clients, a part of them at a time.
func (r *search) forClients(clients []string, read func(narrowed *search) error) error {
	if len(clients) == 0 {
		return nil
	}
	if len(clients) == 1 || len(clients) <= mostNamed && len(strings.Join(clients, "")) <= mostNamedBytes {
		narrowed := new(*r)
		// In this order, the statement stays the same while the ranks change.
		narrowed.AddConditions(filter.Is(event.ClientID, slices.Sorted(slices.Values(clients))...))
		if err := read(narrowed); !errors.Is(err, fetch.ErrTooManyRows) || len(clients) == 1 {
			return err
		}
	}
	if err := r.forClients(clients[:len(clients)/2], read); err != nil {
		return err
	}
	return r.forClients(clients[len(clients)/2:], read)
}
