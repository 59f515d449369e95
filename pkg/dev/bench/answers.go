package bench

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

var (
	online = panel{name: "Clients online", query: `{"queryType": "clients", "view": "totals", "filters": [{"field": "state", "values": ["online"]}]}`}

	// The plugin reads the firmware from each client's connect, and the baseline from the disconnect itself.
	byFirmware = panel{
		name: "Disconnects by firmware", query: `{"queryType": "disconnects", "view": "totals", "groupBy": ["client.attr.fw"]}`,
		statement: `SELECT split_part(client_attrs, '"', 4), count(*)` + inRange + "event = 'client.disconnected' GROUP BY 1",
	}
)

// midWave is an instant of the storm at which many clients are away.
func (b *bench) midWave() int64 { return b.fleet.Storm.To - 110*timegrid.Second + 345 }

// answers checks the plugin over a range that ends in a wave of the storm. A question that fails is printed as
// such, and a wrong number ends the run.
func (b *bench) answers(ctx context.Context) error {
	span := timegrid.Span{From: b.fleet.Storm.From, To: b.midWave()}
	expected, err := b.sql.load(ctx, []panel{byFirmware}, span)
	if err != nil {
		return err
	}
	panels := []panel{byFirmware, online}
	expected.answers = append(expected.answers, numbers{"": float64(b.fleet.Online(span.To) + fleet.NeverConnecting)})
	_, err = b.inFreshProcess(ctx, patient, func(p *process) error {
		got := p.try(ctx, panels, span)
		b.printHeader("Answer, in the storm", "Expected", "The plugin's")
		for i, one := range panels {
			if got.errs[i] != nil {
				b.printRow(one.name, expected.answers[i].total(), "failed: "+cause(got.errs[i]))
				continue
			}
			b.printRow(one.name, expected.answers[i].total(), got.answers[i].total())
			if err := agree([]panel{one}, load{answers: got.answers[i:]}, load{answers: expected.answers[i:]}); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	return err
}

func (n numbers) total() string {
	sum := 0.0
	for _, value := range n {
		sum += value
	}
	return fmt.Sprintf("%.0f", sum)
}
