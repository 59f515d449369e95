package cohorts

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	// falseAlarms is the most that chance may give any trait at all.
	falseAlarms = 0.02
	// leastAffected is how many clients it takes to have something in common.
	leastAffected = 2
)

// candidate is a value that has more than its share of the affected.
type candidate struct {
	cohort
	field event.Field
	value string
	// logChance is the logarithm of how likely it is that any value of its property would look as bad by chance.
	logChance float64
}

// evidence is the values that may stand out.
type evidence struct {
	candidates []candidate
	// tried is the number of properties that could stand out: those that some clients share, and not all.
	tried int
}

func (c *census) weigh(ctx context.Context, fields []event.Field) (all evidence, _ error) {
	for _, field := range fields {
		found, err := c.count(ctx, field)
		if err != nil {
			return all, err
		}
		all.add(field, found)
	}
	return all, ctx.Err()
}

// add tests each value against the others of its property. A client that had several values counts once for each.
//
// Only clients with a connect are compared. Those that broke off have connected since, unlike those from before the
// table's first row, and would otherwise stand out by every property.
func (e *evidence) add(field event.Field, found *cohorts) {
	var all cohort
	var values, largest int64
	for _, counted := range found.byValue {
		one := counted.cohort()
		all.clients, all.affected = all.clients+one.clients, all.affected+one.affected
		values, largest = values+min(one.clients, 1), max(largest, one.clients)
	}
	if values < 2 || largest < leastAffected {
		return
	}
	e.tried++
	for number, counted := range found.byValue {
		one := counted.cohort()
		if one.affected < leastAffected || one.affected*all.clients <= all.affected*one.clients {
			continue
		}
		// The values share their property's part of the risk. So a million addresses do not drown six firmwares.
		if chance := logTail(one, all) + math.Log(float64(values)); chance < math.Log(falseAlarms) {
			e.candidates = append(e.candidates, candidate{one, field, answer.Labels(db.Row{found.values.Text(uint32(number))})[0], chance})
		}
	}
}

// standingOut gives each property an equal part of the risk, and has the strongest evidence first.
func (e *evidence) standingOut() []candidate {
	kept := slices.DeleteFunc(e.candidates, func(one candidate) bool { return one.logChance >= math.Log(falseAlarms/float64(e.tried)) })
	slices.SortFunc(kept, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.logChance, b.logChance), cmp.Compare(a.field, b.field), cmp.Compare(a.value, b.value))
	})
	return kept
}

// logTail is Fisher's exact test: the logarithm of the chance that a part drawn at random from all has at least so many
// affected. The part must have more than its share.
func logTail(part, all cohort) float64 {
	spared, outside := part.clients-part.affected, all.affected-part.affected
	rest := all.clients - part.clients - outside
	// Each term is the one before it, with one more affected client in the part.
	sum, term := 1.0, 1.0
	for k := int64(0); k < min(spared, outside) && term > sum*1e-17; k++ {
		term *= float64(spared-k) * float64(outside-k) / (float64(part.affected+k+1) * float64(rest+k+1))
		sum += term
	}
	return logChoose(part.clients, part.affected) + logChoose(all.clients-part.clients, outside) - logChoose(all.clients, all.affected) + math.Log(sum)
}

func logChoose(n, k int64) float64 {
	logFactorial := func(n int64) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
