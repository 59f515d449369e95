package compare

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
)

// candidate is a group that may be shown.
type candidate struct {
	key    []byte
	labels []string
	number *float64
	// totals are those of each span, for a series.
	totals []rollup.Reading
}

// ranked is the first of the groups that a comparison keeps, and how many there are in all.
type ranked struct {
	first         []candidate
	count, tooFew int
	// untested also counts those that Having leaves out.
	untested int
}

// ranker takes groups in any order.
type ranker struct {
	first            *topk.List[candidate]
	keeps            func(number *float64) bool
	tooFew, untested int
}

func (c *comparison) newRanker() *ranker {
	sign, bySize := c.direction()
	priority := func(number *float64) float64 {
		if number == nil {
			return math.Inf(-1)
		} else if bySize {
			return float64(sign) * math.Abs(*number)
		}
		return float64(sign) * *number
	}
	return &ranker{keeps: c.Ranking().Keeps, first: topk.New(c.Limit, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(priority(b.number), priority(a.number)), bytes.Compare(a.key, b.key))
	})}
}

// direction has the sign that makes a number greatest for the first group. Scores rank by their size.
func (c *comparison) direction() (sign int, bySize bool) {
	ranking := c.Ranking()
	if bySize = c.Baseline == query.Score; bySize && ranking.BestFirst || !bySize && ranking.LowestFirst() {
		return -1, bySize
	}
	return 1, bySize
}

func (c *comparison) priorityInSQL() sqlgen.Expr {
	sign, bySize := c.direction()
	if bySize {
		return "(" + sqlgen.Int(sign) + ") * abs(number)"
	}
	return "(" + sqlgen.Int(sign) + ") * number"
}

func (r *ranker) add(key []byte, number *float64, totals []rollup.Reading) {
	if r.untested++; !r.keeps(number) {
		return
	}
	if kept := r.first.Add(candidate{key: key, number: number}); kept != nil {
		kept.key, kept.totals = slices.Clone(key), slices.Clone(totals)
	}
}

func (r *ranker) ranked() ranked {
	first := r.first.First()
	for i := range first {
		first[i].labels = rollup.LabelsOf(first[i].key)
	}
	return ranked{first, r.first.Count(), r.tooFew, r.untested}
}

// present answers with the first groups.
func present(r *query.Run, found ranked) {
	r.Notify(r.Ranking().FewSamples(found.tooFew))
	for _, one := range answer.KeepFirstOf(r.Result, found.first, found.count, r.Limit, r.Ranking().Which(), "groups") {
		r.Result.Groups = append(r.Result.Groups, answer.Group{Labels: one.labels, Total: one.number})
	}
}
