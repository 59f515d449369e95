package presence

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

func (s statements) answerSessions(ctx context.Context) (unknown gaps, err error) {
	switch s.View {
	case answer.Rows:
		return s.listSessions(ctx)
	case answer.Timeline:
		return s.drawTimelines(ctx)
	}
	return s.tallySessions(ctx)
}

func (s statements) sessionGaps() sqlgen.Expr {
	return s.properties.gapsOf(sqlgen.OneIf(isUntold), sqlgen.And("in_range", s.passesOwnFilters()))
}

// keepsSession is run.keepsSession.
func (s statements) keepsSession() sqlgen.Expr {
	return sqlgen.And(s.passesOwnFilters(), s.properties.pass())
}

func (s statements) passesOwnFilters() sqlgen.Expr {
	unlessLost := func(column sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("CASE WHEN during = %s THEN %s ELSE %s END", sqlgen.Int(unended), sqlgen.Literal(event.NotKnown), column)
	}
	return sqlgen.And(isWanted("reading"), mapper.WhereColumns(s.OnResult, map[event.Field]sqlgen.Expr{
		event.Reason: unlessLost("end_reason"), event.Class: unlessLost("end_class"), event.End: "closed_ms",
		event.Duration: sqlgen.ValueIf("basis <= "+sqlgen.Int(dated), inSeconds("closed_ms - opened_ms")),
	}))
}

func inSeconds(millis sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("(%s / 1000)", sqlgen.AsFloat(millis))
}

// mostParts bounds the rows that a series or a timeline is drawn from.
const mostParts = 1_000_000

func (s statements) readAll(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	return s.Session.SendUpTo(ctx, statement+"\nLIMIT "+sqlgen.Int(mostParts+1), mostParts, take)
}

// readFirst hands over the first of a source's rows that are kept, and counts them all. The source has the numbers kept
// (1 or 0) and gaps.
func (s statements) readFirst(ctx context.Context, source, cells, order sqlgen.Expr, most int, take func(db.Row)) (kept int64, unknown gaps, err error) {
	statement := sqlgen.Format("SELECT kept, %s AS all_kept, %s AS all_gaps, %s\nFROM %s\nWHERE kept + gaps > 0\nORDER BY kept DESC, %s\nLIMIT %s",
		sqlgen.AsInteger("sum(kept) OVER ()"), sqlgen.AsInteger("sum(gaps) OVER ()"), cells, sqlgen.Subquery(source, "candidates"), order, sqlgen.Int(most))
	err = s.Session.Send(ctx, statement, func(row db.Row) {
		if kept, unknown = row.Int(1), gaps(row.Int(2)); row.Int(0) == 1 {
			take(row[3:])
		}
	})
	return kept, unknown, err
}

func (s statements) listSessions(ctx context.Context) (unknown gaps, err error) {
	cells := sqlgen.List(append([]sqlgen.Expr{"client"}, sessionCells...)...)
	source := sqlgen.Format("SELECT %s, %s AS kept, %s AS gaps\nFROM %s", cells, sqlgen.OneIf(sqlgen.And("in_range", s.keepsSession())), s.sessionGaps(), s.properties.joinedTo(s.sessions(sessionsOnly)))
	var list []clientSession
	_, unknown, err = s.readFirst(ctx, source, cells, sqlgen.Format("opened_ms DESC, %s DESC, next_ms DESC, %s DESC", sqlgen.Bytewise("client"), sqlgen.Bytewise("peer")), s.Limit+1,
		func(row db.Row) { list = append(list, clientSession{string(row[0]), sessionOf(row[1:])}) })
	if err == nil {
		s.showSessions(list)
	}
	return unknown, err
}

// stretchLengths are those of a session's two stretches, within the time that has passed.
func (s statements) stretchLengths() (during, afterwards sqlgen.Expr) {
	length := func(from, to sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Format("CASE WHEN %s > %s THEN %s - %s ELSE 0 END", to, from, s.clipped(to), s.clipped(from))
	}
	return length("opened_ms", "ended_ms"), length("ended_ms", "next_ms")
}

func (s statements) clipped(millis sqlgen.Expr) sqlgen.Expr {
	from, to := sqlgen.Int(s.Span.From), sqlgen.Int(max(s.Past().To, s.Span.From))
	return sqlgen.Format("(CASE WHEN %s < %s THEN %s WHEN %s > %s THEN %s ELSE %s END)", millis, from, from, millis, to, to, millis)
}

// drawTimelines reads the sessions of the clients that have the most stretches. The first client is read even if it has no
// lane, for the counts.
func (s statements) drawTimelines(ctx context.Context) (unknown gaps, err error) {
	during, afterwards := s.stretchLengths()
	cells := sqlgen.List(append([]sqlgen.Expr{"client"}, sessionCells...)...)
	parts := sqlgen.Format("SELECT %s, %s + %s AS parts, %s AS kept, %s AS gaps\nFROM %s", cells, sqlgen.OneIf(during+" > 0"), sqlgen.OneIf(afterwards+" > 0"),
		sqlgen.OneIf(s.keepsSession()), s.sessionGaps(), s.properties.joinedTo(s.sessions(sessionsOnly)))
	weighed := sqlgen.Format("SELECT parted.*, sum(parts) OVER (PARTITION BY client) AS weight, max(CASE WHEN parts > 0 THEN kept ELSE 0 END) OVER (PARTITION BY client) AS has_lane\nFROM %s\nWHERE parts + gaps > 0",
		sqlgen.Subquery(parts, "parted"))
	placed := sqlgen.Format("SELECT weighed.*, %s AS place\nFROM %s", sqlgen.AsInteger("dense_rank() OVER (ORDER BY has_lane DESC, weight DESC, "+sqlgen.Bytewise("client")+")"), sqlgen.Subquery(weighed, "weighed"))
	counted := sqlgen.Format("SELECT placed.*, max(place * has_lane) OVER () AS lanes, %s AS all_gaps\nFROM %s", sqlgen.AsInteger("sum(gaps) OVER ()"), sqlgen.Subquery(placed, "placed"))
	statement := sqlgen.Format("SELECT lanes, all_gaps, has_lane, %s\nFROM %s\nWHERE place = 1 OR place <= %s AND has_lane = 1\nORDER BY place, opened_ms, next_ms", cells, sqlgen.Subquery(counted, "counted"), sqlgen.Int(s.Limit))
	var shown []timeline
	var lanes int64
	err = s.readAll(ctx, statement, func(row db.Row) {
		if lanes, unknown = row.Int(0), gaps(row.Int(1)); row.Int(2) == 0 {
			return
		}
		if len(shown) == 0 || shown[len(shown)-1].client != string(row[3]) {
			shown = append(shown, timeline{client: string(row[3])})
		}
		last := &shown[len(shown)-1]
		last.stretches = append(last.stretches, sessionOf(row[4:]).stretches(s.Past())...)
	})
	if err == nil {
		s.showTimelines(shown, int(lanes))
	}
	return unknown, err
}
