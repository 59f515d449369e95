package bench

import (
	"context"
	"encoding/json"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// headStart lets the viewers' statements fill the pool before the first rule is evaluated.
const headStart = time.Second

// alerts evaluates each shipped rule at the storm's end: in a process of its own, and then in one that viewers keep busy.
func (b *bench) alerts(ctx context.Context) error {
	rules, err := alerting.Shipped()
	if err != nil {
		return err
	}
	shown, err := b.shippedDashboard("connections")
	if err != nil {
		return err
	}
	var alone, beside [][]load
	var met crowd
	var memory megabytes
	for range b.Runs {
		if _, err = b.withState(ctx, nil, func(p *process) error {
			alone = append(alone, p.evaluateAll(ctx, rules, b.end))
			return ctx.Err()
		}); err != nil {
			return err
		}
		if memory, err = b.withState(ctx, nil, func(p *process) error {
			var evaluated atomic.Bool
			var evaluating sync.WaitGroup
			evaluating.Go(func() {
				time.Sleep(headStart)
				beside = append(beside, p.evaluateAll(ctx, rules, b.end))
				evaluated.Store(true)
			})
			met = b.watch(ctx, p, shown, func(int) bool { return !evaluated.Load() })
			evaluating.Wait()
			return ctx.Err()
		}); err != nil {
			return err
		}
	}
	b.reportRules(rules, alone, beside)
	b.reportCrowd("beside the rules", met, memory)
	return nil
}

// reportRules takes the evaluations by run, and then by rule.
func (t *printer) reportRules(rules []alerting.Rule, alone, beside [][]load) {
	t.printHeader("Rule, in the storm", "Alone", "Beside the viewers", "Times alone (range)", "Failures")
	for i, one := range rules {
		runs, failed := make([]pair, len(alone)), failures{}
		for run := range runs {
			runs[run] = pair{beside[run][i], alone[run][i]}
			failed.add([]panel{{name: "alone"}}, alone[run][i])
			failed.add([]panel{{name: "beside the viewers"}}, beside[run][i])
		}
		t.printRow(one.Title, seconds(median(runs, theirSeconds)), seconds(median(runs, ourSeconds)), spread(runs, timesTheirs), failed.String())
	}
}

func (p *process) evaluateAll(ctx context.Context, rules []alerting.Rule, at int64) []load {
	loads := make([]load, len(rules))
	for i, one := range rules {
		began := time.Now()
		err := p.evaluate(ctx, one, at)
		loads[i] = load{took: time.Since(began), errs: []error{err}}
	}
	return loads
}

// evaluate sends a rule's queries one after another, each over its own window.
func (p *process) evaluate(ctx context.Context, one alerting.Rule, at int64) error {
	headers := map[string]string{"FromAlert": "true", "http_X-Rule-Uid": one.UID, "http_X-Rule-Name": url.QueryEscape(one.Title)}
	for _, asked := range one.Queries {
		query, err := json.Marshal(asked.Model)
		if err != nil {
			return err
		}
		if _, err := p.ask(ctx, string(query), timegrid.Span{From: at - asked.Ago.From*timegrid.Second, To: at - asked.Ago.To*timegrid.Second}, headers); err != nil {
			return err
		}
	}
	return nil
}
