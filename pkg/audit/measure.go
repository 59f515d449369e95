package audit

// tally is what the database counts for one group in one slice of time.
type tally struct {
	// counted are the rows that a question is about, and others the rest of its ratio's denominator.
	counted, others int64
	// flagged are the rows that a notice must mention.
	flagged int64
	// clients is a distinct count. Unlike the rest, it cannot be added up from slices or from groups.
	clients int64
}

func (t tally) plus(other tally) tally {
	return tally{t.counted + other.counted, t.others + other.others, t.flagged + other.flagged, t.clients + other.clients}
}

// Measure is the number that a series or a total shows.
type Measure struct {
	Name, Meaning string
	Unit          Unit

	numerator func(tally) int64
	divisor   divisor
	// distinct is set if the numerator reads tally.clients.
	distinct bool
	// success is set if a low value is the bad one.
	success bool
}

// Unit is what a measure's numbers stand for.
type Unit int

// The units.
const (
	Count Unit = iota
	PerSecond
	// Fraction runs from 0 to 1.
	Fraction
)

type divisor int

const (
	byNothing divisor = iota
	bySeconds
	// byWhole is counted plus others.
	byWhole
	byActiveClients
)

// IsRatio reports whether the measure is a part of a whole.
func (m Measure) IsRatio() bool { return m.divisor == byWhole }

// additive reports whether the values of groups can be summed.
func (m Measure) additive() bool {
	return !m.distinct && (m.divisor == byNothing || m.divisor == bySeconds)
}

// value is nil where it is undefined. base is the tally of the group that the measure divides by.
func (m Measure) value(own, base tally, millis int64) *float64 {
	denominator := 1.0
	switch m.divisor {
	case bySeconds:
		denominator = float64(millis) / 1000
	case byWhole:
		denominator = float64(whole(base))
	case byActiveClients:
		denominator = float64(base.clients)
	case byNothing:
	}
	if denominator == 0 {
		return nil
	}
	return new(float64(m.numerator(own)) / denominator)
}

func counted(t tally) int64 { return t.counted }
func whole(t tally) int64   { return t.counted + t.others }
