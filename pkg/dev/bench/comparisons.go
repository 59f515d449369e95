package bench

import (
	"context"
	"fmt"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// withBaseline has six periods fit into the fleet's history.
func (b *bench) withBaseline(query string) string {
	return strings.Replace(query, "{", fmt.Sprintf(`{"baseline": "score", "periodSeconds": %d, `, int(b.Day.Seconds())/4), 1)
}

// baselines times a refresh of a query with a baseline beside one without, each in a process of its own.
func (b *bench) baselines(ctx context.Context) error {
	for _, one := range []panel{
		{name: "Losses, series", query: `{"queryType": "drops", "filters": [{"field": "class", "values": ["loss"]}]}`},
		{name: "Refused logins, total", query: `{"queryType": "loginFailures", "view": "totals"}`},
		{name: "Ack ratio, series", query: `{"queryType": "ackRatio"}`},
		{name: "Publishes, total", query: `{"queryType": "publishes", "view": "totals"}`},
		{name: "Clients that were denied, total", query: `{"queryType": "denials", "view": "totals", "measure": "distinctClients"}`},
		{name: "Latency p95, series", query: `{"queryType": "latency", "measure": "p95"}`},
		{name: "Clients that published, total", query: `{"queryType": "publishes", "view": "totals", "measure": "distinctClients"}`},
		{name: "Disconnects per client, total", query: `{"queryType": "disconnects", "view": "totals", "measure": "perClient"}`},
	} {
		plain, err := b.refreshes(ctx, one.query)
		if err != nil {
			return err
		}
		compared, err := b.refreshes(ctx, b.withBaseline(one.query))
		if err != nil {
			return err
		}
		b.printHeader("With a baseline, "+b.hours(baselineShare), "First load", "Without", "Mean refresh", "Without", "Times as long")
		ours, theirs := meanSeconds(compared[1:]), meanSeconds(plain[1:])
		b.printRow(one.name, seconds(compared[0].took.Seconds()), seconds(plain[0].took.Seconds()), seconds(ours), seconds(theirs), fmt.Sprintf("%.2f", ours/theirs))
	}
	return nil
}

const baselineShare = 1.0 / 24

// meanSeconds is not a median, which would hide the few refreshes that are slow.
func meanSeconds(loads []load) (mean float64) {
	for _, one := range loads {
		mean += one.took.Seconds() / float64(len(loads))
	}
	return mean
}

// refreshes gives a first load, and then ten minutes of refreshes.
func (b *bench) refreshes(ctx context.Context, query string) (loads []load, err error) {
	const count, between = 40, 15 * timegrid.Second
	_, err = b.inFreshProcess(ctx, patient, func(p *process) error {
		for i := range int64(count + 1) {
			one, err := p.load(ctx, []panel{{query: query}}, b.last(baselineShare, b.end-(count-i)*between))
			if err != nil {
				return err
			}
			loads = append(loads, one)
		}
		return nil
	})
	return loads, err
}

// comparisons times each kind over every client of the fleet, in a range that holds the storm.
func (b *bench) comparisons(ctx context.Context) error {
	const byClient = `"view": "totals", "groupBy": ["clientid"], "limit": 50}`
	for _, one := range []panel{
		{name: "Each client's disconnects against its history", query: b.withBaseline(`{"queryType": "disconnects", ` + byClient)},
		{name: "Each client's disconnects against its peers", query: `{"queryType": "disconnects", "baseline": "score", "against": "peers", ` + byClient},
		{name: "Clients that published the day before only", query: `{"queryType": "publishes", "only": "missing", ` + byClient},
		{name: "Traits of the clients that disconnected", query: `{"queryType": "disconnects", "view": "traits", "filters": [{"field": "class", "values": ["replaced"]}]}`},
		{name: "Missed reports of each client", query: `{"queryType": "gaps", ` + byClient},
	} {
		var asked load
		memory, err := b.inFreshProcess(ctx, patient, func(p *process) (err error) {
			asked, err = p.load(ctx, []panel{one}, hourTo(b.end))
			return err
		})
		if err != nil {
			return err
		}
		b.reportAlone(one.name, asked, memory)
	}
	return nil
}
