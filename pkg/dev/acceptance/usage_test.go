package acceptance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// byLabel works out a number for the things that have each label.
func byLabel[T any](all []T, label func(T) string, number func([]T) float64) map[string]any {
	groups, numbers := map[string][]T{}, map[string]any{}
	for _, one := range all {
		groups[label(one)] = append(groups[label(one)], one)
	}
	for name, group := range groups {
		numbers[name] = number(group)
	}
	return numbers
}

func howMany[T any](all []T) float64 { return float64(len(all)) }

func each[T, U any](all []T, of func(T) U) (made []U) {
	for _, one := range all {
		made = append(made, of(one))
	}
	return made
}

func (l *trueLink) described() string {
	return joinLabels([]string{l.id, l.firmware.name, l.tenant, l.site})
}

func devicesOf(links []*trueLink) float64 {
	return howMany(slices.Compact(slices.Sorted(slices.Values(each(links, func(l *trueLink) string { return l.id })))))
}

func bytesOf(messages []trueMessage) (sum float64) {
	for _, m := range messages {
		sum += float64(m.size)
	}
	return sum
}

// secondWeek has the ledger of that week, and asks about it.
type secondWeek struct {
	*testing.T
	source
	fortnight
	from, to int64
	// newest has each device's last link, and weekBefore the first week's messages.
	newest     []*trueLink
	weekBefore []trueMessage
}

func (w secondWeek) ask(q query) answer {
	w.Helper()
	got := w.source.ask(w.T, q.between(w.from, w.to))
	require.Empty(w, got.codes(), "%s\n%s", q, got.noticeText())
	return got
}

func (w secondWeek) want(want map[string]any, q query) {
	w.Helper()
	require.NotEmpty(w, want, q)
	got := w.ask(q).totals()
	require.Len(w, got, len(want), q)
	require.InDeltaMapValues(w, want, got, 1e-9, q)
}

func TestEachJobOfAnOperatorsMonthIsOneQuery(t *testing.T) {
	f := simulateFortnight(1)
	w := secondWeek{fortnight: *f, from: fortnightDay(7), to: fortnightDay(14)}
	w.source = openIn(t, newDatabase(t, longLived(f.rows...)).Settings(nil), clockAt(w.to+timegrid.Hour, timegrid.DefaultPolicy))
	w.links = keeping(f.links, func(l *trueLink) bool { return l.end >= w.from })
	w.messages, w.weekBefore = keeping(f.messages, func(m trueMessage) bool { return m.at >= w.from }), keeping(f.messages, func(m trueMessage) bool { return m.at < w.from })
	w.readings, w.orders = keeping(f.readings, func(r trueReading) bool { return r.at >= w.from }), keeping(f.orders, func(o trueOrder) bool { return o.at >= w.from })
	newest := map[string]*trueLink{}
	for _, link := range f.links {
		newest[link.id] = link
	}
	w.newest = slices.Collect(maps.Values(newest))
	for name, job := range map[string]func(secondWeek){
		"lists": secondWeek.checkLists, "traits": secondWeek.checkTraits, "this week against last": secondWeek.checkChange, "security": secondWeek.checkSecurity,
		"inventory": secondWeek.checkInventory, "a bill": secondWeek.checkBill, "readings": secondWeek.checkReadings, "topic shapes": secondWeek.checkShapes,
	} {
		t.Run(name, func(t *testing.T) {
			w.T = t
			job(w)
		})
	}
}

func (w secondWeek) checkLists() {
	shown := []string{"client.attr.fw", "client.attr.tenant", "client.attr.site"}
	columns := append([]string{"clientid"}, shown...)
	require.ElementsMatch(w, each(w.newest, (*trueLink).described), w.ask(list("clients").showing(shown...)).pick(columns...))
	require.ElementsMatch(w, each(w.links, (*trueLink).described), w.ask(list("sessions").showing(shown...)).pick(columns...))
	ended := keeping(w.links, func(l *trueLink) bool { return l.end != never })
	require.ElementsMatch(w, each(ended, (*trueLink).described), w.ask(list("disconnects").showing(shown...)).pick(columns...))

	published := each(w.messages, func(m trueMessage) string { return ms(m.at) + " | " + m.described() })
	require.Greater(w, len(byLabel(w.links, (*trueLink).described, howMany)), len(w.newest), "no firmware changed")
	require.ElementsMatch(w, published, pick(w.export(w.T, total("publishes").showing(shown...).between(w.from, w.to), "ndjson").rows(), append([]string{"time"}, columns...)...))
}

func (w secondWeek) checkTraits() {
	want := func(q query, field, value string, affected []*trueLink, has func(*trueLink) bool) {
		w.Helper()
		first := joinLabels([]string{field, value, fmt.Sprint(devicesOf(keeping(affected, has))), fmt.Sprint(devicesOf(keeping(w.links, has)))})
		require.Equal(w, first, append(w.ask(q).pick("field", "value", "affected", "clients"), "")[0], q)
	}
	offline := keeping(w.newest, func(l *trueLink) bool { return l.end != never })
	want(traitsOf("clients").where("state", "=", "offline"), "client.attr.site", "harbour", offline, func(l *trueLink) bool { return l.site == "harbour" })

	silent, gaps := keeping(w.readings, func(r trueReading) bool { return r.missed >= 5 }), traitsOf("gaps").where("topic", "topic", "meters/+/reading").where("missed", ">=", "5")
	gaps.Every = int(readingPeriod / 1000)
	want(gaps, "client.attr.fw", badFirmware.name, each(silent, func(r trueReading) *trueLink { return r.after }), func(l *trueLink) bool { return l.firmware == badFirmware })

	slowest := slices.SortedFunc(slices.Values(w.orders), func(a, b trueOrder) int { return cmp.Compare(b.took, a.took) })[:(len(w.orders)+10)/20]
	want(traitsOf("latency"), "client.node", "n3", each(slowest, func(o trueOrder) *trueLink { return o.trueLink }), func(l *trueLink) bool { return l.node == "n3" })
}

func messageTenant(m trueMessage) string { return m.tenant }

func (w secondWeek) checkChange() {
	q := total("publishes", "client.attr.tenant").of("bytes")
	q.Periods = 1
	before, change := byLabel(w.weekBefore, messageTenant, bytesOf), byLabel(w.messages, messageTenant, bytesOf)
	for tenant, now := range change {
		change[tenant] = now.(float64) / before[tenant].(float64)
	}
	w.want(before, q.with("expected"))
	w.want(change, q.with("change"))
	w.wantColumns(total("publishes", "client.attr.tenant").of("bytes").beside("weekBefore"), byLabel(w.messages, messageTenant, bytesOf), before)

	// The table begins half way through the period before the last nine days.
	part := q.with("change").between(fortnightDay(5), w.to)
	require.Contains(w, w.source.ask(w.T, part).noticeText(), "begin within the earlier period")
	require.ErrorContains(w, w.askAsAlert(w.T, part).Error, "begin within the earlier period")
}

func (w secondWeek) checkSecurity() {
	outside := keeping(w.links, func(l *trueLink) bool { return l.isOutside })
	require.NotEmpty(w, outside)
	require.ElementsMatch(w, each(outside, func(l *trueLink) string { return l.id + " | " + l.ip }), w.ask(list("sessions").where("ip", "not cidr", "10.0.0.0/8").showing("ip")).pick("clientid", "ip"))

	forged := keeping(w.messages, func(m trueMessage) bool { return m.victim != "" })
	w.want(byLabel(forged, func(m trueMessage) string { return m.id + " | " + m.victim }, howMany),
		total("publishes", "clientid", "topic.2").where("topic.1", "=", "chargers", "meters").where("topic.2", "not sameAs", "clientid"))

	shared := byLabel(w.links, func(l *trueLink) string { return l.user }, devicesOf)
	require.Equal(w, 5.0, shared["five"])
	maps.DeleteFunc(shared, func(_ string, devices any) bool { return devices.(float64) <= 5 })
	w.want(shared, total("clients", "client.username").having(">", 5))
	w.want(shared, total("publishes", "username").of("distinctClients").having(">", 5))
}

func (w secondWeek) checkInventory() {
	ids := func(keeps func(*trueLink) bool) []string {
		return each(keeping(w.newest, keeps), func(l *trueLink) string { return l.id })
	}
	require.ElementsMatch(w, ids(func(l *trueLink) bool { return l.firmware.isBelow210 }), w.ask(list("clients").where("client.attr.fw", "<", "2.10")).column("clientid"))
	require.ElementsMatch(w, ids(func(l *trueLink) bool { return l.certificate.isBeforeMarch }), w.ask(list("clients").where("client.attr.cert_end", "<", "2027-03-01")).column("clientid"))
}

// wantColumns holds each column of one query's totals to its own numbers, on the screen and in an export.
func (w secondWeek) wantColumns(q query, columns ...map[string]any) {
	w.Helper()
	got := each(w.ask(q).rows(), sameNumbers)
	require.Equal(w, got, w.export(w.T, q.between(w.from, w.to), "ndjson").rows(), q)
	for i, name := range append([]string{q.Measure}, q.Beside...) {
		require.InDeltaMapValues(w, columns[i], byLabel(got, func(f fact) string { return joinLabels(labelsOf(f, q.GroupBy)) }, func(rows []fact) float64 {
			number, err := strconv.ParseFloat(rows[0][name], 64)
			require.NoError(w, err, name)
			return number
		}), 1e-9, name)
	}
}

func (w secondWeek) checkBill() {
	tenant := func(l *trueLink) string { return l.tenant }
	seconds := func(links []*trueLink) float64 {
		var millis int64
		for _, l := range links {
			millis += min(l.end, w.to) - max(l.start, w.from)
		}
		return float64(millis) / 1000
	}
	peak := func(links []*trueLink) float64 {
		return slices.Max(each(links, func(newcomer *trueLink) float64 {
			at := max(newcomer.start, w.from)
			return howMany(keeping(links, func(l *trueLink) bool { return l.start <= at && at < l.end }))
		}))
	}
	bill := func(by string) query {
		return total("sessions", by).of("connected").beside("sessions.peak", "publishes.count", "publishes.bytes")
	}
	w.wantColumns(bill("client.attr.tenant"),
		byLabel(w.links, tenant, seconds), byLabel(w.links, tenant, peak), byLabel(w.messages, messageTenant, howMany), byLabel(w.messages, messageTenant, bytesOf))
	user, sender := func(l *trueLink) string { return l.user }, func(m trueMessage) string { return m.user }
	w.wantColumns(bill("username"), byLabel(w.links, user, seconds), byLabel(w.links, user, peak), byLabel(w.messages, sender, howMany), byLabel(w.messages, sender, bytesOf))
}

func (w secondWeek) checkReadings() {
	share := func(due []trueReading) float64 {
		return howMany(keeping(due, func(r trueReading) bool { return r.missed == 0 })) / howMany(due)
	}
	for field, label := range map[string]func(trueReading) string{
		"": func(trueReading) string { return "" }, "clientid": func(r trueReading) string { return r.after.id }, "client.attr.fw": func(r trueReading) string { return r.after.firmware.name },
	} {
		q := total("gaps", field).of("ratio").where("topic", "topic", "meters/+/reading")
		q.Every = int(readingPeriod / 1000)
		w.want(byLabel(w.readings, label, share), q)
	}
}

func (w secondWeek) checkShapes() {
	numbers := map[string]func([]trueMessage) float64{
		"count": howMany[trueMessage],
		"distinctClients": func(all []trueMessage) float64 {
			return devicesOf(each(all, func(m trueMessage) *trueLink { return m.trueLink }))
		},
		"maxBytes": func(all []trueMessage) float64 {
			return float64(slices.Max(each(all, func(m trueMessage) int64 { return m.size })))
		},
		"meanBytes": func(all []trueMessage) float64 { return bytesOf(all) / howMany(all) },
	}
	check := func(label func(trueMessage) string, groupBy ...string) {
		of := func(measure string) map[string]any { return byLabel(w.messages, label, numbers[measure]) }
		w.wantColumns(total("publishes", groupBy...).of("distinctClients").beside("publishes.count", "publishes.meanBytes", "publishes.maxBytes"),
			of("distinctClients"), of("count"), of("meanBytes"), of("maxBytes"))
	}
	check(func(m trueMessage) string { return m.shape }, "topic_shape")
	check(func(m trueMessage) string { return m.shape + " | " + m.firmware.name }, "topic_shape", "client.attr.fw")
}
