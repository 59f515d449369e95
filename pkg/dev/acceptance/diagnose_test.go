package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// The expected findings follow from SCENARIOS. Every other client is healthy.
func TestTheFindingsOfTheRecording(t *testing.T) {
	var want []string
	expect := func(severity, finding string, clients ...string) {
		for _, id := range clients {
			want = append(want, joinLabels([]string{severity, finding, id}))
		}
	}
	expect("critical", "queueOverflow", "queuefull-sub", "slow-sub")
	expect("critical", "notAcking", "noack-never", "noack-half")
	expect("critical", "duplicateClientId", "takeover-twin", "discard-twin")
	expect("critical", "loginFailing", "authn-unknown", "banned-dev", "flapban-dev", "authn-anon", "")
	for n := 1; n <= 12; n++ {
		expect("critical", "loginFailing", fmt.Sprintf("authn-guess-%02d", n))
	}
	expect("critical", "loginFailing", "badconnect-protoname", "badconnect-willtopic")
	expect("warning", "sessionLost", "sessionend-expires")
	expect("warning", "flapping", "flap-dev")
	expect("warning", "missedWhileAway", "qos0off-sub", "expired-sub")
	expect("warning", "otherLoss", "qos2limit-flood")
	expect("warning", "denied", "acl-pub", "acl-limited", "acl-sub", "acl-pub311", "will-denied")
	expect("warning", "breaking", "flap-dev", "flapban-dev")
	expect("info", "unheard", "nosubs-pub", "unsub-pub")

	s := open(t, public, nil)
	for _, table := range []testdb.Table{recorded.FullLink, recorded.Lifecycle} {
		found := s.ask(t, list("diagnose").on(table))
		if table.Name == recorded.FullLink.Name {
			require.Empty(t, found.codes())
		} else { // This layout does not say whether a client asked to keep its session.
			want = slices.DeleteFunc(want, func(line string) bool { return strings.Contains(line, "sessionLost") })
			require.Contains(t, found.noticeText(), "not checked: Session lost.")
		}
		require.Equal(t, want, found.pick("severity", "finding", "clientid"), table.Name)
		require.NotContains(t, found.column("advice"), "")

		for id, words := range map[string][]string{
			"queuefull-sub": {"18 messages", "max_mqueue_len"}, "noack-half": {"5 of 10", "50%"}, "flap-dev": {"25 times"}, "banned-dev": {"4 attempts", "ban"},
			"takeover-twin": {"6 times", "127.0.0.31, 127.0.0.32", "Likely"}, "acl-pub": {"12 requests", "publish secret/keys (10)"}, "nosubs-pub": {"27 of"},
		} {
			one := s.ask(t, list("diagnose").on(table).where("client", "=", id).where("finding", "!=", "breaking")).pick("evidence", "advice")
			require.Len(t, one, 1, id)
			for _, word := range words {
				require.Contains(t, one[0], word)
			}
		}
		require.Empty(t, s.ask(t, list("diagnose").on(table).where("clientid", "=", "queuefull-pub", "discard-same-host", "authn-badpw", "retained-pub")).rows())
	}
	require.Equal(t, map[string]any{"critical": 25.0, "warning": 12.0, "info": 2.0}, s.ask(t, total("diagnose", "severity")).totals())
	require.Equal(t, 2.0, s.ask(t, total("diagnose").where("finding", "=", "duplicateClientId")).value())

	partial := s.ask(t, list("diagnose").on(recorded.Audit))
	require.Equal(t, []string{"noack-never", "noack-half"}, partial.column("clientid"))
	require.Contains(t, partial.noticeText(), "not checked: Subscriber lost, Node lost, Queue overflow, Duplicate client id")
	s.ask(t, total("diagnose").on(recorded.Audit).where("finding", "=", "flapping")).requireNotRecorded()
}

func times(n int, made func(i float64) []testdb.Row) (rows []testdb.Row) {
	for i := range n {
		rows = append(rows, made(float64(i))...)
	}
	return rows
}

// findingCases has a client for each finding, and some that nearly have it.
func findingCases(t *testing.T) (rows []testdb.Row, want []string) {
	one := func(r testdb.Row) []testdb.Row { return []testdb.Row{r} }
	peer := func(host, port float64) string { return fmt.Sprintf("10.0.0.%g:%g", host, port+1) }
	replaced := func(id string, n int, every float64, hosts int, reason string) []testdb.Row {
		return times(n, func(i float64) []testdb.Row {
			return one(disconnect(i*every, id, peer(float64(int(i)%hosts), i), reason))
		})
	}
	connects := func(id string, n int, every float64) []testdb.Row {
		return times(n, func(i float64) []testdb.Row { return one(connect(i*every, id, peer(1, i))) })
	}
	login := func(offset float64, id, code string) testdb.Row {
		return row(second(offset), connack, "clientid", id, "reason_code", code)
	}
	message := func(i float64, name, id string, more ...any) testdb.Row {
		return row(second(i), name, append([]any{"clientid", id, "id", id + fmt.Sprint(i), "qos", 1, "topic", "t"}, more...)...)
	}
	acking := func(id string, sent int, acks float64) []testdb.Row {
		return times(sent, func(i float64) []testdb.Row {
			if i < acks {
				return []testdb.Row{message(i, delivered, id), message(i, acked, id)}
			}
			return one(message(i, delivered, id))
		})
	}
	unrouted := func(id string, n int) []testdb.Row {
		return times(n, func(i float64) []testdb.Row { return one(message(i, messageDropped, id, "reason", "no_subscribers")) })
	}
	lasting := func(id, reason string, lengths ...float64) []testdb.Row {
		return times(len(lengths), func(i float64) []testdb.Row {
			return []testdb.Row{connect(200*i-10, id, peer(1, i)), disconnect(200*i-10+lengths[int(i)], id, peer(1, i), reason)}
		})
	}

	subscribing := func(id string, expiry int) []testdb.Row {
		return []testdb.Row{
			connect(0, id, peer(1, 0), "clean_start", expiry == 0, "expiry_interval", expiry),
			row(second(1), "session.subscribed", "clientid", id, "topic", id), disconnect(500, id, peer(1, 0), "normal"),
		}
	}

	// orphans are clients of a node that connect again with no disconnect, and steady ones stay.
	orphans := func(node string, n, steady int) []testdb.Row {
		return times(n+steady, func(i float64) []testdb.Row {
			id := fmt.Sprint(node, "-", i)
			if int(i) >= n {
				return one(connect(i, id, peer(1, 0), "node", node))
			}
			return []testdb.Row{connect(i, id, peer(1, 0), "node", node), connect(100+i, id, peer(1, 1), "node", "spare")}
		})
	}

	// Each finding's own client has its code as its id. A lost node and a guessed password are about no one client.
	cases := map[string][]testdb.Row{
		"nodeLost": slices.Concat(orphans("half", 10, 10), orphans("nine", 9, 0), orphans("under-half", 10, 11)),
		"duplicateClientId": slices.Concat(replaced("duplicateClientId", 3, 300, 2, "takenover"),
			replaced("twice", 2, 1, 2, "discarded"), replaced("one-address", 9, 1, 1, "takenover"), replaced("spread-out", 3, 300.001, 2, "takenover"), replaced("not-replaced", 3, 1, 2, "kicked")),
		"flapping":     slices.Concat(connects("flapping", 15, 4.2), connects("fourteen", 14, 1), connects("slower", 30, 4.3)),
		"loginFailing": {login(1, "loginFailing", "success"), login(2, "loginFailing", "banned"), login(1, "recovered", "banned"), login(2, "recovered", "success")},
		"denied":       {check(1, "denied", "deny"), check(1, "allowed", "allow")},
		"notAcking":    slices.Concat(acking("notAcking", 5, 4), acking("four-deliveries", 4, 0), acking("ninety-percent", 10, 9)),
		"queueOverflow": {
			message(1, deliveryDropped, "queueOverflow", "reason", "queue_full", "from_clientid", "its-publisher"), message(1, deliveryDropped, "no-local", "reason", "no_local"),
		},
		"missedWhileAway": {message(1, deliveryDropped, "missedWhileAway", "reason", "expired"), message(1, deliveryDropped, "filtered", "reason", "subscription_filter")},
		"otherLoss":       {message(1, messageDropped, "otherLoss", "reason", "receive_maximum_exceeded"), message(1, messageDropped, "repeat", "reason", "packet_identifier_inuse")},
		"unheard": slices.Concat(unrouted("unheard", 3), unrouted("two", 2), unrouted("retained", 3),
			one(row(second(2000), delivered, "clientid", "late", "id", "retained0", "qos", 0))),
		"keepaliveTimeouts": slices.Concat(replaced("keepaliveTimeouts", 3, 1, 1, "keepalive_timeout"), replaced("two-timeouts", 2, 1, 1, "keepalive_timeout")),
		"sendTimeouts":      slices.Concat(replaced("sendTimeouts", 3, 1, 1, "send_timeout"), replaced("two-stalls", 2, 1, 1, "busy")),
		"idleTimer": slices.Concat(lasting("idleTimer", "tcp_closed", 60, 63, 110, 61), lasting("uneven", "tcp_closed", 60, 63.1, 61),
			lasting("short", "tcp_closed", 29, 29, 29), lasting("polite", "normal", 60, 60, 60)),
		"breaking": slices.Concat(lasting("breaking", "tcp_closed", 10, 40, 70, 100, 130), lasting("four-breaks", "tcp_closed", 10, 40, 70, 100)),
		"subscriberLost": slices.Concat(subscribing("subscriberLost", 0), subscribing("four-lost", 0),
			times(9, func(i float64) []testdb.Row {
				topic := []string{"subscriberLost", "four-lost"}[int(i)%2]
				return one(message(501+i, messageDropped, fmt.Sprint("sensor", i), "reason", "no_subscribers", "topic", topic))
			})),
		"sessionLost": slices.Concat(subscribing("sessionLost", 60), subscribing("back-in-time", 60),
			one(connect(561, "sessionLost", peer(1, 1), "clean_start", false)), one(connect(559, "back-in-time", peer(1, 1), "clean_start", false))),
		"passwordGuessing": times(10, func(i float64) []testdb.Row {
			return one(row(second(i), connack, "clientid", fmt.Sprint("guess", i), "username", "admin", "reason_code", "bad_username_or_password"))
		}),
	}
	for _, finding := range plugin.NewCatalog().Findings {
		if finding.Name == "massDisconnect" || finding.Name == "fleetQuiet" {
			continue // These come only on request, and are tested with their alert rules.
		}
		require.NotEmpty(t, cases[finding.Name], finding.Name)
		rows, want = append(rows, cases[finding.Name]...), append(want, finding.Name+" | "+finding.Name)
	}
	want[slices.Index(want, "nodeLost | nodeLost")] = "nodeLost | "
	// Nobody got in, so it is a warning.
	want = slices.DeleteFunc(want, func(line string) bool { return line == "passwordGuessing | passwordGuessing" })
	want = slices.Insert(want, slices.Index(want, "flapping | flapping"), "passwordGuessing | ")
	return rows, want
}

func TestEachFindingIsRaisedAndItsNearMissesAreNot(t *testing.T) {
	rows, want := findingCases(t)
	require.Len(t, want, 17)
	found := madeUp(t, rows...).ask(t, list("diagnose").between(second(0), second(1000)))
	require.Equal(t, want, found.pick("finding", "clientid"))
	require.Regexp(t, "Node half .* 10 came back and 10 did not", found.rows()[1]["evidence"])
	require.Contains(t, found.rows()[slices.Index(want, "idleTimer | idleTimer")]["evidence"], "60 to 63 s. Likely a proxy or NAT closes idle connections. Its keepalive is 60 s.")
}

func TestDiagnoseSaysWhatItCouldNotSee(t *testing.T) {
	s := open(t, public, nil)
	s.ask(t, total("loginFailures").where("attr.site", "=", "berlin")).requireNotRecorded("attr.site")
	require.Regexp(t, `not checked: .*Cannot log in`, s.ask(t, list("diagnose").where("attr.site", "=", "berlin")).noticeText())
	require.Equal(t, []string{"duplicateClientId"}, s.ask(t, list("diagnose").where("ip", "=", "127.0.0.31")).column("finding"))

	broken := recording.LifecycleTable(row(second(1), "", "event_type", "delivery_dropped", "clientid", "a", "topic", "t", "raw_event", `{"id":"M","rea`))
	require.Contains(t, open(t, newDatabase(t, broken), nil).ask(t, list("diagnose")).codes(), "unreadable")
}

func TestTwoFindingsOfAClientDoNotDisagree(t *testing.T) {
	s := madeUp(t, slices.Concat(
		times(20, func(i float64) []testdb.Row {
			return []testdb.Row{connect(i, "twin", fmt.Sprint("10.0.0.1:", i)), disconnect(i+1, "twin", fmt.Sprint("10.0.0.1:", i), "discarded")}
		}),
		times(6, func(i float64) []testdb.Row {
			peer := fmt.Sprint("10.0.0.2:", i)
			return []testdb.Row{connect(i*100, "idle", peer), disconnect(i*100+60, "idle", peer, []string{"tcp_closed", "keepalive_timeout"}[int(i)%2])}
		}))...)
	advice := map[string]string{}
	for _, found := range s.ask(t, list("diagnose").between(second(0), second(600))).rows() {
		advice[found["finding"]] = found["advice"]
	}
	require.Len(t, advice, 4)
	require.Contains(t, advice["flapping"], `follows from its finding "Duplicate client id"`)
	require.Contains(t, advice["keepaliveTimeouts"], `follows from its finding "Idle timer"`)
}

func TestALostConnectionIsNotBlamedOnTheHandler(t *testing.T) {
	unacked := func(id string, from float64) []testdb.Row {
		return times(6, func(i float64) []testdb.Row {
			return []testdb.Row{row(second(from+i/10), delivered, "clientid", id, "id", fmt.Sprint(from+i), "qos", 1)}
		})
	}
	s := madeUp(t, slices.Concat(
		unacked("crashed", 10), unacked("dead-link", 10), unacked("stuck", 10), unacked("stuck", 48), unacked("left", 10),
		[]testdb.Row{
			disconnect(12, "crashed", "10.0.0.1:1", "tcp_closed"), connect(0, "dead-link", "10.0.0.2:1"), disconnect(95, "dead-link", "10.0.0.2:1", "keepalive_timeout"),
			disconnect(50, "stuck", "10.0.0.3:1", "tcp_closed"), disconnect(12, "left", "10.0.0.4:1", "normal"),
			row(second(3000), acked, "clientid", "later", "id", "later", "qos", 1),
		})...)
	require.Equal(t, []string{
		"left | It acknowledged 0 of 6 deliveries (0%) within 1 minute.",
		"stuck | It acknowledged 0 of 6 deliveries (0%) within 1 minute. Another 6 were in flight when it lost its connection.",
	}, s.ask(t, list("diagnose")).pick("clientid", "evidence"))
}

func TestOnlyTakeoversInTheRangeMakeADuplicateID(t *testing.T) {
	takeovers := func(id string, from float64) []testdb.Row {
		return times(3, func(i float64) []testdb.Row {
			return []testdb.Row{disconnect(from+i, id, fmt.Sprintf("10.0.0.%g:1", i), "takenover")}
		})
	}
	// The storm before the range has more rows than a statement may.
	storm := times(140, func(i float64) []testdb.Row { return reconnecting(fmt.Sprint("v", i), -20*hour, -60+i/1000) })
	eachCache(t, slices.Concat(storm, takeovers("before", -3), takeovers("astride", -1), takeovers("within", 0)), func(ask func(query) answer) {
		require.Equal(t, []string{"within"}, ask(list("diagnose").where("finding", "=", "duplicateClientId")).column("clientid"))
	})
}
