package dashboards_test

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/columnstore"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// The trials plant trouble in simulated fleets, and count how often the shipped rules and panels are right.

var fullTrials = flag.Bool("trials", false, "run the trials at full length, on three fleets and DataFusion")

var trialFleets = []fleet.Daily{
	{Seed: 50, Devices: 50, Publishes: 40, Troubles: 4},
	{Seed: 5000, Devices: 5000, Publishes: 200, Troubles: 20},
	{Seed: 200_000, Devices: 200_000, Publishes: 500, Troubles: 50},
}

// trialStart is a midnight, the quietest time of a day.
var trialStart = time.Date(2025, 1, 6, 0, 0, 0, 0, time.UTC).UnixMilli()

// sized gives the first in a short run, and the second in a full one.
func sized[T any](short, full T) T {
	if *fullTrials {
		return full
	}
	return short
}

func eachFleet(t *testing.T, short int, trial func(*testing.T, fleet.Daily)) {
	for _, one := range sized(trialFleets[short:short+1], trialFleets) {
		t.Run(fmt.Sprint(one.Devices), func(t *testing.T) { trial(t, one) })
	}
}

func loadTrial(t *testing.T, simulated fleet.Daily, span timegrid.Span, more ...fleet.Event) *source {
	database, err := server.CreateDatabase(t.Context(), strings.ToLower(strings.ReplaceAll(t.Name(), "/", "_")))
	require.NoError(t, err)
	var loader fleet.Loader = database
	if *fullTrials {
		store, err := columnstore.Start(t.Context(), t.TempDir(), 2)
		require.NoError(t, err)
		t.Cleanup(store.Stop)
		database, err = testdb.Attach(t.Context(), store.Port, "")
		require.NoError(t, err)
		loader = store
	}
	require.NoError(t, simulated.Load(t.Context(), loader, span, io.Discard, more...))
	s := open(t, database.Settings(map[string]any{"timeoutSeconds": 600, "cacheMegabytes": 512}))
	s.later = time.UnixMilli(span.To + timegrid.Hour)
	return s
}

// firings gives the times at which a rule begins to fire, if it runs each minute. Between two runs that are a pending
// time apart and find nothing, it cannot fire, so those in between are spared.
func (r rule) firings(t *testing.T, s *source, span timegrid.Span) (times []int64) {
	pending, err := time.ParseDuration(r.For)
	require.NoError(t, err)
	holds := func(at int64) bool {
		if s.now = time.UnixMilli(at); at < span.From || at > span.To {
			return false
		}
		breaching, fallback := r.breaches(t, s)
		require.NotContains(t, fallback, "error", r.Title)
		return len(breaching) > 0
	}
	for at := span.From; at <= span.To; at += pending.Milliseconds() + timegrid.Minute {
		if !holds(at) {
			continue
		}
		first := at
		for holds(first - timegrid.Minute) {
			first -= timegrid.Minute
		}
		for holds(at + timegrid.Minute) {
			at += timegrid.Minute
		}
		if at-first >= pending.Milliseconds() {
			times = append(times, first+pending.Milliseconds())
		}
		at += timegrid.Minute
	}
	return times
}

func TestTrialOfTheRulesThatNeedNoTuning(t *testing.T) {
	eachFleet(t, 0, func(t *testing.T, simulated fleet.Daily) {
		calmFrom := trialStart + sized(3, int64(6))*timegrid.Day + timegrid.Hour
		calm := timegrid.Span{From: calmFrom, To: calmFrom + sized(2*timegrid.Hour, 7*timegrid.Day)}
		// A full trial has surges at all times of one day.
		for i := range sized(int64(2), 36) {
			from := calm.To + 20*timegrid.Minute + i*40*timegrid.Minute
			simulated.Surges = append(simulated.Surges, fleet.Surge{Span: timegrid.Span{From: from, To: from + 12*timegrid.Minute}, Publishes: 0.5, Troubles: 3})
		}
		all := timegrid.Span{From: trialStart, To: simulated.Surges[len(simulated.Surges)-1].To}
		s := loadTrial(t, simulated, all)
		falseAlarms, caught, rules := 0, 0, slices.DeleteFunc(shippedRules(t), func(r rule) bool { return !strings.HasPrefix(r.Title, "Unusual") })
		require.Len(t, rules, 5)
		for _, r := range rules {
			if *fullTrials {
				// One series fills the cache with the minutes that the rule will read.
				counts := maps.Clone(r.Data[0].Model)
				counts["view"], counts["baseline"] = "series", nil
				for from := all.From; from < all.To; from += 2 * timegrid.Hour {
					require.NoError(t, s.ask(t, counts, time.UnixMilli(from), time.UnixMilli(from+2*timegrid.Hour), nil).Error)
				}
			}
			alarms, inTime := r.firings(t, s, calm), 0
			for _, surge := range simulated.Surges {
				inTime += min(len(r.firings(t, s, timegrid.Span{From: surge.From, To: surge.From + 10*timegrid.Minute})), 1)
			}
			t.Logf("%s: %d false alarms; fired within 10 minutes in %d of %d", r.Title, len(alarms), inTime, len(simulated.Surges))
			falseAlarms, caught = falseAlarms+len(alarms), caught+inTime
		}
		require.LessOrEqual(t, falseAlarms, sized(0, 1))
		require.GreaterOrEqual(t, 100*caught, 99*len(rules)*len(simulated.Surges))
	})
}

func TestTrialOfFloodsAndSlowDelivery(t *testing.T) {
	eachFleet(t, 0, func(t *testing.T, simulated fleet.Daily) {
		// Its back end sends a command each minute, and one of its deliveries in a hundred takes up to 20 seconds.
		simulated.IsWhole, simulated.HasCommands, simulated.Troubles, simulated.Publishes = true, true, 0, simulated.Publishes/sized(5.0, 2)
		calmFrom := trialStart + sized(3, int64(6))*timegrid.Day + timegrid.Hour
		calm := timegrid.Span{From: calmFrom, To: calmFrom + sized(3*timegrid.Hour, 7*timegrid.Day)}
		incidents := map[string][]timegrid.Span{}
		for i := range sized(int64(2), 24) {
			from := calm.To + 20*timegrid.Minute + i*timegrid.Hour
			surge, title := fleet.Surge{Span: timegrid.Span{From: from, To: from + 14*timegrid.Minute}, Publishes: 1, Flood: 10}, "Client floods"
			if i%2 == 1 {
				surge.Flood, surge.Delay, title = 0, 45*timegrid.Second, "Slow delivery"
			}
			simulated.Surges, incidents[title] = append(simulated.Surges, surge), append(incidents[title], surge.Span)
		}
		s := loadTrial(t, simulated, timegrid.Span{From: trialStart, To: simulated.Surges[len(simulated.Surges)-1].To + timegrid.Hour})
		for _, r := range slices.DeleteFunc(shippedRules(t), func(r rule) bool { return incidents[r.Title] == nil }) {
			require.Empty(t, r.firings(t, s, calm), r.Title)
			for _, surge := range simulated.Surges {
				own := slices.Contains(incidents[r.Title], surge.Span)
				require.Equal(t, own, r.firings(t, s, timegrid.Span{From: surge.From, To: surge.From + 12*timegrid.Minute}) != nil, "%s in the incident at %d", r.Title, surge.From)
				if s.now = time.UnixMilli(surge.To); own {
					breaching, _ := r.breaches(t, s)
					require.Len(t, breaching, 1)
					require.Regexp(t, `^`+fleet.Device(0)+` published \d+ |takes 45\d\d\d ms`, r.annotation(t, "summary", breaching[0]))
				}
			}
			t.Logf("%s: no false alarm; fired within 12 minutes in all %d", r.Title, len(incidents[r.Title]))
			delete(incidents, r.Title)
		}
		require.Empty(t, incidents)
	})
}

// planted is the clients that break off in one minute. Its trait is blank if they were drawn from all.
type planted struct {
	trait   string
	devices []int
	// faint is set if the draw hit the cohort at under 5 times the share of the rest.
	faint bool
}

// plantInCohort gives a cohort of 1% to 30% of the fleet 5 times the chance of the rest to be hit. At least 20 clients are hit,
// and as many of the cohort if it is large enough.
func plantInCohort(draw *rand.Rand, cohorts map[string][]int, devices int) planted {
	names := slices.Sorted(maps.Keys(cohorts))
	for {
		one := planted{trait: names[draw.IntN(len(names))]}
		cohort, inside := cohorts[one.trait], 0
		rate := min(float64(20+draw.IntN(60))/float64(len(cohort)), 1)
		for device := range devices {
			if _, isMember := slices.BinarySearch(cohort, device); isMember && draw.Float64() < rate {
				one.devices, inside = append(one.devices, device), inside+1
			} else if !isMember && draw.Float64() < rate/5 {
				one.devices = append(one.devices, device)
			}
		}
		if share := float64(len(cohort)) / float64(devices); share >= 0.01 && share <= 0.3 && inside >= min(20, len(cohort)) && len(one.devices) >= 20 {
			one.faint = inside*(devices-len(cohort)) < 5*(len(one.devices)-inside)*len(cohort)
			return one
		}
	}
}

func text(frame *data.Frame, field, row int) string {
	value, _ := frame.Fields[field].ConcreteAt(row)
	return fmt.Sprint(value)
}

func TestTrialOfTraits(t *testing.T) {
	eachFleet(t, 1, func(t *testing.T, simulated fleet.Daily) {
		simulated.Publishes, simulated.Troubles = 0, 0
		draw, cohorts, count := rand.New(rand.NewPCG(simulated.Seed, 0)), map[string][]int{}, sized(5, 100)
		for device := range simulated.Devices {
			for field, value := range simulated.Traits(device) {
				cohorts[field+" "+value] = append(cohorts[field+" "+value], device)
			}
		}
		var incidents []planted
		for range count {
			incidents = append(incidents, plantInCohort(draw, cohorts, simulated.Devices), planted{devices: draw.Perm(simulated.Devices)[:20+draw.IntN(min(simulated.Devices/2-19, 500))]})
		}
		// Where no cohort has 20 clients, most draws reach 20 only because the rest were unlucky. So more are added that were not.
		drawn := len(incidents)
		for 0.3*float64(simulated.Devices) < 20 && len(incidents) < drawn+count {
			if one := plantInCohort(draw, cohorts, simulated.Devices); !one.faint {
				incidents = append(incidents, one)
			}
		}
		var events []fleet.Event
		minuteOf := func(i int) int64 { return trialStart + timegrid.Day + int64(i)*timegrid.Minute }
		for i, one := range incidents {
			for _, device := range one.devices {
				events = append(events, simulated.Event(device, minuteOf(i), event.Disconnected, "tcp_closed"))
			}
		}
		v := viewer{source: loadTrial(t, simulated, timegrid.Span{From: trialStart, To: minuteOf(len(incidents))}, events...), table: fleet.DailyTable.Table}
		b, named, misnamed, empty := shipped(t)["emqx-audit-incident"], make([]int, 1+len(incidents[drawn:])/count), 0, 0
		panel := b.Panels[slices.IndexFunc(b.Panels, func(p panel) bool { return p.Title == "In common: Broken connections" })]
		for i, one := range incidents {
			v.during = &timegrid.Span{From: minuteOf(i), To: minuteOf(i + 1)}
			if found := v.see(t, b, panel.Targets[0]); isEmpty(found) && one.trait == "" {
				empty++
			} else if !isEmpty(found) && text(found[0], 0, 0)+" "+text(found[0], 1, 0) == one.trait {
				named[i/drawn]++
			} else if !isEmpty(found) && one.trait != "" {
				misnamed++
			}
		}
		t.Logf("of each %d in a cohort, it came first in %d, and another in %d of all; of %[1]d at random, nothing stood out in %[4]d", count, named, misnamed, empty)
		require.GreaterOrEqual(t, 100*min(named[len(named)-1], count-misnamed, empty), 95*count)
	})
}

func TestTrialOfGaps(t *testing.T) {
	eachFleet(t, 1, func(t *testing.T, simulated fleet.Daily) {
		const reports = 12
		simulated.Publishes, simulated.Troubles = 0, 0
		draw, skipped, total := rand.New(rand.NewPCG(simulated.Seed, 0)), map[string]string{}, 0
		var events []fleet.Event
		for device := range simulated.Devices {
			phase, missed := 12*timegrid.Second+draw.Int64N(timegrid.Minute), 0
			for report := range int64(reports) {
				if report > 0 && report < reports-3 && draw.IntN(200) == 0 || device == 0 && report == 4 {
					missed++
					continue
				}
				// Each report is early or late by up to a fifth of the period.
				events = append(events, simulated.Event(device, trialStart+phase+report*timegrid.Minute+draw.Int64N(24_001)-12_000, event.Published, ""))
			}
			if total += missed; missed > 0 {
				skipped[fleet.Device(device)] = fmt.Sprint(missed)
			}
		}
		s := loadTrial(t, simulated, timegrid.Span{From: trialStart, To: trialStart + timegrid.Hour}, events...)
		got := s.ask(t, map[string]any{"queryType": "gaps", "view": "totals", "groupBy": "clientid"}, time.UnixMilli(trialStart), time.UnixMilli(trialStart+reports*timegrid.Minute), nil)
		require.NoError(t, got.Error)
		found := map[string]string{}
		for row := range got.Frames[0].Rows() {
			found[text(got.Frames[0], 0, row)] = text(got.Frames[0], 1, row)
		}
		require.Equal(t, skipped, found)
		t.Logf("all %d skipped reports of %d devices were found, and no others", total, len(skipped))
	})
}
