package rawsql

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
)

const (
	maxSeries = 10_000
	noValue   = "(none)"
)

// roles are the parts that a table's columns play in a series.
type roles struct {
	time            *data.Field
	labels, numbers []*data.Field
}

func rolesOf(table *data.Frame) (roles, error) {
	var r roles
	names := map[string]bool{}
	for _, field := range table.Fields {
		switch {
		case names[field.Name]:
			return r, fmt.Errorf("two columns are called %q: give each its own name with AS", field.Name)
		case field.Type().Time() && r.time != nil:
			return r, fmt.Errorf("a series has one time column, and this has %q and %q: remove one, or use the rows view", r.time.Name, field.Name)
		case field.Type().Time():
			r.time = field
		case field.Type().Numeric():
			r.numbers = append(r.numbers, field)
		default:
			r.labels = append(r.labels, field)
		}
		names[field.Name] = true
	}
	if r.time == nil || r.numbers == nil {
		return r, errors.New("a series needs a time column and a number column: select both, as in $__timeGroupAlias(column), count(*), or use the rows view")
	}
	return r, nil
}

// labelsAt quotes a value that could pass for a missing one, so that the two stay apart.
func (r roles) labelsAt(row int) (labels data.Labels, key string) {
	labels = data.Labels{}
	var values []string
	for _, field := range r.labels {
		label := noValue
		if value, present := field.ConcreteAt(row); present {
			if label = fmt.Sprint(value); strings.Trim(label, `"`) == noValue {
				label = `"` + label + `"`
			}
		}
		labels[field.Name], values = label, append(values, label)
	}
	return labels, fmt.Sprintf("%q", values)
}

// series gives a frame for each set of labels and each number column. It fills no gaps: it cannot know with what.
func series(table *data.Frame) (data.Frames, error) {
	r, err := rolesOf(table)
	if err != nil {
		return nil, err
	}
	groups := map[string][]int{}
	for row := range table.Rows() {
		if r.time.NilAt(row) {
			return nil, fmt.Errorf("the time column %q is NULL in a row: leave such rows out with WHERE", r.time.Name)
		}
		_, key := r.labelsAt(row)
		groups[key] = append(groups[key], row)
	}
	if len(groups)*len(r.numbers) > maxSeries {
		return nil, fmt.Errorf("the result has more than %d series: select fewer text columns, or use the rows view", maxSeries)
	}
	var all data.Frames
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		ofGroup, err := r.seriesOf(groups[key])
		if err != nil {
			return nil, err
		}
		all = append(all, ofGroup...)
	}
	return all, nil
}

func (r roles) seriesOf(rows []int) (data.Frames, error) {
	timeAt := func(row int) time.Time { return *r.time.At(row).(*time.Time) }
	slices.SortFunc(rows, func(a, b int) int { return timeAt(a).Compare(timeAt(b)) })
	times := make([]time.Time, len(rows))
	for i, row := range rows {
		if times[i] = timeAt(row); i > 0 && times[i].Equal(times[i-1]) {
			return nil, errors.New("two rows have the same time and labels: aggregate them with GROUP BY, and cast a number to text if it is meant as a label")
		}
	}
	labels, _ := r.labelsAt(rows[0])
	var frames data.Frames
	for _, field := range r.numbers {
		points := make([]*float64, len(rows))
		for i, row := range rows {
			points[i], _ = field.NullableFloatAt(row) // The field is numeric.
		}
		frames = append(frames, data.NewFrame("", data.NewField("time", nil, times), data.NewField(field.Name, labels.Copy(), points)))
	}
	return frames, nil
}
