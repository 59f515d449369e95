package counting

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// connackWindow is how soon after an authentication row a connack row shows that connacks are being recorded.
const connackWindow = 5 * timegrid.Second

// attempts are connack rows, and authentication rows only where connacks are not recorded. A wrong password writes both
// rows and a ban only a connack, so neither kind alone nor their sum is right. The rows are not paired by client: one
// that sent an empty id has a different id on each.
type attempts struct {
	mapper.Reader
	join state.Join
	// wanted holds for the rows that pass the filters, and refused for those that also count. refusal ignores the filters.
	wanted, refused, refusal sqlgen.Expr
	isRatio                  bool
}

func loginAttempts(d declaration, r *query.Run) rollup.Population {
	outcome, others := filter.Split(r.Conditions, r.NumeratorOnly)
	a := attempts{Reader: r.Reader, wanted: r.Reader.Where(others...), isRatio: r.Measure.IsRatio()}
	// A row whose result is missing is not known to be a refusal.
	a.refusal = sqlgen.And(a.Value(event.Reason)+" IS NOT NULL", a.Where(d.only...))
	a.refused, a.join.IsOwn = sqlgen.And(a.refusal, a.Where(outcome...)), sqlgen.Or(a.refusal, sqlgen.Unless(a.Is(event.Connack)))
	return rollup.Population{
		Reader: a.Reader, Listed: rollup.InNumerator, Margin: fetch.Margin{Before: connackWindow, After: connackWindow}, Join: a.join,
		Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			return a.connacks(window, columns) + "\nUNION ALL\n" + a.unanswered(window, columns)
		},
		Caveats: func(all rollup.Tally) []answer.Notice {
			return []answer.Notice{answer.Warn(answer.Substituted, "Where table %q has no connack rows, authentication rows are counted instead, so bans and bad CONNECTs are missing. %s",
				a.Name, coverage.HowToRecord[event.Connack]).If(all.NoticeCount > 0)}
		},
	}
}

func flagsOf(refused, isAuthentication sqlgen.Expr) sqlgen.Expr {
	return rollup.Flags(refused, sqlgen.Unless(refused), isAuthentication)
}

func (a attempts) connacks(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
	if !a.isRatio {
		a.wanted = sqlgen.And(a.wanted, a.refused)
	}
	plain := func(where sqlgen.Expr) sqlgen.Expr {
		return a.Of(event.Connack).Select(window, where, a.Projection(columns...), flagsOf(a.refused, sqlgen.False))
	}
	switch place := slices.Index(columns, a.join.OwnColumn(a.Reader, event.Attributes)); {
	case place < 0:
		return plain(a.wanted)
	case a.isRatio:
		return a.withAttributes(window, columns, place) + "\nUNION ALL\n" + plain(sqlgen.And(a.wanted, sqlgen.Unless(a.refusal)))
	default:
		return a.withAttributes(window, columns, place)
	}
}

// withAttributes selects the refusals' connacks. Those have no attributes, so the column at a place gets the attributes
// of the authentication row just before. Only the refused clients' rows are sorted for that.
func (a attempts) withAttributes(window mapper.Window, columns []sqlgen.Expr, place int) sqlgen.Expr {
	client, isConnack := "COALESCE("+a.Value(event.ClientID)+", '')", a.Is(event.Connack)
	clients := a.Of(event.Connack).Select(window, sqlgen.And(a.wanted, a.refusal), sqlgen.As(client, "refused_client")) + "\nGROUP BY 1"
	logins := a.Select(window.Widened(connackWindow, 0), sqlgen.True, a.Projection(columns...), sqlgen.As(client, "client"), sqlgen.As(a.Value(event.Peername), "peer"),
		sqlgen.As(isConnack, "is_connack"), sqlgen.As(sqlgen.And(isConnack, a.wanted, a.refusal), "wanted"), sqlgen.As(a.refused, "refused"))
	items := sqlgen.Columns(len(columns))
	own, before := items[place], sqlgen.Expr("OVER (PARTITION BY client, peer ORDER BY at_ms, is_connack)")
	items[place] = sqlgen.Format("COALESCE(%s, CASE WHEN lag(at_ms) %s >= at_ms - %s THEN lag(%s) %s END) AS %s", own, before, sqlgen.Int(connackWindow), own, before, own)
	paired := sqlgen.Format("SELECT at_time, at_ms, %s, wanted, refused\nFROM %s JOIN %s ON refused_client = client",
		sqlgen.List(items...), sqlgen.Subquery(clients, "refused_clients"), sqlgen.Subquery(logins, "logins"))
	return sqlgen.Format("SELECT %s, %s\nFROM %s\nWHERE wanted AND at_ms >= %s", mapper.Projected(columns), flagsOf("refused", sqlgen.False), sqlgen.Subquery(paired, "paired"), window.Start())
}

// unanswered selects the authentication rows that no connack follows in time. Time is cut into slots of that length, so
// such a connack is the last of the row's own slot or the first of the next, and no row need be sorted.
func (a attempts) unanswered(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
	length, isConnack := sqlgen.Int(connackWindow), a.Is(event.Connack)
	ofConnacks, ofOthers := sqlgen.ValueIf(isConnack, a.Millis()), sqlgen.ValueIf(sqlgen.Unless(isConnack), a.Millis())
	slots := a.Select(window.Widened(0, connackWindow), sqlgen.True, sqlgen.Format("%s / %s AS slot, min(%s) AS first_connack, max(%s) AS last_connack, min(%s) AS first_login, max(%s) AS last_login",
		a.Millis(), length, ofConnacks, ofConnacks, ofOthers, ofOthers)) + "\nGROUP BY 1"
	followed := sqlgen.Format("SELECT slots.*, lead(first_connack) OVER (ORDER BY slot) AS next_connack\nFROM %s", sqlgen.Subquery(slots, "slots"))
	isUnanswered := func(earliest, latest sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("(last_connack IS NULL OR last_connack < %s) AND (next_connack IS NULL OR next_connack > %s + %s)", latest, earliest, length)
	}
	quiet := sqlgen.Format("SELECT slot, last_connack, next_connack\nFROM %s\nWHERE %s", sqlgen.Subquery(followed, "followed"), isUnanswered("first_login", "last_login"))
	if !a.isRatio {
		// Otherwise every client that got in would be a group.
		columns = sqlgen.Each(columns, func(column sqlgen.Expr) sqlgen.Expr { return sqlgen.ValueIf(a.refused, column) })
	}
	logins := a.Of(event.Logins&^event.Connack).Select(window, a.wanted, a.Projection(columns...), sqlgen.As(a.refused, "refused"))
	return sqlgen.Format("SELECT %s, %s\nFROM %s JOIN %s ON slot = at_ms / %s\nWHERE %s", mapper.Projected(columns), flagsOf("refused", sqlgen.True),
		sqlgen.Subquery(quiet, "quiet"), sqlgen.Subquery(logins, "logins"), length, isUnanswered("at_ms", "at_ms"))
}

// lacksOnConnacks looks for a field that only authentication rows have. Where there are connacks, those are not counted.
func lacksOnConnacks(_ context.Context, r *query.Run, held event.Kinds) (string, error) {
	for _, field := range r.Fields() {
		if held.Has(event.Connack) && !r.Reader.AvailableOn(field).Has(event.Connack) {
			return fmt.Sprintf("table %q has no %s on %s events, which are what counts as an attempt. Remove %s from the query.", r.Reader.Name, field, event.Connack, field), nil
		}
	}
	return "", nil
}
