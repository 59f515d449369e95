package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const fewestRepeats = 3

// The questions that the findings about connections read.
var (
	connects = query.Question{Events: event.Connected, Requirements: query.Requirements{Needs: []event.Field{event.ClientID}}}
	endings  = query.Question{
		Events:       event.Connected,
		Requirements: query.Requirements{Needs: connects.Needs, Joins: event.Disconnected, JoinsNeed: []event.Field{event.Reason}},
	}
)

// inspection tests one client's connections. It gives nil, or the evidence, which is worded only if it is shown.
type inspection func(*connections) (weight int64, evidence func() string)

// connections is a client's history, as the query sees it.
type connections struct {
	*state.History
	span    timegrid.Span
	filters *state.Projection
	// silences are those of the clients that may have an idle timer. seesTraffic is set if the range has any traffic at all.
	silences    map[string]*silences
	seesTraffic bool
}

// isWanted reports whether a row lies in the range and passes the filters.
func (c *connections) isWanted(row state.Row) bool {
	return c.span.Holds(row.At()) && c.filters.Keeps(state.Subject{Row: row})
}

// rowsWhere gives the wanted rows that pass a test.
func (c *connections) rowsWhere(test func(state.Row) bool) (rows []state.Row) {
	for _, row := range c.Rows {
		if test(row) && c.isWanted(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

// keepalive is a sentence of the evidence, or blank.
func (c *connections) keepalive() string {
	if connect := c.NewestConnect(); connect.Exists() {
		if seconds, known := connect.Number(event.Keepalive); known {
			return fmt.Sprintf(" Its keepalive is %d s.", seconds)
		}
	}
	return ""
}

// inspected has the verdicts of all the asked findings that inspect. Those that read silences are void if that failed.
type inspected struct {
	verdicts   map[*Finding]verdict
	silenceErr error
}

func (r *search) inspect(ctx context.Context) (verdict, error) {
	all, err := r.inspected.get(func() (inspected, error) { return r.inspectAll(ctx) })
	if err == nil && r.finding.readsSilences {
		err = all.silenceErr
	}
	return all.verdicts[r.finding], err
}

// inspectAll takes one pass over the fleet for all the findings that inspect it.
func (r *search) inspectAll(ctx context.Context) (all inspected, _ error) {
	fleet, err := r.Fleet(ctx, state.Request{})
	if err != nil {
		return all, err
	}
	findings := slices.DeleteFunc(slices.Clone(r.asked), func(finding *Finding) bool { return finding.inspect == nil })
	found := make([]suspects, len(findings))
	for i := range found {
		found[i] = newSuspects(r.few)
	}
	_, onRow := r.ConditionsOn(event.ClientID)
	c, picker := &connections{span: r.Span, filters: state.Project(onRow, nil, nil)}, r.picker()
	if slices.ContainsFunc(findings, func(f *Finding) bool {
		return f.readsSilences || r.needsEvidence && f.cause != nil && f.cause.readsSilences
	}) {
		all.silenceErr = r.findSilences(ctx, fleet, c)
	}
	err = fleet.EachChanged(ctx, func(client *state.History) {
		c.History = client
		for i := 0; i < len(findings) && len(client.Rows) >= fewestRepeats && ctx.Err() == nil; i++ {
			weight, evidence := findings[i].inspect(c)
			if evidence == nil || !picker.picks(client) {
				continue
			}
			if shown := found[i].Add(suspect{client: string(client.Client()), weight: weight}); shown != nil && r.needsEvidence {
				shown.evidence, shown.advice = evidence(), findings[i].deferredAdvice(c)
			}
		}
	})
	all.verdicts = map[*Finding]verdict{}
	for i, finding := range findings {
		all.verdicts[finding] = found[i].verdict()
	}
	return all, cmp.Or(err, ctx.Err())
}

// deferredAdvice is blank unless the client also has the finding's cause.
func (f *Finding) deferredAdvice(c *connections) string {
	if f.cause == nil {
		return ""
	} else if _, evidence := f.cause.inspect(c); evidence == nil {
		return ""
	}
	return fmt.Sprintf("This likely follows from its finding %q. Follow that one's advice first.", f.cause.Title)
}

// densest finds the longest run of sorted items whose ends are close.
func densest[T any](sorted []T, near func(first, last T) bool) (first, length int) {
	left := 0
	for right, item := range sorted {
		for !near(sorted[left], item) {
			left++
		}
		if right-left+1 > length {
			first, length = left, right-left+1
		}
	}
	return first, length
}
