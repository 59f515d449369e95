package bench

import (
	"fmt"
	"slices"
)

const header = `| Work | Plugin | Baseline | Times as fast (range) | Statements | Rows returned | Peak memory |
| --- | --- | --- | --- | --- | --- | --- |`

// pair is the two sides of one run.
type pair struct{ ours, theirs load }

// spread gives the median, least and greatest of a figure over some runs.
func spread(runs []pair, figure func(pair) float64) (median, least, most float64) {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = figure(run)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2, values[0], values[len(values)-1]
}

// report prints medians. Statements and rows are the plugin's, then the baseline's.
func (b *bench) report(work string, runs []pair, memory string) {
	median := func(figure func(pair) float64) float64 {
		value, _, _ := spread(runs, figure)
		return value
	}
	ratio, least, most := spread(runs, func(p pair) float64 { return p.theirs.took.Seconds() / p.ours.took.Seconds() })
	fmt.Fprintf(b.out, "| %s | %.3f s | %.3f s | %.2f (%.2f to %.2f) | %.0f, %.0f | %.0f, %.0f | %s |\n", work,
		median(func(p pair) float64 { return p.ours.took.Seconds() }), median(func(p pair) float64 { return p.theirs.took.Seconds() }), ratio, least, most,
		median(func(p pair) float64 { return p.ours.statements }), median(func(p pair) float64 { return p.theirs.statements }),
		median(func(p pair) float64 { return p.ours.rows }), median(func(p pair) float64 { return p.theirs.rows }), memory)
}

// reportAlone prints a load that has no baseline.
func (b *bench) reportAlone(work string, ours load, memory string) {
	fmt.Fprintf(b.out, "| %s | %.3f s | | | %.0f | %.0f | %s |\n", work, ours.took.Seconds(), ours.statements, ours.rows, memory)
}
