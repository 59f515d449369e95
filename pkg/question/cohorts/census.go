package cohorts

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// mostCandidates is how many values reach the plugin.
const mostCandidates = 10_000

// cohort is some clients.
type cohort struct{ clients, affected int64 }

// candidate is the clients that have one value of a property.
type candidate struct {
	cohort
	field event.Field
	value string
	// values is how many the property has.
	values int64
}

// census is what the database has counted.
type census struct {
	// connected are the clients whose properties are known, and affected counts the others too.
	connected cohort
	affected  int64
	// tried is the number of properties that could stand out: those that some clients share, and not all.
	tried int64
	// candidates have the most promising first.
	candidates []candidate
}

// cohorts selects the clients and the affected among them by the place of a field, from 1, and its value. At place 0 the
// value says whether they have a connect.
func (r run) cohorts(fields []event.Field) sqlgen.Expr {
	id := event.PropertyOf(event.ClientID, event.ClientID)
	reader := r.connects(append(slices.Clone(fields), id)...)
	narrowing := slices.Clone(r.fleet)
	for i := range narrowing {
		if narrowing[i].Field == event.ClientID {
			narrowing[i].Field = id
		}
	}
	fleet := sqlgen.Format("SELECT * FROM %s\nWHERE %s", reader.NewestConnects(event.ClientID), sqlgen.And(reader.Value(id)+" IS NOT NULL", reader.Where(narrowing...)))
	affected := sqlgen.Format("SELECT c1 AS hit\nFROM %s\nWHERE c1 IS NOT NULL AND %s\nGROUP BY c1",
		sqlgen.Subquery(r.trouble.Rows(mapper.Fixed(r.Span), []sqlgen.Expr{r.trouble.Reader.Value(event.ClientID)}), "trouble"), r.trouble.Listed)

	hasConnect := reader.Value(id) + " IS NOT NULL"
	places, values := []sqlgen.Expr{"SELECT 0 AS place"}, []sqlgen.When{{If: "place = 0", Then: sqlgen.ValueIf(hasConnect, "'connected'")}}
	for i, field := range fields {
		places = append(places, "SELECT "+sqlgen.Int(i+1)+" AS place")
		values = append(values, sqlgen.When{If: "place = " + sqlgen.Int(i+1), Then: sqlgen.AsText(reader.Value(field))})
	}
	clients := sqlgen.Format("SELECT fleet.*, %s AS is_hit\nFROM %s FULL JOIN %s ON hit = %s", sqlgen.OneIf("hit IS NOT NULL"), sqlgen.Subquery(affected, "affected"), sqlgen.Subquery(fleet, "fleet"), reader.Value(id))
	return sqlgen.Format("SELECT place, %s AS trait, count(place) AS clients, %s AS affected\nFROM %s CROSS JOIN %s\nWHERE place = 0 OR %s\nGROUP BY 1, 2", sqlgen.Case(values...), sqlgen.AsInteger("sum(is_hit)"),
		sqlgen.Subquery(sqlgen.Join(places, " UNION ALL "), "places"), sqlgen.Subquery(sqlgen.Once(clients), "all_clients"), hasConnect)
}

// count has the database leave out the values that no test would pass: those under 1.5 standard deviations above chance.
func (r run) count(ctx context.Context, fields []event.Field) (found census, err error) {
	ofField := func(aggregate sqlgen.Expr) sqlgen.Expr { return aggregate + " OVER (PARTITION BY place)" }
	summed := sqlgen.Format("SELECT place, trait, clients, affected, %s AS choices, %s AS largest, %s AS everyone, %s AS all_affected\nFROM %s",
		ofField("count(place)"), ofField("max(clients)"), sqlgen.AsFloat(ofField("sum(clients)")), sqlgen.AsFloat(ofField("sum(affected)")), sqlgen.Subquery(r.cohorts(fields), "cohorts"))
	const expected = "(clients * all_affected / everyone)"
	promising := sqlgen.Format("place > 0 AND affected >= %s AND affected > %s + 1.5 * sqrt(%s * (1 - clients / everyone) * (1 - all_affected / everyone))", sqlgen.Int(leastAffected), expected, expected)
	// The shares of each field that could stand out add up to 1.
	tried := sqlgen.Format("round(sum(CASE WHEN place > 0 AND choices > 1 AND largest >= %s THEN clients / everyone ELSE 0 END) OVER ())", sqlgen.Int(leastAffected))
	rated := sqlgen.Format("SELECT place, trait, clients, affected, choices, %s AS tried, %s AS promise\nFROM %s", sqlgen.AsInteger(tried),
		sqlgen.ValueIf(promising, "affected * ln(affected / "+expected+") - affected + "+expected), sqlgen.Subquery(summed, "summed"))
	statement := sqlgen.Format("SELECT place, trait, clients, affected, choices, tried\nFROM %s\nWHERE place = 0 OR promise IS NOT NULL\nORDER BY promise DESC NULLS FIRST, place, %s\nLIMIT %s",
		sqlgen.Subquery(rated, "rated"), sqlgen.Bytewise("trait"), sqlgen.Int(mostCandidates+2))
	err = r.Session.Send(ctx, statement, func(row db.Row) {
		counted := cohort{row.Int(2), row.Int(3)}
		if found.tried = row.Int(5); row.Int(0) > 0 {
			found.candidates = append(found.candidates, candidate{counted, fields[row.Int(0)-1], answer.Labels(row[1:2])[0], row.Int(4)})
		} else if found.affected += counted.affected; row[1] != nil {
			found.connected = counted
		}
	})
	return found, err
}
