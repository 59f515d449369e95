package acceptance

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// chanceOf counts the draws of so many clients that hold at least so many of the affected.
func chanceOf(drawn, hit, all, affected int) *big.Rat {
	choose := func(n, k int) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }
	ways := new(big.Int)
	for k := hit; k <= min(drawn, affected); k++ {
		ways.Add(ways, new(big.Int).Mul(choose(affected, k), choose(all-affected, drawn-k)))
	}
	return new(big.Rat).SetFrac(ways, choose(all, drawn))
}

// member is a client that is compared: the rows that gave it its properties in the range, and those that did at its troubles.
type member struct {
	had, atTrouble []fact
	isAffected     bool
}

// members are the fleet and the affected, as far as the filters on clients keep them.
func (m model) members(q query) map[string]*member {
	members, known := map[string]*member{}, m.logins()
	for id, client := range m.clients(q) {
		for _, at := range client.changes(q.from.UnixMilli(), q.to.UnixMilli()) {
			if !client.isInFleet(at) {
				continue
			}
			connect, picked := client.sessions[client.newestAt(at)].connect, fact{"clientid": id}
			for name, value := range connect {
				picked["client."+name] = value
			}
			if keepsAll(q.Filters, picked, func(field string) bool { return strings.HasPrefix(field, "client") }) {
				members[id] = cmp.Or(members[id], &member{})
				members[id].had = append(members[id].had, connect)
			}
		}
	}
	for _, it := range m.troubles(q) {
		if id, named := it.fact["clientid"]; named && it.state == state(q.QueryType != "ackRatio") {
			one := cmp.Or(members[id], &member{})
			one.atTrouble, one.isAffected, members[id] = append(one.atTrouble, known.sourceOf(it.fact, q)), true, one
		}
	}
	return members
}

// troubles of latency are those above the p95, or also those at it if their number is then off a twentieth by a smaller factor.
func (m model) troubles(q query) []item {
	items := m.items(q)
	if q.QueryType != "latency" || items == nil {
		return items
	}
	p95, twentieth := int64(summarise("p95", items).(float64)), float64(len(items))/20
	above, atLeast := keeping(items, func(it item) bool { return it.taken > p95 }), keeping(items, func(it item) bool { return it.taken >= p95 })
	if float64(len(atLeast))/twentieth < twentieth/float64(len(above)) {
		return atLeast
	}
	return above
}

// valuesOf gives those that some rows have of a property. A connect without it has the value (none).
func valuesOf(name string, rows []fact) map[string]bool {
	values := map[string]bool{}
	for _, f := range rows {
		if _, has := f[name]; has || f.is(connected) {
			values[labelsOf(f, []string{name})[0]] = true
		}
	}
	return values
}

// cohort counts the clients that had a value, those that were affected while they had it, and those affected at any time.
type cohort struct{ clients, affected, everAffected int }

// cohortsOf is by property and value. It leaves out the properties that all clients share, or that none do.
func cohortsOf(members map[string]*member) map[string]map[string]cohort {
	cohorts := map[string]map[string]cohort{}
	for _, one := range members {
		for _, source := range slices.Concat(one.had, one.atTrouble) {
			for name := range source {
				if strings.HasPrefix(name, "attr.") || slices.Contains(strings.Fields("username node ip subnet sockname proto_ver keepalive clean_start"), name) {
					cohorts[name] = map[string]cohort{}
				}
			}
		}
	}
	for name, byValue := range cohorts {
		shared := false
		for _, one := range members {
			for value := range valuesOf(name, slices.Concat(one.had, one.atTrouble)) {
				counts := byValue[value]
				if counts.clients++; one.isAffected {
					counts.everAffected++
				}
				if valuesOf(name, one.atTrouble)[value] {
					counts.affected++
				}
				byValue[value], shared = counts, shared || counts.clients > 1
			}
		}
		if !shared || len(byValue) == 1 {
			delete(cohorts, name)
		}
	}
	return cohorts
}

func (m model) traits(q query) []string {
	members, affected := m.members(q), 0
	for _, one := range members {
		if one.isAffected {
			affected++
		}
	}
	cohorts, chances, rows := cohortsOf(members), map[string]*big.Rat{}, []string{}
	for name, byValue := range cohorts {
		var all cohort
		for _, one := range byValue {
			all.clients, all.affected = all.clients+one.clients, all.affected+one.affected
		}
		for value, one := range byValue {
			if one.affected < 2 {
				continue
			}
			chance := chanceOf(one.clients, one.affected, all.clients, all.affected)
			if chance.Mul(chance, big.NewRat(int64(len(cohorts)*len(byValue)), 1)); chance.Cmp(big.NewRat(2, 100)) < 0 {
				line := joinLabels([]string{
					"client." + name, value, fmt.Sprint(one.affected), fmt.Sprint(one.clients), fmt.Sprint(divide(float64(one.affected), float64(one.clients))),
					fmt.Sprint(cmp.Or(divide(float64(affected-one.everAffected), float64(len(members)-one.clients)), "")),
				})
				rows, chances[line] = append(rows, line), chance
			}
		}
	}
	slices.SortFunc(rows, func(a, b string) int { return cmp.Or(chances[a].Cmp(chances[b]), cmp.Compare(a, b)) })
	return rows[:min(len(rows), cmp.Or(q.Limit, 1000))]
}

func compareTraits(t *testing.T, got answer, m model, q query, context string) bool {
	t.Helper()
	if m.unrecorded(q) || !slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(connected) }) {
		got.requireNotRecorded()
		return false
	}
	want := m.traits(q)
	require.Equal(t, want, got.pick("field", "value", "affected", "clients", "rate", "rest_rate"), context)
	require.Equal(t, len(want) == 0, slices.Contains(got.codes(), "nothingStandsOut"), context)
	return len(want) > 0
}
