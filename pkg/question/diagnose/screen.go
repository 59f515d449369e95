package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// A finding's rows are few in a calm fleet, and are then read through the cache. Where they are many, the database finds
// and counts the clients that have it, and only those that are shown are read for their evidence.

// A statement names at most so many clients, and so many bytes of their ids.
const (
	mostNamed      = 2000
	mostNamedBytes = 1 << 20
)

// screen selects the columns client and weight for each client that has a finding.
type screen func(context.Context, *run) (sqlgen.Expr, error)

// verdict is the worst of the clients that have a finding, and how many there are in all.
type verdict struct {
	suspects []suspect
	count    int
}

func (v verdict) worst(most int) []suspect {
	slices.SortFunc(v.suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.client, b.client))
	})
	return v.suspects[:min(len(v.suspects), most)]
}

// examine gives at least the worst few clients with their evidence.
func (r *run) examine(ctx context.Context, finding *Finding, few int) (verdict, error) {
	tooMany := fetch.KeyOf("too many suspects", finding.Code, r.Reader.Identity, r.Where(), timegrid.StepAtLeast(r.Span.Length()))
	if finding.screen == nil || !r.Session.NotedWithin(tooMany, rollup.TooLargeLife) {
		found, err := finding.find(ctx, r)
		if finding.screen == nil || !errors.Is(err, fetch.ErrTooManyRows) {
			return verdict{found, len(found)}, err
		}
		r.Session.Notes.Add(tooMany, r.Session.Now)
	}
	rows, err := finding.screen(ctx, r)
	if err != nil {
		return verdict{}, err
	}
	var found verdict
	var clients []string
	err = r.Session.Send(ctx, sqlgen.Format("SELECT client, %s AS harm, %s AS suspects\nFROM %s\nORDER BY harm DESC, %s\nLIMIT %s",
		sqlgen.AsInteger("weight"), sqlgen.AsInteger("count(client) OVER ()"), sqlgen.Subquery(rows, "screened"), sqlgen.Bytewise("client"), sqlgen.Int(max(few, 1))),
		func(row db.Row) {
			found.suspects, found.count = append(found.suspects, suspect{client: string(row[0]), weight: row.Int(1)}), int(row.Int(2))
			clients = append(clients, string(row[0]))
		})
	if err != nil || r.View != answer.Rows {
		return found, err
	}
	found.suspects = nil
	err = r.forClients(clients[:min(len(clients), few)], func(narrowed *run) error {
		some, err := finding.find(ctx, narrowed)
		if err == nil {
			found.suspects = append(found.suspects, some...)
		}
		return err
	})
	return found, err
}

// forClients narrows the run to the clients, a part of them at a time.
func (r *run) forClients(clients []string, read func(narrowed *run) error) error {
	bytes := 0
	for _, id := range clients {
		bytes += len(id)
	}
	if len(clients) == 0 {
		return nil
	}
	if len(clients) <= mostNamed && bytes <= mostNamedBytes || len(clients) == 1 {
		narrowed := &run{Run: r.Run, named: clients, most: 4 * r.Session.Slicing.MostRows}
		narrowed.Conditions = append(slices.Clone(r.Conditions), filter.Is(event.ClientID, clients...))
		if err := read(narrowed); !errors.Is(err, fetch.ErrTooManyRows) || len(clients) == 1 {
			return err
		}
	}
	if err := r.forClients(clients[:len(clients)/2], read); err != nil {
		return err
	}
	return r.forClients(clients[len(clients)/2:], read)
}

// ofClients selects a population's rows in the range, with the client as c1 and then the columns.
func (r *run) ofClients(p rollup.Population, columns ...sqlgen.Expr) sqlgen.Expr {
	rows := p.Rows(mapper.Fixed(r.Span), append([]sqlgen.Expr{p.Reader.Value(event.ClientID)}, columns...))
	return sqlgen.Subquery(rows, "population") + "\nWHERE c1 IS NOT NULL AND " + rollup.InNumerator
}

// having screens for the clients whose rows pass a test of aggregates. Each row weighs 1.
func having(rows, test sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("SELECT c1 AS client, count(c1) AS weight\nFROM %s\nGROUP BY c1\nHAVING %s", rows, test)
}

// atLeast screens for the clients that have so many of a population's rows.
func atLeast(count int, population func(*run) rollup.Population) screen {
	return func(_ context.Context, r *run) (sqlgen.Expr, error) {
		return having(r.ofClients(population(r)), "count(c1) >= "+sqlgen.Int(count)), nil
	}
}

// earlier is a column's value so many of the client's rows before, in an order.
func earlier(column sqlgen.Expr, rows int, order sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("lag(%s, %s) OVER (PARTITION BY c1 ORDER BY %s)", column, sqlgen.Int(rows), order)
}

// anyRow holds for a client if the condition does for one of its rows.
func anyRow(condition sqlgen.Expr) sqlgen.Expr { return "max(" + sqlgen.OneIf(condition) + ") = 1" }
