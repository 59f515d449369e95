package fleet

import (
	"iter"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// When each client is connected follows from its number alone. Consumers are numbered after devices.

const (
	// Every client first connects within so many seconds of the fleet's start.
	arrivalSeconds = 300
	// One client in so many is restless. The others never reconnect, as in a healthy fleet.
	restlessIn = 10

	// StormLength holds the waves. In each, every restless client loses its connection, and is back before the wave ends.
	StormLength = waves * waveLength
	waves       = 20
	waveLength  = 30 * timegrid.Second
	mostAway    = 14 * timegrid.Second
	// Outages start in so many seconds of a wave.
	outageSeconds = 15
	// waveShift moves each client's second from one wave to the next.
	waveShift = 7
	// One in so many is back before the broker has noticed, and so replaces its own connection.
	takeoverIn = 10
)

func (f Fleet) clients() int { return f.Devices + f.Consumers }

// restless is the nth such client. Its place among its ten moves, or they would all be of one region.
func restless(n int) int { return n*restlessIn + n%restlessIn }

func (f Fleet) restlessClients() int {
	n := f.clients() / restlessIn
	if restless(n) < f.clients() {
		n++
	}
	return n
}

// routineSeconds is how often a restless client reconnects.
func (f Fleet) routineSeconds() int64 {
	if f.IsStormy() {
		return 9 * 3600
	}
	return 6 * 3600
}

// Arrivals is the time in which the clients first connect.
func (f Fleet) Arrivals() timegrid.Span {
	return timegrid.Span{From: f.Start, To: f.Start + arrivalSeconds*timegrid.Second}
}

// isRoutine reports whether a turn to reconnect is taken. None is among the arrivals or in the storm.
func (f Fleet) isRoutine(turn int64) bool {
	return turn > f.Arrivals().To && !f.Storm.Holds(turn)
}

func (f Fleet) arrival(client int) int64 {
	return f.Start + int64(client)*arrivalSeconds*timegrid.Second/int64(f.clients())
}

// outage is the time that the nth restless client is away in a wave. It is empty for a takeover.
func (f Fleet) outage(n, wave int) timegrid.Span {
	draws := f.draws(n, 1+wave)
	second := (n + wave*waveShift) % outageSeconds
	// The rows of a takeover lie either side of its instant, and stay within the second.
	from := f.Storm.From + int64(wave)*waveLength + int64(second)*timegrid.Second + 1 + int64(draws.Uint64()%990)
	if draws.Uint64()%takeoverIn == 0 {
		return timegrid.Span{From: from, To: from}
	}
	return timegrid.Span{From: from, To: from + timegrid.Second + int64(draws.Uint64()%uint64(mostAway-timegrid.Second))}
}

// connection gives the start of a client's newest connection at an instant, and whether it is still open.
func (f Fleet) connection(client int, at int64) (since int64, open bool) {
	n, since := client/restlessIn, f.arrival(client)
	if at < since || client != restless(n) {
		return since, at >= since
	}
	period, phase := f.routineSeconds()*timegrid.Second, int64(n)*f.routineSeconds()/int64(f.restlessClients())*timegrid.Second
	turn := phase + timegrid.RoundDown(at-phase, period)
	// A routine disconnect is a millisecond before its turn.
	open = at+1 != turn+period || !f.isRoutine(at+1)
	if f.Storm.Holds(turn) {
		turn -= period
	}
	if f.isRoutine(turn) {
		since = turn
	}
	if !f.IsStormy() || at < f.Storm.From || since >= f.Storm.To {
		return since, open
	}
	newest := min(int((at-f.Storm.From)/waveLength), waves-1)
	for wave := max(newest-1, 0); wave <= newest; wave++ {
		switch outage := f.outage(n, wave); {
		case at >= outage.To:
			since = outage.To
		case at >= outage.From:
			return since, false
		}
	}
	return since, open
}

// Connected gives the connect of each device and consumer that is connected at the end of a range.
func (f Fleet) Connected(end int64) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for client := range f.clients() {
			if since, open := f.connection(client, end-1); open && !yield(f.who(client, since, since)) {
				return
			}
		}
	}
}

// Online counts those.
func (f Fleet) Online(end int64) (count int) {
	for range f.Connected(end) {
		count++
	}
	return count
}
