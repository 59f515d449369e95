package dashboards_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
)

// office has 40 publishes and 20 denials a minute from 08:00 to 18:00 on working days, half as many then at weekends, and
// a fifth at night. It writes the minutes that a rule may read at an instant, on that day and the week before it.
func office(at time.Time, days int, publishes, denials float64) *traffic {
	var f traffic
	for back := range days + 1 {
		for _, hours := range []time.Duration{-1, 0, 1} {
			for minute := time.Duration(-26); minute < 0 && (back > 0 || hours == 0); minute++ {
				start := at.Add(time.Duration(-24*back)*time.Hour + hours*time.Hour + minute*time.Minute)
				share := 1.0
				if start.Hour() < 8 || start.Hour() >= 18 {
					share = 0.2
				} else if start.Weekday() == time.Saturday || start.Weekday() == time.Sunday {
					share = 0.5
				}
				for result, count := range map[string]float64{"allow": 40 * share, "deny": 20 * share} {
					if back == 0 {
						count *= map[string]float64{"allow": publishes, "deny": denials}[result]
					}
					for f.at = start.Add(50 * time.Second); count >= 1; count-- {
						f.check(device(int(count)), result)
					}
				}
			}
		}
	}
	return &f
}

func TestNoWeekendOrClockChangeFiresARuleAndAnIncidentThenDoes(t *testing.T) {
	rules := slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Title != "Unusual denials" && r.Title != "Unusually few publishes" })
	for i, one := range []struct {
		zone, at string
		days     int
		troubled bool
	}{
		{"UTC", "2025-06-14 12:00", 6, false},
		{"UTC", "2025-06-14 12:00", 7, true},
		{"UTC", "2025-06-16 12:00", 3, false},
		{"America/Los_Angeles", "2025-06-15 17:40", 7, false},
		{"Asia/Tokyo", "2025-06-14 08:40", 6, false},
		// The day on which clocks change, and the Monday after.
		{"Europe/Berlin", "2025-03-30 08:40", 7, false},
		{"Europe/Berlin", "2025-03-31 08:40", 6, false},
		{"America/New_York", "2025-11-03 18:40", 6, false},
		{"America/New_York", "2025-11-03 07:40", 6, false},
		{"Europe/Berlin", "2025-03-31 12:00", 6, true},
	} {
		t.Run(fmt.Sprint(one), func(t *testing.T) {
			t.Parallel()
			zone, err := time.LoadLocation(one.zone)
			require.NoError(t, err)
			at, err := time.ParseInLocation("2006-01-02 15:04", one.at, zone)
			require.NoError(t, err)
			f, want := office(at, one.days, 1, 1), []string(nil)
			if one.troubled {
				f, want = office(at, one.days, 0.5, 3), []string{"Unusual denials", "Unusually few publishes"}
			}
			database, err := server.CreateDatabase(t.Context(), fmt.Sprint("office_", i), recording.FullLinkTable(f.rows...))
			require.NoError(t, err)
			holding, _ := (&scheduler{source: open(t, database.Settings(nil)), rules: rules}).tick(t, at)
			require.ElementsMatch(t, want, slices.Collect(maps.Keys(holding)))
		})
	}
}

func TestMissedReportsFiresForAsLongAsADeviceIsSilent(t *testing.T) {
	const silent = 30
	stopped, later := time.Date(2025, 6, 2, 12, 0, 0, 0, time.UTC), []time.Duration{10 * time.Minute, 2 * time.Hour, 9 * 24 * time.Hour}
	f := traffic{at: stopped}
	for number := range silent {
		f.check(fmt.Sprint("silent-", number), "allow")
	}
	for _, since := range later {
		for minute := time.Duration(-10); minute < 0; minute++ {
			f.at = stopped.Add(since + minute*time.Minute)
			f.check("steady", "allow")
		}
	}
	database, err := server.CreateDatabase(t.Context(), "silent", recording.FullLinkTable(f.rows...))
	require.NoError(t, err)
	grafana := scheduler{source: open(t, database.Settings(nil)), rules: slices.DeleteFunc(shippedRules(t), func(r rule) bool { return r.Title != "Missed reports" })}
	grafana.rules[0].IsPaused = false
	for i, since := range later {
		holding, firing := grafana.tick(t, stopped.Add(since))
		require.Len(t, slices.DeleteFunc(slices.Collect(maps.Keys(holding)), func(key string) bool { return !strings.Contains(key, "silent") }), silent, since)
		require.Len(t, firing, min(i, 1)*silent, since)
	}
}
