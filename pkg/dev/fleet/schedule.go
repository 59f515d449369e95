package fleet

import "github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"

// When each client of a stormy fleet is connected follows from its number alone. Consumers are numbered after devices.

const (
	// A client reconnects this often, unless its turn falls in the storm.
	routineSeconds = 9 * 3600

	// StormLength holds two waves. In each, every client loses its connection once, and is back before the wave ends.
	StormLength = waves * waveSeconds * timegrid.Second
	waves       = 2
	waveSeconds = 300
	mostAway    = 14 * timegrid.Second
	// Outages start in so many seconds of a wave.
	outageSeconds = waveSeconds - 15
	// waveShift moves each client's second from one wave to the next.
	waveShift = 97
	// One in so many is back before the broker has noticed, and so replaces its own connection.
	takeoverIn = 10
)

func (f Fleet) clients() int { return f.Devices + f.Consumers }

// outage is the time that a client is away in a wave. It is empty for a takeover.
func (f Fleet) outage(client, wave int) timegrid.Span {
	draws := f.draws(client, 1+wave)
	second := wave*waveSeconds + (client+wave*waveShift)%outageSeconds
	// The rows of a takeover lie either side of its instant, and stay within the second.
	from := f.Storm.From + int64(second)*timegrid.Second + 1 + int64(draws.Uint64()%990)
	if draws.Uint64()%takeoverIn == 0 {
		return timegrid.Span{From: from, To: from}
	}
	return timegrid.Span{From: from, To: from + timegrid.Second + int64(draws.Uint64()%uint64(mostAway-timegrid.Second))}
}

// connection gives the start of a client's newest connection at an instant, and whether it is still open.
func (f Fleet) connection(client int, at int64) (since int64, open bool) {
	const period = routineSeconds * timegrid.Second
	phase := int64(client) * routineSeconds / int64(f.clients()) * timegrid.Second
	if since = phase + timegrid.RoundDown(at-phase, period); f.Storm.Holds(since) {
		since -= period
	}
	if at < f.Storm.From || since >= f.Storm.To {
		return since, true
	}
	for wave := range waves {
		switch outage := f.outage(client, wave); {
		case at >= outage.To:
			since = outage.To
		case at >= outage.From:
			return since, false
		}
	}
	return since, true
}

// Online counts a stormy fleet's devices and consumers that are connected at the end of a range in its storm.
func (f Fleet) Online(end int64) (count int) {
	for client := range f.clients() {
		if _, open := f.connection(client, end-1); open {
			count++
		}
	}
	return count
}
