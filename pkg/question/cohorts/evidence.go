package cohorts

import (
	"cmp"
	"math"
	"slices"
)

const (
	// falseAlarms is the most that chance may give any trait at all.
	falseAlarms = 0.02
	// leastAffected is how many clients it takes to have something in common.
	leastAffected = 2
)

// logChance is the logarithm of how likely it is that any value would look as bad as this one by chance. Each property
// gets an equal part of that, and its values share it. So a million addresses do not drown six firmwares.
//
// Only clients with a connect are compared. Those that broke off have connected since, unlike the quiet ones, and would
// otherwise stand out by every property.
func (c census) logChance(one candidate) float64 {
	return logTail(one.cohort, c.connected) + math.Log(float64(c.tried*one.values))
}

func (c census) standsOut(one candidate) bool { return c.logChance(one) < math.Log(falseAlarms) }

// standingOut has the strongest evidence first.
func (c census) standingOut() []candidate {
	chances := map[candidate]float64{}
	var kept []candidate
	for _, one := range c.candidates {
		if c.standsOut(one) {
			kept, chances[one] = append(kept, one), c.logChance(one)
		}
	}
	slices.SortFunc(kept, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(chances[a], chances[b]), cmp.Compare(a.field, b.field), cmp.Compare(a.value, b.value))
	})
	return kept
}

// mayHaveMore reports whether the database has left out values that may stand out.
func (c census) mayHaveMore() bool {
	return len(c.candidates) > mostCandidates && c.standsOut(c.candidates[mostCandidates])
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
