package state

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

func TestWhichConnectADisconnectEnds(t *testing.T) {
	first, second, proxied := connect(1000, "a:1"), connect(5000, "b:2"), connect(5000, "a:1")
	for name, c := range map[string]struct {
		rows []change
		want []string
	}{
		"the one that it names, after a takeover": {
			[]change{first, second, disconnect(5001, first, "takenover")}, []string{"a:1 1000-5001 takenover", "b:2 5000-never "},
		},
		"with no connected_at, the latest with its address": {
			[]change{first, second, disconnect(9000, first, "tcp_closed").unstamped()}, []string{"a:1 1000-9000 tcp_closed", "b:2 5000-never "},
		},
		"behind a proxy, a takeover ends the older one": {
			[]change{first, proxied, disconnect(5001, first, "takenover").unstamped()}, []string{"a:1 1000-5001 takenover", "a:1 5000-never "},
		},
		"the one that it names, hours after the next connect": {
			[]change{first, second, disconnect(3*timegrid.Hour, first, "keepalive_timeout")}, []string{"a:1 1000-10800000 keepalive_timeout", "b:2 5000-never "},
		},
		"none, so the next connect leaves its end unknown": {
			[]change{first, second}, []string{"a:1 1000-never unknown", "b:2 5000-never "},
		},
		"one whose connect is missing": {
			[]change{first, disconnect(2000, first, "normal"), disconnect(7000, second, "kicked")}, []string{"a:1 1000-2000 normal", "b:2 5000-7000 kicked"},
		},
		"a batch that was sent twice makes one session": {
			[]change{first, disconnect(2000, first, "normal"), first, disconnect(2000, first, "normal")}, []string{"a:1 1000-2000 normal"},
		},
	} {
		assert.Equal(t, c.want, logOf(c.rows...).historyOf("c", 0, timegrid.Day).sessionLines(), name)
	}
}

func TestWhatEndsASubscription(t *testing.T) {
	brief, lasting, clean := connect(0, "a:1"), connect(0, "a:1").expiring(60), connect(9000, "a:2")
	held, gone := subscribe(10, "t"), subscribe(500, "t")
	clean.cleanStart, gone.kind = "true", isUnsubscribe
	for want, rows := range map[string][]change{
		"t 10-500 unsubscribe": {lasting, held, gone},
		"t 10-2000 disconnect": {brief, held, disconnect(2000, brief, "normal")},
		"t 10-3000 disconnect": {lasting, held, disconnect(3000, lasting, "kicked")},
		"t 10-62000 expiry":    {lasting, held, disconnect(2000, lasting, "normal")},
		"t 10-9000 cleanStart": {lasting, held, disconnect(2000, lasting, "normal"), clean},
		"t 10-never ":          {lasting, held, disconnect(2000, lasting, "normal"), connect(9000, "a:2"), subscribe(9010, "t")},
	} {
		assert.Equal(t, []string{want}, logOf(rows...).historyOf("c", 0, 100_000).subscriptionLines(0))
	}
}

func TestASubscribeAndAnUnsubscribeWithOneTime(t *testing.T) {
	opened, gone := connect(0, "a:1"), subscribe(500, "t")
	gone.kind = isUnsubscribe
	for want, rows := range map[string][]change{
		"t 500-500 unsubscribe": {opened, subscribe(500, "t"), gone},
		"t 10-never ":           {opened, subscribe(10, "t"), gone, subscribe(500, "t")},
	} {
		assert.Equal(t, []string{want}, logOf(rows...).historyOf("c", 0, 100_000).subscriptionLines(0))
	}
}

func TestWhoIsForgottenAsAVisitor(t *testing.T) {
	const hour, day = timegrid.Hour, timegrid.Day
	once, kept, again := connect(0, "a:1"), connect(0, "a:1").expiring(3*86_400), connect(2*hour, "a:2")
	for name, c := range map[string]struct {
		rows []change
		want int64
	}{
		"a day after one short connection": {[]change{once, disconnect(hour, once, "normal")}, epoch + day + hour},
		"when its session has expired":     {[]change{kept, disconnect(hour, kept, "normal")}, epoch + 3*day + hour},
		"not after a day's connection":     {[]change{once, disconnect(day, once, "normal")}, Never},
		"not after two connections":        {[]change{once, disconnect(hour, once, "normal"), again, disconnect(3*hour, again, "normal")}, Never},
	} {
		assert.Equal(t, c.want, logOf(c.rows...).historyOf("c", 0, 9*day).Newest().Forgotten, name)
	}
}
