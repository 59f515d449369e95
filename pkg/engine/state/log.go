package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// log is one version of what is known of a table's clients. Once a question has it, it does not change.
type log struct {
	texts *dictionary
	// The checkpoint stands for the rows before the horizon, which is a whole hour. The tail has every row from there on.
	checkpoint, tail chain
	horizon          int64
	lapses           lapses
	// minutes are those of the tail that have rows, in order. foldedHours counts the rows of each hour before them.
	minutes     []minute
	foldedHours counts
	// compactBytes is the size that the dictionary had when all of it was last in use.
	compactBytes int64

	// The losses that were noticed before judgedUntil are final. The others are looked for again once the tail has changed.
	losses      []*Loss
	judgedUntil int64
	isJudged    bool
}

// minute is where the rows of one begin in the tail.
type minute struct {
	start int64
	first uint32
}

// counts has the number of rows in some slices of time, by their starts.
type counts map[int64]int64

// firstDifference is the start of the earliest slice in which two counts differ, or Never.
func (c counts) firstDifference(other counts) int64 {
	first := int64(Never)
	for _, one := range []counts{c, other} {
		for start := range one {
			if c[start] != other[start] {
				first = min(first, start)
			}
		}
	}
	return first
}

func (c counts) sum() (rows int64) {
	for _, count := range c {
		rows += count
	}
	return rows
}

func newLog() *log { return &log{texts: &dictionary{}, checkpoint: newChain(), tail: newChain()} }

func (l *log) bytes() int64 {
	return l.texts.bytes() + l.checkpoint.bytes() + l.tail.bytes() + l.lapses.bytes()
}

// lastClient is the highest number that may have a row.
func (l *log) lastClient() uint32 {
	return uint32(max(len(l.checkpoint.newest), len(l.tail.newest), 1) - 1)
}

// minuteAt is the index of the first minute that starts at or after a time.
func (l *log) minuteAt(millis int64) int {
	index, _ := slices.BinarySearchFunc(l.minutes, millis, func(one minute, at int64) int { return cmp.Compare(one.start, at) })
	return index
}

// placeOf is where the minute with an index begins, or the tail's end.
func (l *log) placeOf(index int) uint32 {
	if index == len(l.minutes) {
		return l.tail.end
	}
	return l.minutes[index].first
}

// placeAt is where the rows from a whole minute on begin.
func (l *log) placeAt(millis int64) uint32 { return l.placeOf(l.minuteAt(millis)) }

// end is that of the last minute that has rows, or the horizon.
func (l *log) end() int64 {
	if len(l.minutes) == 0 {
		return l.horizon
	}
	return l.minutes[len(l.minutes)-1].start + timegrid.Minute
}

// count counts the rows of a span by the minute or by the hour. Folded time is known only by the hour.
func (l *log) count(span timegrid.Span, width int64) counts {
	found := counts{}
	for hour, rows := range l.foldedHours {
		if span.Holds(hour) {
			found[hour] = rows
		}
	}
	for i := l.minuteAt(span.From); i < len(l.minutes) && l.minutes[i].start < span.To; i++ {
		found[timegrid.RoundDown(l.minutes[i].start, width)] += int64(l.placeOf(i+1) - l.placeOf(i))
	}
	return found
}

// rowsOf appends a client's rows in a span, oldest first. One that the broker sent twice comes once.
func (l *log) rowsOf(client uint32, span timegrid.Span, rows []Row) []Row {
	for _, part := range []*chain{&l.tail, &l.checkpoint} {
		for place := part.newestOf(client); place >= part.first; {
			one := part.at(place)
			if span.Holds(one.at.millis()) && (len(rows) == 0 || one.compare(rows[len(rows)-1].record) != 0) {
				rows = append(rows, Row{one, l.texts})
			}
			place = one.previous
		}
	}
	slices.Reverse(rows)
	return rows
}

// before gives the version without the rows from a whole minute on, which must not be before the horizon. Rows can be added to it.
func (l *log) before(millis int64) *log {
	earlier, kept := *l, l.minuteAt(millis)
	earlier.tail, earlier.minutes = l.tail.fork(l.placeOf(kept)), slices.Clone(l.minutes[:kept])
	earlier.judgedUntil, earlier.isJudged = min(l.judgedUntil, millis-judgedAfter), false
	return &earlier
}

// arrival is a record that is not in a log yet. Until it is, previous holds its client.
type arrival = record

// add takes the rows of some whole minutes that follow the log's.
func (l *log) add(batches ...[]arrival) {
	minuteOf := func(one *arrival) int64 { return timegrid.RoundDown(one.at.millis(), timegrid.Minute) }
	var order []*arrival
	for _, rows := range batches {
		order = slices.Grow(order, len(rows))
		for i := range rows {
			order = append(order, &rows[i])
		}
	}
	// With a minute's rows in the order of their clients, a pass over the fleet reads memory nearly in order.
	slices.SortFunc(order, func(a, b *arrival) int {
		if first, second := minuteOf(a), minuteOf(b); first != second {
			return cmp.Compare(first, second)
		} else if a.previous != b.previous {
			return cmp.Compare(a.previous, b.previous)
		}
		return a.compare(b)
	})
	for _, one := range order {
		if last := len(l.minutes) - 1; last < 0 || l.minutes[last].start != minuteOf(one) {
			l.minutes = append(l.minutes, minute{minuteOf(one), l.tail.end})
		}
		l.tail.add(one.previous, *one)
	}
}

// folded gives the version whose horizon is a later whole hour.
func (l *log) folded(horizon int64, by rules) *log {
	next := *l
	next.checkpoint, next.horizon, next.lapses = newChain(), horizon, l.lapsesAt(horizon, by)
	by.span, by.withSubscriptions = timegrid.Span{From: horizon, To: horizon}, true
	var history History
	var kept []record
	for client := uint32(1); client <= l.lastClient(); client++ {
		history.replay(l, client, by)
		kept = history.checkpoint(kept[:0])
		for _, one := range kept {
			next.checkpoint.add(client, one)
		}
	}
	next.foldedHours = l.count(timegrid.Span{To: horizon}, timegrid.Hour)
	maps.DeleteFunc(next.foldedHours, func(hour, _ int64) bool { return hour+timegrid.Hour <= by.oldest })
	next.tail, next.minutes = l.tail.since(l.placeAt(horizon)), slices.Clone(l.minutes[l.minuteAt(horizon):])
	if next.compactBytes == 0 {
		next.compactBytes = l.texts.bytes()
	}
	// Visitors' ids and old addresses would otherwise stay for ever, and places would run out.
	if l.texts.bytes() > 2*next.compactBytes || next.tail.end > 1<<31 {
		return next.compacted()
	}
	return &next
}

// compacted gives the version with a dictionary of its own, which has only the texts that are in use.
func (l *log) compacted() *log {
	next := *l
	next.texts = &dictionary{}
	copyOf := func(old *chain) chain {
		fresh := newChain()
		for i, client := range old.owners() {
			fresh.add(next.texts.clients.Number(l.texts.clients.Text(client)), next.texts.adopt(Row{old.at(old.first + uint32(i)), l.texts}))
		}
		return fresh
	}
	next.checkpoint, next.tail, next.minutes = copyOf(&l.checkpoint), copyOf(&l.tail), slices.Clone(l.minutes)
	for i := range next.minutes {
		next.minutes[i].first -= l.tail.first - next.tail.first
	}
	next.compactBytes = next.texts.bytes()
	return &next
}
