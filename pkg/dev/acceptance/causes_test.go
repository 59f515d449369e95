package acceptance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestAdviceForOneAddressCoversBothCauses(t *testing.T) {
	found := askReport(t, "own-reconnect-advised-as-twins")(list("diagnose").where("clientid", "=", "tracker"))
	require.Equal(t, []string{"duplicateClientId"}, found.column("finding"))
	require.Regexp(t, "several devices share the id, give each one of its own.* one device, stop it opening a new connection", found.rows()[0]["advice"])
}

func TestAnIdleTimerIsKnownByTheSilence(t *testing.T) {
	s := newScene()
	s.keepalive = 900
	s.join(0, "sink", 0, "#")
	// Each session is given by its length, and by the silence that ends it. The will is checked as it ends.
	sessions := func(id string, every float64, lengthsAndSilences ...float64) {
		start := 0.0
		for pair := range slices.Chunk(lengthsAndSilences, 2) {
			s.join(start, id, 0)
			for at := start + pair[0] - pair[1]; at > start; at -= every {
				s.write(at, authz, id, "action", "publish", "result", "allow", "topic", "t")
			}
			s.write(start+pair[0]-0.001, authz, id, "action", "publish", "result", "allow", "topic", "will")
			s.leave(start+pair[0], id, "tcp_closed")
			start += pair[0] + 5
		}
	}
	sessions("busy", 10, 600, 5, 610, 5, 620, 5)
	sessions("nat", 10, 400, 300, 900, 310, 555, 303, 100, 2)
	sessions("half", 10, 400, 300, 900, 310, 555, 303, 100, 2, 100, 4, 100, 6)
	sessions("outlives-longer", 120, 700, 60, 800, 60, 900, 60)
	sessions("both", 10, slices.Concat(slices.Repeat([]float64{200, 100}, 6), slices.Repeat([]float64{50, 3}, 5))...)
	sessions("four-breaks", 10, 100, 1, 200, 2, 300, 3, 400, 4)
	sessions("listener", 1000, 600, 600, 600, 600, 600, 600)
	for at := 7.0; at < 1800; at += 20 {
		s.write(at, delivered, "listener", "id", fmt.Sprint(at), "topic", "t", "qos", 0)
	}
	for name, ask := range s.asks(t, 4000) {
		found := ask(findingsOf("idleTimer", "breaking").during(0, 3000))
		require.Equal(t, []string{"idleTimer | both", "idleTimer | nat", "breaking | half", "breaking | both"}, found.pick("finding", "clientid"), name)
		require.Contains(t, found.rows()[1]["evidence"], "3 of its 4 network disconnects followed a silence of 300 to 310 s", name)
		require.Contains(t, found.rows()[3]["evidence"], "broke 5 times", name)
		require.NotRegexp(t, "(?i)likely|NAT", found.rows()[2]["evidence"], name)
		// The first silence began before this range.
		require.Contains(t, ask(findingsOf("idleTimer").during(399, 3000)).column("clientid"), "nat", name)
	}
}

func TestGuessesAtOnePasswordAreOneFinding(t *testing.T) {
	s := newScene()
	login := func(at float64, id, user, ip, code string) {
		from := []any{"username", user, "peername", fmt.Sprint(ip, ":", 1+len(s.rows))}
		s.write(at, "client.check_authn_complete", id, append(from, "reason_code", code)...)
		if s.write(at, connack, id, append(from, "reason_code", code)...); code == "success" {
			s.write(at, connected, id, from...)
		}
	}
	const wrong = "bad_username_or_password"
	for _, user := range []string{"admin", "ops", "victim"} {
		login(-hour, user, user, "10.0.0.1", "success")
	}
	for i := range 90 {
		at := 10 + float64(i)
		login(at, fmt.Sprint("guess", i), "admin", fmt.Sprint("203.0.113.", i), wrong)
		if i < 12 {
			login(at, fmt.Sprint("try", i), "ops", "192.0.2.1", wrong)
			// The fleet's own password was changed.
			login(-hour, fmt.Sprint("own", i), "fleet", fmt.Sprint("10.0.1.", i), "success")
			login(at, fmt.Sprint("own", i), "fleet", fmt.Sprint("10.0.1.", i), wrong)
			// These were new, and were put right.
			login(at, fmt.Sprint("new", i), "batch", fmt.Sprint("10.0.2.", i), wrong)
			login(at+100, fmt.Sprint("new", i), "batch", fmt.Sprint("10.0.2.", i), "success")
		}
		if i < 10 {
			login(at, "victim", "victim", fmt.Sprint("198.18.0.", i), wrong)
		}
		if i < 9 {
			login(at, fmt.Sprint("few", i), "nine", fmt.Sprint("198.51.100.", i), wrong)
		}
	}
	login(200, "ops", "ops", "10.0.0.1", "success")
	login(300, "intruder", "admin", "203.0.113.7", "success")
	for name, ask := range s.asks(t, 2000) {
		found := ask(findingsOf("passwordGuessing").during(0, 400))
		require.Equal(t, []string{"critical | ", "warning | ", "warning | "}, found.pick("severity", "clientid"), name)
		require.Regexp(t, "User admin .* 90 times .* 90 client ids .* 90 addresses.* as intruder from 203.0.113.7", found.rows()[0]["evidence"], name)
		byUser := total("diagnose", "username", "severity").of("events").where("finding", "=", "passwordGuessing")
		require.Equal(t, map[string]any{"admin | warning": 90.0, "ops | warning": 12.0, "victim | warning": 10.0}, ask(byUser.during(0, 250)).totals(), name)

		failing := ask(total("diagnose", "clientid").where("finding", "=", "loginFailing").during(0, 400)).totals()
		require.Len(t, failing, 12+9+1, name)
		for id := range failing {
			require.Regexp(t, `^(own|few|victim)`, id, name)
		}
		require.Equal(t, []string{"passwordGuessing"}, ask(list("diagnose").where("clientid", "=", "guess3").during(0, 400)).column("finding"), name)
		require.Equal(t, 3.0+12+12+1, ask(total("clients").during(0, 400)).value(), name)
	}
}

func TestRowsThatCameTwiceChangeNoFinding(t *testing.T) {
	rows, _ := findingCases(t)
	once, twice := madeUp(t, rows...), madeUp(t, slices.Concat(rows, rows)...)
	for _, q := range []query{list("diagnose").during(0, 1000), total("diagnose", "finding").of("events").during(0, 1000)} {
		require.NotEmpty(t, once.ask(t, q).rows())
		require.Equal(t, once.ask(t, q).rows(), twice.ask(t, q).rows())
	}
}

// conduct is how the devices of a simulated fleet behave. Times are seconds.
type conduct struct {
	// life is the length of a session, which ends for the reason. away is the mean time until the next.
	life   func(*rand.Rand) float64
	reason string
	away   float64
	// every is the time between reports, or 0 for none. With isUneven it is their mean.
	every             float64
	isUneven          bool
	expiry, keepalive int
	// getsCommands makes the devices subscribers. has are the findings whose cause the fleet does have.
	getsCommands bool
	has          []string
}

const simulatedHours = 2

func (h conduct) simulate(s *scene, random *rand.Rand, id string) {
	const end = simulatedHours * hour
	s.keepalive = h.keepalive
	for at := 60 * random.Float64(); at < end; {
		left, back := at+h.life(random), h.away*(0.5+random.Float64())
		if !h.getsCommands {
			s.join(at, id, h.expiry)
		} else {
			s.join(at, id, h.expiry, "cmd/"+id)
			s.send(at+1, "server", "cmd/"+id, id)
			for i := range 6 {
				s.send(left+back*float64(i+1)/7, "server", "cmd/"+id, queued)
			}
		}
		for sent := at + 1; h.every > 0 && sent < min(left, end); {
			s.write(sent, authz, id, "action", "publish", "result", "allow", "topic", "t")
			if sent += h.every; h.isUneven {
				sent += h.every * (random.ExpFloat64() - 1)
			}
		}
		s.leave(left, id, h.reason)
		at = left + back
	}
}

func TestNoFindingNamesACauseThatAFleetLacks(t *testing.T) {
	const devices = 100
	atRandom := func(mean float64) func(*rand.Rand) float64 {
		return func(random *rand.Rand) float64 { return 2 + mean*random.ExpFloat64() }
	}
	about := func(length float64) func(*rand.Rand) float64 {
		return func(random *rand.Rand) float64 { return length * (1 + random.Float64()/30) }
	}
	breaks := []string{"breaking"}
	fleets := map[string]conduct{
		"crashes":        {life: atRandom(1500), reason: "tcp_closed", away: 10, every: 120, keepalive: 60, has: breaks},
		"uneven-crashes": {life: atRandom(1500), reason: "tcp_closed", away: 10, every: 300, isUneven: true, keepalive: 600, has: breaks},
		"silent-crashes": {life: atRandom(1500), reason: "ssl_closed", away: 10, keepalive: 60, has: breaks},
		"often-crashes":  {life: atRandom(400), reason: "tcp_closed", away: 30, keepalive: 0, has: breaks},
		"watchdog":       {life: about(2000), reason: "tcp_closed", away: 10, every: 200, keepalive: 600, has: breaks},
		"dead-links":     {life: atRandom(2000), reason: "keepalive_timeout", away: 60, keepalive: 60, has: []string{"keepaliveTimeouts"}},
		"sleepers":       {life: about(20), reason: "normal", away: 1500, expiry: 86_400, keepalive: 60, getsCommands: true},
		"roamers":        {life: atRandom(3000), reason: "takenover", away: 0, every: 600, keepalive: 60},
	}
	s := newScene()
	s.join(0, "server", 0)
	for name, one := range fleets {
		for i := range devices {
			one.simulate(s, rand.New(rand.NewPCG(uint64(len(name)), uint64(i))), fmt.Sprint(name, "/", i))
		}
	}
	table := s.table()
	table.Rows = slices.DeleteFunc(s.rows, func(r testdb.Row) bool { return r[testdb.Time].(int64) >= second(simulatedHours*hour) })
	found := openIn(t, newDatabase(t, table).Settings(nil), clockAt(second(3*hour), timegrid.DefaultPolicy)).ask(t, total("diagnose", "finding", "clientid").during(0, simulatedHours*hour))
	require.NotContains(t, found.noticeText(), "not checked")
	named := map[[2]string]int{}
	for labels := range found.totals() {
		finding, id, _ := strings.Cut(labels, " | ")
		fleet, _, _ := strings.Cut(id, "/")
		named[[2]string{fleet, finding}]++
	}
	t.Log(named)
	for key, count := range named {
		if !slices.Contains(fleets[key[0]].has, key[1]) {
			require.LessOrEqual(t, count, devices/100, key)
		}
	}
	require.Equal(t, devices, named[[2]string{"often-crashes", "breaking"}])
}

func TestSaveAndTestNamesTheRulesThatDropsAloneCannotFeed(t *testing.T) {
	s := open(t, newDatabase(t, loadReport(t, "drops-only-rule-false-ratios").table), nil)
	s.requireHealth(t, backend.HealthStatusOk, "Mass disconnect", "Subscriber lost", "Stalled consumer")
	require.NotContains(t, s.health(t).Message, "Message loss")
}
