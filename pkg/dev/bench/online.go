package bench

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
)

// onlineProperties go from one group to one for each client.
var onlineProperties = []string{"", "client.node", "client.attr.fw", "client.subnet", "client.ip"}

// onlineGroups is as many as a shipped panel lists.
const onlineGroups = 50

func onlineBy(property string) panel {
	groups := ""
	if property != "" {
		groups = fmt.Sprintf(`, "groupBy": [%q], "limit": %d`, property, onlineGroups)
	}
	return panel{name: cmp.Or(property, "nothing"), query: `{"queryType": "sessions", "view": "totals", "measure": "online"` + groups + "}"}
}

// online times who is online now, by each property. It then checks an instant at which many are away.
func (b *bench) online(ctx context.Context) error {
	runs := map[string][]pair{}
	floor := []panel{{statement: sqlgen.Format(statePass.statement, sqlgen.True)}}
	var wrong error
	_, err := b.withState(ctx, patient, func(p *process) error {
		ask := func(property string, end int64) load {
			got := p.try(ctx, []panel{onlineBy(property)}, hourTo(end))
			if got.errs[0] == nil {
				wrong = cmp.Or(wrong, b.checkOnline(property, got))
			}
			return got
		}
		for range b.Runs {
			least, err := b.sql.load(ctx, floor, hourTo(b.end))
			if err != nil {
				return err
			}
			for _, property := range onlineProperties {
				runs[property] = append(runs[property], pair{ask(property, p.now()), least})
			}
		}
		for _, property := range onlineProperties {
			if got := ask(property, b.midWave()); runs[property][0].ours.errs[0] == nil {
				wrong = cmp.Or(wrong, got.errs[0])
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	b.printHeader("Online, by", "Floor", "Plugin", "Times the floor (range)", "Statements", "Failures")
	for _, property := range onlineProperties {
		one, own, failed := onlineBy(property), runs[property], failures{}
		for _, run := range own {
			failed.add([]panel{one}, run.ours)
		}
		b.printRow(one.name, seconds(median(own, theirSeconds)), seconds(median(own, ourSeconds)), spread(own, timesTheirs),
			fmt.Sprint(median(own, func(p pair) float64 { return p.ours.statements })), failed.String())
	}
	return wrong
}

// checkOnline compares an answer of onlineBy with the fleet's schedule.
func (b *bench) checkOnline(property string, got load) error {
	want := numbers{"(none)": fleet.NeverConnecting}
	if property == "" {
		want = numbers{"": fleet.NeverConnecting}
	}
	for connect := range b.fleet.Connected(got.end) {
		want[propertyOf(connect, property)]++
	}
	listed := 0
	for group, count := range got.answers[0] {
		if count != want[group] {
			return fmt.Errorf("online by %s differs at %q: the plugin says %.0f, and the fleet %.0f", onlineBy(property).name, group, count, want[group])
		}
		if count > 0 {
			listed++
		}
	}
	if expected := min(len(want), onlineGroups); listed != expected {
		return fmt.Errorf("online by %s has %d groups, and the fleet %d", onlineBy(property).name, listed, expected)
	}
	return nil
}

func propertyOf(connect fleet.Event, property string) string {
	ip, _, _ := strings.Cut(connect.Peer, ":")
	switch property {
	case "client.node":
		return fleet.Node
	case "client.attr.fw":
		return strings.Split(connect.Profile.Attributes, `"`)[3]
	case "client.subnet":
		return ip[:strings.LastIndex(ip, ".")] + ".0/24"
	case "client.ip":
		return ip
	}
	return ""
}
