package diagnose

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/delivery"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// messages selects one row for each message of some kind in a window: some levels of its topic as c1, c2 and so on, and at_ms.
type messages func(window mapper.Window, onTopic func(mapper.Reader) sqlgen.Expr, levels []event.Field) sqlgen.Expr

// droppedFor gives the messages with a drop of some kind that passes a condition.
func droppedFor(table mapper.Reader, kind event.Kinds, condition filter.Condition) messages {
	rows := table.Of(kind)
	return func(window mapper.Window, onTopic func(mapper.Reader) sqlgen.Expr, levels []event.Field) sqlgen.Expr {
		columns := append(sqlgen.Each(levels, rows.Value), rows.Value(event.MessageID))
		drops := rows.Select(window, sqlgen.And(onTopic(rows), rows.Where(condition)), rows.Projection(columns...))
		return distinct(drops, append(sqlgen.Columns(len(columns)), "at_ms"))
	}
}

// unsent gives the published messages that were neither sent to anyone, nor found no subscriber.
func unsent(table mapper.Reader) messages {
	rows := table.Of(event.AboutPublisher | event.Delivered)
	return func(window mapper.Window, onTopic func(mapper.Reader) sqlgen.Expr, levels []event.Field) sqlgen.Expr {
		columns := append(sqlgen.Each(levels, rows.Value), rows.Value(event.MessageID))
		keys := sqlgen.List(sqlgen.Columns(len(columns))...)
		all := rows.Select(window.Widened(delivery.ClockSkew, delivery.ClockSkew), onTopic(rows), rows.Projection(columns...), sqlgen.As(rows.Is(event.Published), "is_publish"))
		fates := sqlgen.Format("SELECT %s, min(%s) AS published_ms, min(%s) AS routed_ms\nFROM %s\nGROUP BY %s",
			keys, sqlgen.ValueIf("is_publish", "at_ms"), sqlgen.ValueIf("NOT is_publish", "at_ms"), sqlgen.Subquery(all, "message_rows"), keys)
		return sqlgen.Format("SELECT %s, published_ms AS at_ms\nFROM %s\nWHERE published_ms >= %s AND published_ms < %s AND (routed_ms IS NULL OR routed_ms > published_ms + %s)",
			keys, sqlgen.Subquery(fates, "fates"), window.Start(), window.End(), sqlgen.Int(delivery.ClockSkew))
	}
}

// routingTime is how soon after its publish check a message is sent or dropped.
const routingTime = timegrid.Second

// unsentByChecks is unsent for a table without publish rows. A check has no message id, so its topic and time must tell.
func unsentByChecks(table mapper.Reader) messages {
	rows := table.Of(event.Authorized | event.MessageDropped | event.Delivered)
	isCheck, isAllowed := rows.Is(event.Authorized), rows.Of(event.Authorized).Where(filter.Is(event.Action, event.Publish), filter.Is(event.Result, event.Allow))
	return func(window mapper.Window, onTopic func(mapper.Reader) sqlgen.Expr, levels []event.Field) sqlgen.Expr {
		columns := append(sqlgen.Each(levels, rows.Value), rows.Value(event.Topic), rows.Value(event.ClientID))
		routed := sqlgen.Format("min(%s) OVER (PARTITION BY %s ORDER BY %s DESC)", sqlgen.ValueIf(sqlgen.Unless(isCheck), rows.Millis()), rows.Value(event.Topic), rows.Millis())
		all := rows.Select(window.Widened(0, routingTime), sqlgen.And(onTopic(rows), sqlgen.Or(sqlgen.Unless(isCheck), isAllowed)),
			rows.Projection(columns...), sqlgen.As(routed, "routed_ms"))
		waiting := sqlgen.Format("SELECT %s\nFROM %s\nWHERE at_ms < %s AND (routed_ms IS NULL OR routed_ms > at_ms + %s)",
			mapper.Projected(columns), sqlgen.Subquery(all, "message_rows"), window.End(), sqlgen.Int(routingTime))
		return distinct(waiting, append(sqlgen.Columns(len(columns)), "at_ms"))
	}
}

// tally asks how many messages a subscription's filter matches in a span.
type tally struct {
	filter, client string
	span           timegrid.Span
	count          *int64
}

// mostShapes is how many filters are worth statements of their own.
const mostShapes = 8

// blurs say which levels of a filter become a +. The filters of many devices then have one shape, whose statement stays
// the same, and so stays cached, while devices come and go.
var blurs = []func(level, client string) bool{
	func(_, _ string) bool { return false },
	func(level, client string) bool {
		return strings.ContainsAny(level, "0123456789") || strings.Contains(level, client)
	},
	func(_, _ string) bool { return true },
}

// shape is a filter, and the tallies that differ from it only in some levels, by their text in those.
type shape struct {
	filter  string
	levels  []event.Field
	tallies map[string][]tally
}

func shapesOf(tallies []tally, isBlurred func(level, client string) bool) map[string]*shape {
	shapes := map[string]*shape{}
	for _, one := range tallies {
		_, bare := filter.SplitShare([]byte(one.filter))
		levels, own := strings.Split(string(bare), "/"), &shape{tallies: map[string][]tally{}}
		var key string
		for i, level := range levels {
			if level != "+" && level != "#" && !strings.HasPrefix(level, "$") && isBlurred(level, one.client) {
				key, levels[i], own.levels = key+level+"/", "+", append(own.levels, event.Field(fmt.Sprint(event.Topic, ".", i+1)))
			}
		}
		own.filter = strings.Join(levels, "/")
		name := fmt.Sprint(own.levels, own.filter)
		if shapes[name] == nil {
			shapes[name] = own
		}
		shapes[name].tallies[key] = append(shapes[name].tallies[key], one)
	}
	return shapes
}

// countMessages fills in the tallies. The query's filters on the topic apply.
func (r *search) countMessages(ctx context.Context, of messages, tallies []tally) error {
	tallies = slices.DeleteFunc(tallies, func(one tally) bool { return one.span.Empty() })
	var shapes map[string]*shape
	for _, blur := range blurs {
		if shapes = shapesOf(tallies, blur); len(shapes) <= mostShapes {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		// A slice that a tally's span cuts through is read again, more finely.
		for _, width := range []int64{timegrid.Hour, timegrid.Minute, 0} {
			if err := r.countSlices(ctx, of, shapes[name], width); err != nil {
				return err
			}
		}
	}
	return nil
}

// countSlices adds the slices of a width, or else single milliseconds, and leaves in the shape what is still to be counted.
func (r *search) countSlices(ctx context.Context, of messages, s *shape, width int64) error {
	margin, step := fetch.Margin{Before: delivery.ClockSkew, After: delivery.ClockSkew}, max(width, timegrid.Minute)
	var spans []timegrid.Span
	for _, tallies := range s.tallies {
		for _, one := range tallies {
			spans = append(spans, one.span.RoundedOut(step).Within(timegrid.Span{To: r.Span.To}))
		}
	}
	grids, err := r.grids(ctx, spans, step, margin)
	if err != nil || grids == nil {
		return err
	}
	keys := sqlgen.Columns(len(s.levels))
	if width == 0 {
		keys = append(keys, "at_ms")
	}
	var out db.Output
	count, first, last := out.As(sqlgen.AsInteger("count(at_ms)"), "messages"), out.As("min(at_ms)", "first_ms"), out.As("max(at_ms)", "last_ms")
	conditions, _ := r.ConditionsOn(event.Topic, event.TopicLevel)
	onTopic := func(rows mapper.Reader) sqlgen.Expr {
		return sqlgen.And(sqlgen.Matches(rows.Value(event.Topic), filter.Covering(s.filter)), rows.Where(conditions...))
	}
	read := fetch.Sliced{Table: r.Reader.Table, Margin: margin, Longest: 6 * timegrid.Hour, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		return cut.Aggregate(keys, out.List(), sqlgen.Subquery(of(cut.Window, onTopic, s.levels), "messages"))
	}}
	var key []byte
	cut := map[string][]tally{}
	err = r.Session.ReadSlices(ctx, read, grids, func(_ int64, row db.Row) error {
		key = key[:0]
		for _, level := range row[:len(s.levels)] {
			key = append(append(key, level...), '/')
		}
		numbers := row[len(keys):]
		had := timegrid.Span{From: numbers.Int(first), To: numbers.Int(last) + 1}
		for _, one := range s.tallies[string(key)] {
			if one.span.Covers(had) {
				*one.count += numbers.Int(count)
			} else if one.span = one.span.Within(had); !one.span.Empty() {
				cut[string(key)] = append(cut[string(key)], one)
			}
		}
		return nil
	})
	s.tallies = cut
	return err
}
