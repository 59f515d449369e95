// Package gaps finds the reports that clients should have published and did not.
//
// A report falls due half a period after its time. So after a publish the k-th falls due at k + 0.5 periods, and is
// missed unless the client has published again before then.
package gaps

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Question lists and counts missed reports.
var Question = among(counting.Publishes)

var columns = []event.Field{event.Time, event.End, event.ClientID, event.Missed}

// among takes the rows of another question, or of its stand-in, as the reports.
func among(reports *query.Question) *query.Question {
	question := &query.Question{
		Name: "gaps", Title: "Missed reports", Events: reports.Events,
		Meaning: "The times in which a client that should publish regularly did not. Filter by topic to say which publishes are its reports.",
		Offer: query.Offer{
			Views:    []answer.View{answer.Rows, answer.Totals, answer.Series},
			Measures: []rollup.Measure{{Name: "missed", Title: "Missed reports", Meaning: "The missed reports that fell due in the time range."}},
			Options:  []query.Option{query.Every, query.Limit, query.Order, query.Timezone, query.Lookback},
		},
		Vocabulary:   query.Vocabulary{Own: []event.Field{event.End, event.Missed}},
		Requirements: query.Requirements{Needs: append(slices.Clone(reports.Needs), event.ClientID), Only: reports.Only},
		Method: query.Method{
			Answer: func(ctx context.Context, r *query.Run) error { return gapFinder{r, reports.Population(r)}.answer(ctx) },
		},
	}
	if reports.StandIn != nil {
		standIn := *reports.StandIn
		standIn.Question = among(standIn.Question)
		question.StandIn = &standIn
	}
	return question
}

type gapFinder struct {
	*query.Run
	reports rollup.Population
}

func (r gapFinder) answer(ctx context.Context) error {
	unseen := "A client that has not published since " + answer.InWords(r.Lookback) + " before the time range is not seen."
	if err := notifyOfLookback(ctx, r.Run, sqlgen.And(r.Reader.Is(r.Reader.Events), r.Where(r.Question.Only...)), unseen); err != nil {
		return err
	}
	if r.View == answer.Rows {
		return r.list(ctx)
	}
	if len(r.Properties()) > 0 {
		return r.tallyJoined(ctx)
	}
	return r.tally(ctx)
}

// gaps selects each gap that touches the range, with client, began_ms, end_ms, missed and the groups' labels, which are
// those of the publish before it.
func (r gapFinder) gaps() sqlgen.Expr {
	from, to, period := sqlgen.Int(r.Span.From), sqlgen.Int(r.Past().To), sqlgen.Int(r.Every)
	read := []sqlgen.Expr{r.reports.Reader.Value(event.ClientID)}
	var packed, labels []sqlgen.Expr
	for i, field := range r.GroupBy {
		label := sqlgen.Expr("client")
		if field.IsProperty() {
			continue
		} else if field != event.ClientID {
			read, label = append(read, r.reports.Reader.Value(field)), mapper.OfNewest("newest", len(packed))
			packed = append(packed, sqlgen.AsText("c"+sqlgen.Int(len(read))))
		}
		labels = append(labels, sqlgen.As(label, "c"+sqlgen.Int(i+1)))
	}
	// No gap lies within one period, so a first and a last publish stand for each. The look-back needs only its last.
	slots := sqlgen.Format("SELECT c1 AS client, CASE WHEN at_ms < %s THEN -1 ELSE (at_ms - %s) / %s END AS slot, min(at_ms) AS first_ms, max(at_ms) AS began_ms", from, from, period)
	if packed != nil {
		slots += ", " + sqlgen.As(mapper.Newest("at_ms", packed), "newest")
	}
	slots += sqlgen.Format("\nFROM %s\nWHERE c1 IS NOT NULL\nGROUP BY 1, 2", sqlgen.Subquery(r.reports.Rows(mapper.Fixed(r.Past()).Widened(r.Lookback, 0), read), "reports"))

	// One window over all clients is quicker than one for each.
	next := func(column sqlgen.Expr) sqlgen.Expr {
		return "lead(" + column + ") OVER (ORDER BY " + sqlgen.Bytewise("client") + ", slot)"
	}
	followed := sqlgen.Format("SELECT %s, began_ms, %s AS end_ms\nFROM %s", sqlgen.List(append([]sqlgen.Expr{"client", "slot"}, labels...)...),
		sqlgen.ValueIf(next("client")+" = client", next("first_ms")), sqlgen.Subquery(slots, "slots"))
	missed := sqlgen.Format("(COALESCE(end_ms, %s - 1) - began_ms - %s) / %s", to, sqlgen.Int(r.Every/2), period)
	return sqlgen.Format("SELECT followed.*, %s AS missed\nFROM %s\nWHERE %s", missed, sqlgen.Subquery(followed, "followed"),
		sqlgen.And(missed+" > 0", to+" > "+from, mapper.WhereColumns(r.OnResult, map[event.Field]sqlgen.Expr{event.End: "end_ms", event.Missed: missed})))
}

// owners give a gap the properties that its client had at the publish before it.
var owners = map[event.Field]sqlgen.Expr{event.ClientID: "client", event.Publisher: "client"}

func (r gapFinder) list(ctx context.Context) error {
	sieve, err := r.Join().Sieve(ctx, r.Reader.Events, r.Span.Widened(r.Lookback, 0))
	if err != nil {
		return err
	}
	var out db.Output
	var joined []sqlgen.Expr
	shown := out.AddAll("began_ms", "end_ms", "client", "missed")
	if sieve.IsOn() {
		joined = sieve.ExactColumnsOf(owners, "began_ms")
		out.AddAll(sqlgen.Named(joined, "joined")...)
	}
	table := &answer.Table{Columns: columns}
	statement := sqlgen.Format("SELECT %s\nFROM %s\nWHERE %s\nORDER BY began_ms DESC, %s DESC",
		out.List(), sqlgen.Subquery(r.gaps(), "gaps"), sieve.MayPass(joined), sqlgen.Bytewise("client"))
	err = sieve.First(r.Session, func() int { return r.Limit + 1 })(ctx, statement, func(row db.Row) {
		cells := make([]any, len(columns))
		for i, field := range columns {
			cells[i] = answer.CellOf(field, shown.Of(row), i)
		}
		table.Rows = append(table.Rows, cells)
	})
	if err == nil {
		table.Rows = answer.KeepNewest(r.Result, table.Rows, r.Limit)
		r.Result.SetTable(table, r.Ascending)
	}
	return err
}
