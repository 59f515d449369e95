package bench

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
)

const listLength = 10_000

// listOf asks about the devices from a number on, and about a tenth as many ids that no device has.
func listOf(first int) panel {
	ids := make([]string, listLength)
	for i := range ids {
		if ids[i] = fleet.Device(first + i); i%10 == 0 {
			ids[i] = "unseen-" + ids[i]
		}
	}
	encoded, _ := json.Marshal(ids) // They are texts.
	return panel{name: "list", query: `{"queryType": "clients", "includeUnseen": true, "filters": [{"field": "clientid", "values": ` + string(encoded) + `}]}`}
}

// list sets the clients of a list beside as many with no filter: as a process's first question, and then as its second.
func (b *bench) list(ctx context.Context) error {
	none, span := panel{name: "no list", query: fmt.Sprintf(`{"queryType": "clients", "limit": %d}`, listLength)}, hourTo(b.end)
	runs := [2][]pair{make([]pair, b.Runs), make([]pair, b.Runs)}
	inTurn := func(panels [2]panel, keep func(turn int, got load)) error {
		_, err := b.inFreshProcess(ctx, patient, func(p *process) error {
			for turn, one := range panels {
				got, err := p.load(ctx, []panel{one}, span)
				if err != nil {
					return err
				} else if rows := len(got.answers[0]); rows != listLength {
					return fmt.Errorf("%s has %d rows, and not %d", one.name, rows, listLength)
				}
				keep(turn, got)
			}
			return nil
		})
		return err
	}
	for run := range b.Runs {
		if err := inTurn([2]panel{listOf(0), listOf(listLength / 2)}, func(turn int, got load) { runs[turn][run].ours = got }); err != nil {
			return err
		}
		if err := inTurn([2]panel{none, none}, func(turn int, got load) { runs[turn][run].theirs = got }); err != nil {
			return err
		}
	}
	b.printHeader("Clients", "No list", fmt.Sprint(listLength, " ids"), "Times no list (range)")
	for turn, name := range []string{"First question", "Second question, with another list"} {
		b.printRow(name, seconds(median(runs[turn], theirSeconds)), seconds(median(runs[turn], ourSeconds)), spread(runs[turn], timesTheirs))
	}
	return nil
}
