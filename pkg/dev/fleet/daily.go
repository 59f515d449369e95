package fleet

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Daily is a seeded fleet with a daily rhythm. Its busiest hour has 2.3 times the events of its quietest, and each day
// differs from the next by about 5%. Each kind of event also has 12 bursts a day, of 1 or 2 minutes at 2 to 10 times the rate.
type Daily struct {
	Seed    uint64
	Devices int
	// Publishes and Troubles are the events of a minute in the quietest hour. There are so many of each kind of trouble.
	Publishes, Troubles float64
	// Every, unless it is 0, has each device also report once in so many minutes.
	Every int64
	// HasMisfits has one device try a forbidden topic with each report, and another an old password as often.
	HasMisfits bool
	// HasCommands sends one device a command each minute.
	HasCommands bool
	// IsWhole adds the rows that a broker writes around each event: checks, deliveries, acks, logins and subscribes.
	IsWhole bool
	Surges  []Surge
	// RollOut, unless it is 0, is when a fifth of the devices begin to get BadFirmware. That takes an hour.
	RollOut int64
}

// Surge multiplies the rates for a time, in which there are no bursts.
type Surge struct {
	timegrid.Span
	Publishes, Troubles float64
	// Flood is the publishes that the first device adds, as a multiple of the fleet's. Delay holds back one delivery in five.
	Flood float64
	Delay int64
}

// BadFirmware loses its connection a few times every 20 minutes, and one in ten of its devices never comes back. It
// acknowledges commands, and never replies.
const BadFirmware = "2.4.0"

// DailyTable has the columns of the recommended rule.
var DailyTable = func() Layout {
	table := recording.RecommendedTable()
	table.Name, table.Options = "simulated_fleet", "'append_mode'='true'"
	return Layout{table, event.All, fullLinkCell}
}()

func (d Daily) dice(purpose, n int64) *rand.Rand {
	return rand.New(rand.NewPCG(d.Seed<<8|uint64(purpose), uint64(n)*0x9E3779B97F4A7C15))
}

// The purposes of dice. Each kind of event has two of its own after these.
const (
	forProfiles = iota
	forUpgrades
	forDays
	forCrashes
	forKinds
	forMessages = 253
	forDetails  = 254
	forCommands = 255
)

// batchShares are percentages.
var batchShares = []int{1, 2, 3, 5, 8, 12, 17, 22, 30}

// Traits are a device's properties before any roll-out, by field.
func (d Daily) Traits(device int) map[string]string {
	draw, batch := d.dice(forProfiles, int64(device)), 0
	for percent := draw.IntN(100); percent >= batchShares[batch]; batch++ {
		percent -= batchShares[batch]
	}
	return map[string]string{
		"client.attr.batch": fmt.Sprint("b", batch), "client.attr.fw": []string{"1.9.0", "2.1.0", "2.2.0", "2.3.1"}[draw.IntN(4)],
		"client.attr.model": fmt.Sprintf("tx-%d00", 1+draw.IntN(8)), "client.username": fmt.Sprintf("site-%02d", draw.IntN(20)),
	}
}

// upgrade gives the time at which a device gets the bad firmware, and whether it dies of that.
func (d Daily) upgrade(device int) (at int64, dies bool) {
	if draw := d.dice(forUpgrades, int64(device)); d.RollOut != 0 && draw.IntN(5) == 0 {
		return d.RollOut + draw.Int64N(timegrid.Hour), draw.IntN(10) == 0
	}
	return math.MaxInt64, false
}

// Event is one of a device's. Only a connect has attributes.
func (d Daily) Event(device int, at int64, kind event.Kinds, reason string) Event {
	e := Event{At: at, Kind: kind, Reason: reason, Client: Device(device), Peer: address(device, 40_000), device: device}
	if kind == event.Connected {
		traits := d.Traits(device)
		if upgraded, _ := d.upgrade(device); at >= upgraded {
			traits["client.attr.fw"] = BadFirmware
		}
		e.User, e.ConnectedAt = traits["client.username"], at
		e.Profile = Profile{fmt.Sprintf(`{"fw":%q,"model":%q,"batch":%q}`, traits["client.attr.fw"], traits["client.attr.model"], traits["client.attr.batch"]), "true", "0", "5"}
	}
	return e
}

// rate is that of a kind of event in a minute, as a multiple of the quietest hour's.
func (d Daily) rate(kind, minute int64, of func(Surge) float64) float64 {
	const minutesInDay, burstsInDay = 24 * 60, 12
	usual := (1 - 0.4*math.Cos(2*math.Pi*float64(minute)/minutesInDay)) / 0.6 * math.Exp(0.05*d.dice(forDays, minute/minutesInDay).NormFloat64())
	for _, surge := range d.Surges {
		if surge.Holds(minute * timegrid.Minute) {
			return usual * of(surge)
		}
	}
	for age := range int64(2) {
		if draw := d.dice(forKinds+2*kind, minute-age); draw.IntN(minutesInDay) < burstsInDay && draw.Int64N(2) >= age {
			usual *= 2 + 8*draw.Float64()
		}
	}
	return usual
}

// Each hands over the events of a span of whole minutes. A reconnect can come up to 2 seconds later.
func (d Daily) Each(span timegrid.Span, emit func(Event)) {
	bare := emit
	if d.IsWhole {
		emit = d.made(emit)
	}
	if d.RollOut != 0 {
		emit, bare = d.withoutTheDead(emit), d.withoutTheDead(bare)
	}
	reconnect := func(device int, at int64, reason string) {
		emit(d.Event(device, at, event.Disconnected, reason))
		emit(d.Event(device, at+2000, event.Connected, ""))
	}
	message := func(device int, at int64, kind event.Kinds, reason string) Event {
		e := d.Event(device, at, kind, reason)
		e.Topic, e.Publisher, e.ID = "fleet/"+e.Client+"/telemetry", e.Client, fmt.Sprintf("%016X%016X", at*1000, device)
		return e
	}
	kinds := []func(device int, at int64){
		func(device int, at int64) { emit(message(device, at, event.Published, "")) },
		func(device int, at int64) { emit(message(device, at, event.DeliveryDropped, event.QueueFull)) },
		func(device int, at int64) { emit(d.Event(device, at, 0, "").checked("admin/all", event.Deny)) },
		func(device int, at int64) {
			if d.HasMisfits {
				device = d.Devices + 1 // The others are connected.
			}
			emit(d.Event(device, at, event.Connack, "not_authorized"))
		},
		func(device int, at int64) { reconnect(device, at, "tcp_closed") },
	}
	for minute := span.From / timegrid.Minute; minute < span.To/timegrid.Minute; minute++ {
		for kind, happen := range kinds {
			rate := d.Troubles * d.rate(int64(kind), minute, func(s Surge) float64 { return s.Troubles })
			if kind == 0 {
				rate = d.Publishes * d.rate(0, minute, func(s Surge) float64 { return s.Publishes })
			}
			draw := d.dice(forKinds+2*int64(kind)+1, minute)
			for part := draw.ExpFloat64() / rate; part < 1; part += draw.ExpFloat64() / rate {
				happen(draw.IntN(d.Devices), minute*timegrid.Minute+int64(part*float64(timegrid.Minute)))
			}
		}
		d.report(minute, kinds[0], kinds[2], kinds[3])
		if d.routine(minute, reconnect); d.HasCommands {
			d.command(minute, bare)
		}
		for _, surge := range d.Surges {
			count := int64(surge.Flood * d.Publishes * d.rate(0, minute, func(Surge) float64 { return 1 }))
			for n := int64(0); n < count && surge.Holds(minute*timegrid.Minute); n++ {
				kinds[0](0, minute*timegrid.Minute+n*timegrid.Minute/count)
			}
		}
	}
}

const deniedDevice = 7

// report has those devices publish whose turn it is. Each keeps to its own second.
func (d Daily) report(minute int64, publish, deny, refuse func(device int, at int64)) {
	for device := int64(0); d.Every != 0 && device < int64(d.Devices); device++ {
		if at := minute*timegrid.Minute + 5*timegrid.Second + device*487%(50*timegrid.Second); device%d.Every == minute%d.Every {
			if publish(int(device), at); d.HasMisfits && device == deniedDevice {
				deny(deniedDevice, at+timegrid.Second)
			} else if d.HasMisfits && device == 0 {
				refuse(0, at)
			}
		}
	}
}

func (d Daily) command(minute int64, emit func(Event)) {
	draw := d.dice(forCommands, minute)
	device, at, outcome := draw.IntN(d.Devices), minute*timegrid.Minute+draw.Int64N(50*timegrid.Second), fateOfCommand(draw)
	if upgraded, dies := d.upgrade(device); dies && at-timeToDie >= upgraded {
		outcome = event.OutcomeNotSent
	} else if at >= upgraded {
		outcome = event.OutcomeUnanswered
	}
	target := d.Event(device, at, 0, "")
	if d.IsWhole {
		target = d.named(target)
	}
	command(target, outcome, draw, emit)
}

const timeToDie = 10 * timegrid.Minute

// routine has each device reconnect once a day, and as the roll-out makes it.
func (d Daily) routine(minute int64, reconnect func(device int, at int64, reason string)) {
	start := minute * timegrid.Minute
	for device := int(minute % (24 * 60)); device < d.Devices; device += 24 * 60 {
		reconnect(device, start, "normal")
	}
	crashes := d.dice(forCrashes, minute)
	for device := 0; d.RollOut != 0 && start+timegrid.Minute > d.RollOut && device < d.Devices; device++ {
		upgraded, dies := d.upgrade(device)
		if last := upgraded + timeToDie - 1; dies && timegrid.RoundDown(last, timegrid.Minute) == start {
			reconnect(device, last, event.KeepaliveTimeout) // The connect is after its death, and is left out.
		}
		if timegrid.RoundDown(upgraded, timegrid.Minute) == start {
			reconnect(device, upgraded, "normal")
		} else if upgraded < start && crashes.IntN(7) == 0 {
			reconnect(device, start+56*timegrid.Second+crashes.Int64N(timegrid.Second), event.KeepaliveTimeout) // No report or command is under way then.
		}
	}
}

func (d Daily) withoutTheDead(emit func(Event)) func(Event) {
	deaths := map[string]int64{}
	for device := range d.Devices {
		if at, dies := d.upgrade(device); dies {
			deaths[Device(device)] = at + timeToDie
		}
	}
	return func(e Event) {
		if death, dies := deaths[e.Client]; !dies || e.At < death {
			emit(e)
		}
	}
}

// Load creates DailyTable, and fills it with a span of whole minutes and with any further events.
func (d Daily) Load(ctx context.Context, database Loader, span timegrid.Span, out io.Writer, more ...Event) error {
	perMinute := d.Publishes + 5*d.Troubles + 1
	if d.Every != 0 {
		perMinute += float64(int64(d.Devices) / d.Every)
	}
	if d.IsWhole {
		perMinute *= 4
	}
	// A batch has about half a million rows.
	length := min(timegrid.RoundUp(int64(250_000/perMinute)*timegrid.Minute, timegrid.Hour), timegrid.Day)
	var batches []timegrid.Span
	for from := span.From; from < span.To; from += length {
		batches = append(batches, timegrid.Span{From: from, To: from + length}.Within(span))
	}
	return load(ctx, database, DailyTable, batches, func(batch timegrid.Span, emit func(Event)) {
		d.Each(batch, emit)
		for _, e := range more {
			if batch.Holds(e.At) {
				emit(e)
			}
		}
	}, out)
}

// LoadEvents creates DailyTable, and fills it with just these.
func LoadEvents(ctx context.Context, database Loader, events []Event, out io.Writer) error {
	return load(ctx, database, DailyTable, make([]timegrid.Span, 1), func(_ timegrid.Span, emit func(Event)) {
		for _, e := range events {
			emit(e)
		}
	}, out)
}
