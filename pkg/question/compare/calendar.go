package compare

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Nobody says whether a fleet rests at weekends or where its clocks are, and its groups may differ. So for each number
// the calendar says which weekends and clock changes are possible, and the readings say which of them happened. Where
// they show neither, the usual level is that of the plain periods.

// period is the range, moved back.
type period struct {
	back int64
	// place is that of its span. aside, unless it is 0, is that of a span just before it.
	place, aside int
	// isPlain is set on those that the query's periods name, and isEmpty on those in which the table has no row.
	isPlain, isEmpty bool
}

// day counts the days back, less whole weeks.
func (p period) day() int { return int(p.back % week / timegrid.Day) }

func (p period) isWeekly() bool { return p.day() == 0 }

// clock is the periods as one way to keep time has them.
type clock struct {
	periods []period
	// nearest is how far back the first one lies. It would overlap a range that is longer.
	nearest int64
}

// calendar has the query's own clock first. All have the same periods, in the same order.
type calendar struct {
	clocks    []clock
	knowsWeek bool
	// least is how many periods it takes to have a level.
	least int
}

// weekend has a bit for each day of rest, by period.day. So the first is that of the range itself.
type weekend uint8

const today weekend = 1

const (
	// midweek is so many days before either day of a weekend.
	midweek    = 3
	longestDay = timegrid.Day + timegrid.Hour
)

func (w weekend) holds(day int) bool { return w&(1<<day) != 0 }

// weekendsAt lists those that a span of time may have, the likeliest first.
func weekendsAt(s timegrid.Span, zone *time.Location) (all []weekend) {
	if s.Length() > longestDay {
		return []weekend{today} // Only whole weeks have the same mix of days.
	}
	middle := time.UnixMilli(s.From + s.Length()/2).UTC()
	add := func(at time.Time, first time.Weekday) {
		back := (at.Weekday() - first + 7) % 7
		if one := weekend(1<<back | 1<<((back+6)%7)); !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	// Saturday and Sunday in the query's zone, in Hawaii and in New Zealand, and the Middle East's Friday and Saturday.
	add(middle.In(zone), time.Saturday)
	add(middle, time.Saturday)
	add(middle.Add(-10*time.Hour), time.Saturday)
	add(middle.Add(13*time.Hour), time.Saturday)
	add(middle.Add(3*time.Hour), time.Friday)
	return append(all, today)
}

// restingDays are those that may be of one weekend with a span.
func restingDays(s timegrid.Span, zone *time.Location) weekend {
	days := today
	for _, one := range weekendsAt(s, zone) {
		if one.holds(0) {
			days |= one
		}
	}
	return days
}

// moment is what is known of a range or bucket besides its readings.
type moment struct {
	measure  rollup.Measure
	length   int64
	weekends []weekend
	// mayRest is set if some of it is on a weekend anywhere. straddles is set if it is not brief, and holds a midnight
	// that a day of the weekend begins or ends with.
	mayRest, straddles bool
	// isCounted is set if its own reading says something of it.
	isCounted bool
}

func momentAt(s timegrid.Span, zone *time.Location) moment {
	m := moment{length: s.Length(), weekends: weekendsAt(s, zone)}
	for _, end := range []int64{s.From, s.To - 1} {
		m.mayRest = m.mayRest || restingDays(timegrid.Span{From: end, To: end}, zone) != today
	}
	first, last := time.UnixMilli(s.From).In(zone).Weekday(), time.UnixMilli(s.To-1).In(zone).Weekday()
	m.straddles = m.length > briefRange && m.length <= longestDay && first != last && (first >= time.Friday || first == time.Sunday)
	return m
}

// fit is a usual level, and the weekend that it allows for. Either may be the zero value.
type fit struct {
	*usual
	weekend weekend
}

// isLike reports whether a period is among those that the level is of.
func (f fit) isLike(one period) bool {
	switch {
	case f.weekend == 0:
		return one.isPlain
	case f.weekend.holds(0):
		return f.weekend.holds(one.day())
	}
	return !f.weekend.holds(one.day()) && !one.isEmpty
}

const (
	// apartBy is how many spreads two levels must differ by, not to be one.
	apartBy = 3
	// movedBy is how many spreads nearer a clock change must bring the readings.
	movedBy = 2
)

// fitAt takes a group's reading in each span. known, unless it is 0, is a weekend that its totals have shown.
func (c *calendar) fitAt(m moment, readings []rollup.Reading, known weekend) fit {
	first := c.fitWeek(m, c.clocks[0], readings, known)
	if first.usual == nil {
		return first
	}
	best, most := first, movedBy*first.spread(m.measure, readings[0])
	for _, other := range c.clocks[1:] {
		if m.length > other.nearest {
			continue
		}
		moved := c.fitWeek(m, other, readings, known)
		if moved.usual == nil {
			continue
		}
		// The readings since the change are the same on both clocks. They say which level of those before it is right.
		var since, before, beforeMoved sample
		if m.isCounted {
			since.add(readings[0])
		}
		for i, one := range c.clocks[0].periods {
			switch place := other.periods[i].place; {
			case !moved.isLike(one):
			case place != one.place:
				before.add(readings[one.place])
				beforeMoved.add(readings[place])
			case first.isLike(one):
				since.add(readings[place])
			}
		}
		if len(before.values) == 0 || len(beforeMoved.values) == 0 {
			continue
		}
		gain := distance(since.values, median(before.values)) - distance(since.values, median(beforeMoved.values))
		if gain > min(most, movedBy*moved.spread(m.measure, readings[0])) && (best == first || gain > most) {
			best, most = moved, gain
		}
	}
	return best
}

// fitWeek takes the weekend that parts the readings best into two levels, if any does.
func (c *calendar) fitWeek(m moment, by clock, readings []rollup.Reading, known weekend) fit {
	var plain sample
	for _, one := range by.periods {
		if one.isPlain {
			plain.add(readings[one.place])
		}
	}
	best := fit{usual: plain.usual(c.least)}
	if best.usual == nil || !c.knowsWeek {
		return best
	}
	by = m.withoutBursts(by, readings, best.usual)
	least := m.misfit(by, readings, 0)
	for _, days := range m.weekends {
		// A weekend must explain a good part of the step between its two levels, or one odd reading could make it.
		if found, step := m.twoLevels(by, readings, days, days == known); found.usual != nil {
			misfit := m.misfit(by, readings, days)
			if misfit < least-step/2 || days == known && misfit <= least {
				best, least = found, misfit
			}
		}
	}
	// A range can be unlike both kinds of day, as when it holds a part of each. Only the same time of the week is like it.
	if best.weekend != 0 && m.straddles && !slices.ContainsFunc(by.periods, period.isWeekly) {
		return fit{weekend: best.weekend}
	}
	if own := readings[0]; m.isCounted && own.Defined && math.Abs(own.Value-best.level) > apartBy*best.spread(m.measure, own) {
		if weekly, _ := m.twoLevels(by, readings, today, false); weekly.usual != nil && 2*math.Abs(own.Value-weekly.level) < math.Abs(own.Value-best.level) {
			return weekly
		}
	}
	return best
}

// withoutBursts reads a day of rest just before the range, where that shows a quiet which a burst in the range hides.
// The working day's own aside must show that the time just before is not quiet on every day.
func (m moment) withoutBursts(by clock, readings []rollup.Reading, plain *usual) clock {
	control := slices.IndexFunc(by.periods, func(one period) bool { return one.aside > 0 && one.day() == midweek })
	if control < 0 || !readings[by.periods[control].aside].Defined {
		return by
	}
	working, periods := readings[by.periods[control].aside].Value, slices.Clone(by.periods)
	for i, one := range periods {
		if aside := readings[one.aside]; one.aside > 0 && aside.Defined && i != control && math.Abs(working-plain.level) < working-aside.Value &&
			readings[one.place].Value-aside.Value > apartBy*m.measure.Noise(aside.Value, cmp.Or(aside.Unit, plain.unit, 1)) {
			periods[i].place = one.aside
		}
	}
	return clock{periods, by.nearest}
}

// misfit adds up how far the readings lie from the median of their kind of day.
func (m moment) misfit(by clock, readings []rollup.Reading, days weekend) (sum float64) {
	var room [2][16]float64
	like, unlike := room[0][:0], room[1][:0]
	if m.isCounted && readings[0].Defined {
		like = append(like, readings[0].Value)
	}
	for _, one := range by.periods {
		switch reading, isLike := readings[one.place], days.holds(one.day()) == days.holds(0); {
		case !reading.Defined, one.isEmpty && !(fit{weekend: days}).isLike(one):
		case isLike:
			like = append(like, reading.Value)
		default:
			unlike = append(unlike, reading.Value)
		}
	}
	for _, values := range [][]float64{like, unlike} {
		if len(values) > 0 {
			sum += distance(values, median(values))
		}
	}
	return sum
}

func distance(values []float64, from float64) (sum float64) {
	for _, value := range values {
		sum += math.Abs(value - from)
	}
	return sum
}

// twoLevels gives the level of the moment's kind of day, and the step to the other kind's. It gives none unless the
// readings show the weekend, or it isKnown.
func (m moment) twoLevels(by clock, readings []rollup.Reading, days weekend, isKnown bool) (_ fit, step float64) {
	found, own := fit{weekend: days}, readings[0]
	var room [2][16]float64
	like, unlike := sample{values: room[0][:0]}, sample{values: room[1][:0]}
	restDays := 0
	for _, one := range by.periods {
		if found.isLike(one) {
			like.add(readings[one.place])
		} else if !one.isEmpty {
			unlike.add(readings[one.place])
		}
		if days.holds(one.day()) && readings[one.place].Defined {
			restDays++
		}
	}
	if len(like.values) == 0 || len(unlike.values) == 0 {
		return fit{}, 0
	}
	level, other := usual{level: median(like.values), unit: like.unit}, usual{level: median(unlike.values), unit: unlike.unit}
	lowerMiddle, isCounted := like.values[(len(like.values)-1)/2], m.isCounted && own.Defined
	if other.deviation = deviationFrom(other.level, unlike.values); len(like.values) > 2 {
		level.deviation = deviationFrom(level.level, like.values)
	} else if highest := like.values[len(like.values)-1]; isCounted {
		// Two readings have no median that an odd one would not spoil, and may be of a Saturday and a Sunday that differ.
		if level.level = lowerMiddle; math.Abs(own.Value-highest) < math.Abs(own.Value-lowerMiddle) {
			level.level = highest
		}
	}

	work := &level
	if days.holds(0) {
		work = &other
	}
	step = math.Abs(level.level - other.level)
	needed := apartBy * work.spread(m.measure, own)
	// The moment itself can bear out a weekend that is only just apart.
	isApart := step >= needed || days.holds(0) && isCounted && math.Abs(own.Value-other.level) >= max(needed, 2*math.Abs(own.Value-level.level))
	// Bursts are common, so it takes two days to show a busy one. It takes two weeks to show a day that no calendar rests on.
	isOdd := days.holds(0) && m.length <= longestDay && (level.level > other.level && (restDays < 2 || lowerMiddle-other.level < step/2) || !m.mayRest && restDays < 2)
	if !isKnown && (!isApart || isOdd) {
		return fit{}, 0
	}
	if len(like.values) < len(unlike.values) && other.level != 0 {
		// So few readings say little of how days differ. They are taken to differ by the same share as the others.
		level.deviation = max(level.deviation, other.deviation*math.Abs(level.level/other.level))
	}
	level.doubt = 1 / float64(len(like.values))
	found.usual = new(level)
	return found, step
}
