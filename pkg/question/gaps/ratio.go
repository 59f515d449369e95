package gaps

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var ratio = rollup.Measure{
	Name: "ratio", Title: "Reports received", Unit: event.Fraction, Per: rollup.PerWhole, LowIsBad: true,
	Meaning: "The reports that arrived, as a share of those that fell due. A retry or a burst does not make up for a missed one.",
}

// checkRatio refuses what would part the missed reports, and cannot part the received ones.
func (f *finder) checkRatio() error {
	fields := slices.Concat(filter.FieldsOf(f.OnResult), f.GroupBy)
	if i := slices.IndexFunc(fields, f.Question.Owns); i >= 0 && f.Measure == ratio {
		return lenient.At("measure", fmt.Errorf("only a gap has %s, and the ratio also counts the reports that arrived: remove %[1]s, or choose the measure missed", fields[i]))
	}
	return nil
}

// asMissed is the tally of so many missed reports.
func (f *finder) asMissed(count int64) rollup.Tally {
	if f.Measure == ratio {
		return rollup.Tally{Remainder: count}
	}
	return rollup.Tally{Numerator: count}
}

// received has a row for each report that was due. One that follows another within half a period is not, unless such a
// run has lasted a whole period: then the first of each period is.
func (f *finder) received() rollup.Spec {
	period, half := sqlgen.Int(f.Every), f.Every/2
	margin := fetch.Margin{Before: f.Every + half}
	rows := func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		names := sqlgen.Columns(1 + len(columns))
		// The labels decide which of two reports in one millisecond is the first.
		order := sqlgen.Format("OVER (PARTITION BY c1 ORDER BY %s)", sqlgen.List(append([]sqlgen.Expr{"at_ms"}, names[1:]...)...))
		followed := sqlgen.Format("SELECT reports.*, lag(at_ms) %s AS previous_ms\nFROM %s", order, sqlgen.Subquery(f.selectReports(window.Widened(margin.Before, 0), columns), "reports"))
		startsRun := "(previous_ms IS NULL OR at_ms - previous_ms >= " + sqlgen.Int(half) + ")"
		runs := sqlgen.Format("SELECT followed.*, max(%s) %s AS run_ms\nFROM %s", sqlgen.ValueIf(startsRun, "at_ms"), order, sqlgen.Subquery(followed, "followed"))
		items := append([]sqlgen.Expr{"at_time", "at_ms"}, sqlgen.Named(names[1:], "c")...)
		return sqlgen.Format("SELECT %s, %s\nFROM %s\nWHERE at_ms >= %s AND (%s OR at_ms - run_ms >= %s AND at_ms / %s > previous_ms / %s)",
			sqlgen.List(items...), rollup.Flags(sqlgen.True, sqlgen.False, sqlgen.False), sqlgen.Subquery(runs, "runs"), window.Start(), startsRun, period, period, period)
	}
	reach := margin
	if f.Reader.Events == event.Authorized {
		reach = fetch.Margin{Before: margin.Before + state.LongestWillDelay, After: state.WillMargin}
	}
	spec := f.Spec(f.Joined(rollup.Population{Reader: f.Reader, Rows: rows, Margin: reach, Longest: max(6*timegrid.Hour, 4*f.Every)}))
	spec.Ranking = nil // A group's rank depends on its gaps too.
	return spec
}

// addReceived adds the ratio's numerators, and tallies in unknown those whose properties are not known.
func (f *finder) addReceived(ctx context.Context, tallies *rollup.Tallies, unknown *rollup.Groups) error {
	if f.Measure != ratio {
		return nil
	}
	spec := f.received()
	spec.Step = 0
	groups, err := rollup.Count(ctx, f.Session, spec, f.Span)
	for group := range groups.Each() {
		tallies.AddByKey([]byte(rollup.KeyOf(group.Labels)), group.Total)
	}
	for i, owner := range event.Owners {
		unknown.AddUnknown(1<<i, groups.Unknown[owner])
	}
	return err
}

// addReceivedPoints adds them to the series that are shown.
func (f *finder) addReceivedPoints(ctx context.Context, groups *rollup.Groups, shown []*rollup.Group) error {
	if f.Measure != ratio {
		return nil
	}
	spec, labels := f.received(), make([][]string, len(shown))
	for i, group := range shown {
		labels[i] = group.Labels
	}
	if len(f.GroupBy) > 0 {
		spec = spec.Among(labels)
	}
	found, err := rollup.Count(ctx, f.Session, spec, f.Span)
	for _, group := range shown {
		groups.AddBuckets(group, found.Of(group.Labels...))
	}
	return err
}
