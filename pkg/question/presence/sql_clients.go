package presence

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// summaries is run.summaryOf, with a row for every client.
func (s statements) summaries() sqlgen.Expr {
	extent := withLogins
	if s.View == answer.Rows || slices.ContainsFunc(filter.FieldsOf(s.OnResult), event.OneOf(event.LastSeen, event.Silent)) {
		extent = withLastSeen
	}
	isNewest := "opened_ms IS NOT NULL AND next_ms = " + sqlgen.Int(never)
	ofAny := func(condition sqlgen.Expr) sqlgen.Expr { return "max(" + sqlgen.OneIf(condition) + ") = 1" }
	items := []sqlgen.Expr{
		"max(seen_ms) AS seen_ms", sqlgen.As(sqlgen.CountIf(isUntold), "untold"), sqlgen.As(ofAny("in_range AND peer = ''"), "unaddressed"),
		sqlgen.As(sqlgen.AsInteger("count(DISTINCT "+sqlgen.ValueIf("in_range AND peer <> ''", mapper.AddressOf("peer"))+")"), "known_addresses"),
		sqlgen.As(ofAny(sqlgen.And(isWanted("reading"), sqlgen.Or(isNewest, "in_range"))), "has_wanted_session"),
		sqlgen.As(ofAny("wanted_logins = 1"), "has_wanted_login"),
	}
	for _, name := range []sqlgen.Expr{"connects", "disconnects", "takeovers"} {
		items = append(items, sqlgen.As(sqlgen.AsInteger("sum("+name+")"), name))
	}
	for _, name := range sessionCells {
		items = append(items, sqlgen.As("max("+sqlgen.ValueIf(isNewest, name)+")", name))
	}
	return sqlgen.Format("SELECT client,\n%s\nFROM %s\nGROUP BY client", sqlgen.Join(items, ",\n"), s.sessions(extent))
}

// clientFields gives the columns of an answer's row from those of a summary.
func (s statements) clientFields() map[event.Field]sqlgen.Expr {
	end := sqlgen.Int(s.Past().To)
	return map[event.Field]sqlgen.Expr{
		event.ClientID: "client", event.LastSeen: "seen_ms", event.Connects: "connects", event.Disconnects: "disconnects", event.Takeovers: "takeovers",
		event.State: sqlgen.Format("CASE WHEN opened_ms IS NULL THEN %s WHEN closed_ms IS NULL THEN %s ELSE %s END",
			sqlgen.Literal(event.NotKnown), sqlgen.Literal(event.Online), sqlgen.Literal(event.Offline)),
		event.Silent:    inSeconds(sqlgen.Format("CASE WHEN seen_ms > %s THEN 0 ELSE %s - seen_ms END", end, end)),
		event.Addresses: sqlgen.ValueIf("known_addresses > 0 OR NOT unaddressed", "known_addresses"),
	}
}

func (s statements) answerClients(ctx context.Context) (unknown gaps, err error) {
	fields, filtered := s.clientFields(), s.clientFields()
	filtered[event.Silent] = sqlgen.Format("COALESCE(%s, %s)", fields[event.Silent], inSeconds(sqlgen.Int(s.longestSilence())))
	passes := sqlgen.And("(has_wanted_session OR opened_ms IS NULL AND has_wanted_login)", mapper.WhereColumns(s.OnResult, filtered))
	kept, lacks := sqlgen.OneIf(sqlgen.And(passes, s.properties.pass())), s.properties.gapsOf("untold", passes)
	summaries := s.properties.joinedTo(sqlgen.Subquery(s.summaries(), "summaries"))
	if s.View == answer.Totals {
		groups, _, err := s.Worst(ctx, sqlgen.Format("SELECT client, %s%s AS counted, 0 AS others, %s AS flagged\nFROM %s", s.groupColumns(), kept, lacks, summaries))
		if err != nil {
			return 0, err
		}
		return gaps(groups.All().NoticeCount), s.Present(groups)
	}
	key, direction := fields[s.SortBy], sqlgen.Expr(" DESC")
	if s.SortBy.Definition().Type == event.Text {
		key = sqlgen.Bytewise("(" + key + ")")
	}
	if s.Ascending {
		direction = " ASC"
	}
	source := sqlgen.Format("SELECT summaries.*, %s AS kept, %s AS gaps, %s AS sort_key, %s AS addresses\nFROM %s", kept, lacks, key, fields[event.Addresses], summaries)
	cells := sqlgen.List(append([]sqlgen.Expr{"client", "seen_ms", "connects", "disconnects", "takeovers", "addresses"}, sessionCells...)...)
	table := &answer.Table{Columns: clientColumns}
	count, unknown, err := s.readFirst(ctx, source, cells, "sort_key"+direction+" NULLS LAST, "+sqlgen.Bytewise("client"), s.Limit, func(row db.Row) {
		one := summary{client: string(row[0]), lastSeen: row.Int(1), connects: row.Int(2), disconnects: row.Int(3), takeovers: row.Int(4), addresses: answer.CellOf(event.Addresses, row, 5)}
		if row[6] != nil {
			one.newest = new(sessionOf(row[6:]))
		}
		table.Rows = append(table.Rows, s.clientCells(one))
	})
	if err == nil {
		s.showClients(table, int(count))
	}
	return unknown, err
}
