package bench

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// pair is the two sides of one run.
type pair struct{ ours, theirs load }

func ourSeconds(p pair) float64   { return p.ours.took.Seconds() }
func theirSeconds(p pair) float64 { return p.theirs.took.Seconds() }

func timesTheirs(p pair) float64 { return ourSeconds(p) / theirSeconds(p) }

func sorted(runs []pair, figure func(pair) float64) []float64 {
	values := make([]float64, len(runs))
	for i, run := range runs {
		values[i] = figure(run)
	}
	slices.Sort(values)
	return values
}

func median(runs []pair, figure func(pair) float64) float64 {
	values := sorted(runs, figure)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// noRatio stands where a panel failed. The time until then is not that of the work.
const noRatio = "none"

func anyFailed(runs []pair) bool {
	return slices.ContainsFunc(runs, func(p pair) bool { return errors.Join(slices.Concat(p.ours.errs, p.theirs.errs)...) != nil })
}

// spread gives the median of a ratio, with its least and greatest.
func spread(runs []pair, ratio func(pair) float64) string {
	if anyFailed(runs) {
		return noRatio
	}
	values := sorted(runs, ratio)
	return fmt.Sprintf("%.2f (%.2f to %.2f)", median(runs, ratio), values[0], values[len(values)-1])
}

func seconds(value float64) string { return fmt.Sprintf("%.3f s", value) }

// megabytes is 0 if it is unknown.
type megabytes float64

func (m megabytes) String() string {
	if m == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.0f MB", float64(m))
}

// printer writes Markdown tables.
type printer struct {
	out io.Writer
	// titles head the table that is being printed.
	titles []string
}

func (t *printer) printRow(cells ...string) {
	fmt.Fprintf(t.out, "| %s |\n", strings.Join(cells, " | "))
}

// printHeader starts a table, unless it is the one that is being printed.
func (t *printer) printHeader(titles ...string) {
	if !slices.Equal(titles, t.titles) {
		t.titles = titles
		fmt.Fprintln(t.out)
		t.printRow(titles...)
		t.printRow(slices.Repeat([]string{"---"}, len(titles))...)
	}
}

var workTitles = []string{"Work", "Plugin", "Baseline", "Times as fast (range)", "Statements", "Rows returned", "Peak memory"}

// report prints medians. Statements and rows are the plugin's, then the baseline's.
func (t *printer) report(work string, runs []pair, memory megabytes) {
	both := func(figure func(load) float64) string {
		return fmt.Sprintf("%.0f, %.0f", median(runs, func(p pair) float64 { return figure(p.ours) }), median(runs, func(p pair) float64 { return figure(p.theirs) }))
	}
	t.printHeader(workTitles...)
	t.printRow(work, seconds(median(runs, ourSeconds)), seconds(median(runs, theirSeconds)), spread(runs, func(p pair) float64 { return theirSeconds(p) / ourSeconds(p) }),
		both(func(l load) float64 { return l.statements }), both(func(l load) float64 { return l.rows }), memory.String())
}

// reportAlone prints a load that has no baseline.
func (t *printer) reportAlone(work string, ours load, memory megabytes) {
	t.printHeader(workTitles...)
	t.printRow(work, seconds(ours.took.Seconds()), "", "", fmt.Sprint(ours.statements), fmt.Sprint(ours.rows), memory.String())
}
