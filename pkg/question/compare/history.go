package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// history compares a range with earlier periods.
type history struct {
	*comparison
	calendar
	// apart is the time from one period to the next.
	apart int64
}

func (h *history) answer(ctx context.Context) error {
	if err := h.addPeriods(ctx); err != nil {
		return err
	}
	recorded := h.count(func(int) bool { return true })
	if recorded < h.LeastPeriods() {
		h.Notify(answer.Warn(answer.NoBaseline, "There is no baseline yet: table %q has %s in %d of the %d earlier periods, %s apart, and it takes %d. "+
			"%s", h.Reader.Name, h.rowsInWords(), recorded, h.Periods, answer.InWords(h.apart), h.LeastPeriods(), h.howToGetOne()))
		return nil
	}
	if err := h.checkWhole(ctx); err != nil {
		return err
	}
	many, err := h.readTotals(ctx)
	if err != nil {
		return err
	}
	holders, err := h.readHolders(ctx, many != nil)
	if err != nil {
		return err
	}
	if held := h.count(holders.passIn); held < h.LeastPeriods() {
		h.Notify(answer.Warn(answer.NoBaseline, "There is no baseline yet: some client passed the filters on its properties in %d of the %d earlier periods, and it takes %d. "+
			"To compare these clients with the others, remove those filters and group by the property.", held, h.Periods, h.LeastPeriods()))
		return nil
	}
	h.Notify(answer.Inform(answer.NoRows, "The baseline rests on %d of the %d earlier periods. Table %q has no %s in the others.", recorded, h.Periods, h.Reader.Name, h.rowsInWords()).If(recorded < h.Periods))
	found, err := h.rank(ctx, many, holders)
	if err != nil {
		return err
	}
	passOn(h.Run, h.spans...)
	if present(h.Run, found); h.View != answer.Series {
		return nil
	}
	return h.fill(ctx, found, holders)
}

// howToGetOne does not ask for patience where the table deletes the rows first.
func (h *history) howToGetOne() string {
	needed := timegrid.RoundUp(h.Session.Now-h.Span.From+int64(h.LeastPeriods())*h.apart, timegrid.Day)
	if kept := h.Reader.Retention(coverage.ProbeOf(h.Run).Events).Milliseconds(); kept > 0 && kept < needed {
		return fmt.Sprintf("The table keeps its rows for %s. Raise its TTL to %s, or compare with a nearer time.", answer.InWords(kept), answer.InWords(needed))
	}
	return "Wait for more history, or shorten the time range or Period in the query."
}

// checkWhole looks for a period that began before the table did. Among three or more, the median passes over such a one.
func (h *history) checkWhole(ctx context.Context) error {
	if h.Periods >= query.LeastSamples {
		return nil
	}
	oldest := slices.MinFunc(h.spans[1:], func(a, b *span) int { return cmp.Compare(a.From, b.From) })
	early := oldest.From + max(oldest.Length()/10, 1)
	isWhole, err := recordsBy(ctx, h.Run, early)
	if isWhole && err == nil {
		isWhole, err = coverage.ProbeOf(h.Run).HasRowBefore(ctx, early)
	}
	h.Notify(answer.Warn(answer.NoRows, "The %s of table %q begin within the earlier period from %s, so that period's number covers only a part of it. Shorten the time range.",
		h.rowsInWords(), h.Reader.Name, answer.InUTC(oldest.From)).If(!isWhole))
	return err
}

// rank keeps a group that the range or any period would show. Under minSamples it must have enough in the range itself.
func (h *history) rank(ctx context.Context, many *manyGroups, holders *holders) (ranked, error) {
	groups, unheld, unmatched, moment := h.newRanker(), 0, 0, h.momentOf(h.spans[0].Span)
	err := h.eachGroup(ctx, many, func(key []byte, totals []rollup.Reading) {
		own := totals[0]
		if own.TooFew {
			groups.tooFew++
		}
		isListed := own.Listed || h.count(func(place int) bool { return totals[place].Listed }) > 0
		if len(h.GroupBy) > 0 && (!isListed || h.MinSamples > 0 && !own.Defined) {
			return
		}
		if isNew := holders.blank(key, totals); isNew && h.count(func(place int) bool { return totals[place].Defined }) < h.LeastPeriods() {
			unheld++
		}
		found := h.fitAt(moment, totals, 0)
		if found.usual == nil && found.weekend != 0 && h.View == answer.Totals {
			unmatched++
		}
		number := found.judge(&h.Query, own)
		if own.TooFew {
			number = nil
		}
		groups.add(key, number, totals)
	})
	h.Notify(answer.Inform(answer.NoBaseline, "Some groups (%d) have no baseline yet: a client had their properties in fewer than %d of the earlier periods.", unheld, h.LeastPeriods()).If(unheld > 0))
	h.Notify(answer.Inform(answer.NoBaseline, "Some numbers (%d) have no baseline: they are lower or higher at weekends, and no earlier period holds the same part of one. "+
		"Keep the time range within one day, or keep over a week of rows.", unmatched).If(unmatched > 0))
	return groups.ranked(), err
}

// fill judges each point of the groups that are shown by the same point of the earlier periods.
func (h *history) fill(ctx context.Context, found ranked, holders *holders) error {
	buckets, labels := h.buckets(), make([][]string, len(found.first))
	if err := rollup.SetTimes(h.Result, buckets, len(labels)); err != nil {
		return err
	}
	for i, one := range found.first {
		labels[i] = one.labels
	}
	moments, readings := make([]moment, buckets.Len()), make([]rollup.Reading, len(h.spans))
	for bucket := range moments {
		moments[bucket] = h.momentOf(buckets.Covered(bucket))
	}
	whole := h.momentOf(h.spans[0].Span)
	return h.eachSeries(ctx, labels, len(labels) == int(h.keys.Last()), func(group int, curves [][]rollup.Reading) {
		one, points := found.first[group], make([]*float64, len(moments))
		rest := h.fitAt(whole, one.totals, 0).weekend
		for place, total := range one.totals {
			// Without enough samples, or a client that had its properties, a span has no total and so no points.
			if !total.Defined && (h.MinSamples > 0 || holders != nil) {
				clear(curves[place])
			}
		}
		for bucket := 0; bucket < len(points) && ctx.Err() == nil; bucket++ {
			for place, curve := range curves {
				readings[place] = curve[bucket]
			}
			points[bucket] = h.fitAt(moments[bucket], readings, rest).judge(&h.Query, readings[0])
		}
		h.Result.Groups[group].Points = points
	})
}

// countedUntil is the time from which the question counts nothing yet.
func (h *history) countedUntil() int64 {
	if h.Question.CountsUntil != nil {
		return h.Question.CountsUntil(h.Run)
	}
	return h.Session.Now
}

// momentOf takes the range, or one of its buckets.
func (h *history) momentOf(s timegrid.Span) moment {
	m := momentAt(s, h.Zone)
	// Only expected sets time that has not come against the whole of earlier time.
	m.measure, m.isCounted = h.Measure, h.Baseline != query.Expected || s.To-h.countedUntil() <= s.Length()/10
	return m
}

// count counts the plain periods that pass a test of their span's place.
func (h *history) count(passes func(place int) bool) (count int) {
	for _, one := range h.clocks[0].periods {
		if one.isPlain && passes(one.place) {
			count++
		}
	}
	return count
}
