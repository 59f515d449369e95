package commands

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// message is a command or a reply. A text that the table lacks is blank.
type message struct {
	at                                        int64
	isReply                                   bool
	id, topic, target, publisher, correlation string
	// fates say what became of a command within its window, for each subscriber.
	fates []fate
	// stored has a command's cells for storedOf.
	stored db.Row
}

func (m *message) compare(other *message) int {
	if order := cmp.Compare(m.at, other.at); order != 0 {
		return order
	} else if m.isReply != other.isReply {
		return map[bool]int{true: 1, false: -1}[m.isReply]
	}
	return cmp.Or(cmp.Compare(m.id, other.id), cmp.Compare(m.topic, other.topic), cmp.Compare(m.publisher, other.publisher), cmp.Compare(m.correlation, other.correlation))
}

const (
	sliceWidth = 15 * timegrid.Minute
	// heldAtOnce is how much time is in memory at once, and statementLength how much one statement reads.
	heldAtOnce      = 6 * timegrid.Hour
	statementLength = 3 * timegrid.Hour
)

// reader gives the messages of a query's two topics.
type reader struct {
	*query.Run
	requests, replies filter.Wildcards
	rows              mapper.Reader
	where             sqlgen.Expr
	db.Output
	at, kind, id, topic, client, correlation, qos, reason, isWill int
	stored                                                        db.Cells
}

// storedOf lists the further columns that are read from a command's own row.
func storedOf(r *query.Run) []event.Field {
	return slices.DeleteFunc(slices.Clone(r.Show), func(field event.Field) bool { return field.IsProperty() || field == event.ClientID })
}

func newReader(r *query.Run) *reader {
	rows, sent := r.Reader.Of(event.Messages), r.Reader.Of(event.Delivered)
	read := &reader{Run: r, rows: rows, requests: filter.WildcardsOf(r.Requests), replies: filter.WildcardsOf(r.Replies)}
	read.where = sqlgen.Or(rows.MayMatch(r.Requests), sqlgen.And(rows.Is(event.Published), rows.MayMatch(r.Replies)))
	read.at, read.kind, read.id = read.As(rows.Millis(), "at_ms"), read.As(rows.Value(event.Event), "kind"), read.As(rows.Value(event.MessageID), "message")
	read.topic, read.client = read.As(rows.Value(event.Topic), "topic_name"), read.As(rows.Value(event.ClientID), "client")
	read.correlation, read.qos = read.As(rows.Value(event.Correlation), "correlation"), read.As(sent.Value(event.QoS), "level")
	read.reason, read.isWill = read.As(rows.Of(event.Drops).Value(event.Reason), "why"), read.As(sqlgen.OneIf(rows.IsWill()), "is_will")
	read.stored = read.AddAll(sqlgen.Named(sqlgen.Each(storedOf(r), rows.Value), "shown")...)
	return read
}

// statement reads a window past the slices' end, for what became of their last commands.
func (r *reader) statement(cut mapper.Slices) sqlgen.Expr {
	return r.rows.Select(cut.Widened(0, r.ReplyWindow), r.where, r.List())
}

// each hands over the messages of a span of whole minutes, in order of time. Of one millisecond, the commands come first.
func (r *reader) each(ctx context.Context, span timegrid.Span, take func(*message) error) error {
	slicer, err := r.Session.Slicer(ctx, r.rows.Table)
	if err != nil {
		return err
	}
	read := fetch.Sliced{
		Table: r.rows.Table, Statement: r.statement, Margin: fetch.Margin{After: r.ReplyWindow}, Longest: max(statementLength, r.ReplyWindow),
		InHalves: true, Reduce: r.reduce, ReduceKey: fmt.Sprintf("%q", r.Topics()),
	}
	grid := timegrid.Aligned(span, slicer.Width(sliceWidth, timegrid.Buckets{})).WithNarrowEnds(slicer.Closed(read.Margin))
	for _, chunk := range grid.Chunks(max(heldAtOnce, r.ReplyWindow)) {
		held := cache.Parts{}
		err := r.Session.ReadSlices(ctx, read, []timegrid.Grid{chunk}, func(start int64, row db.Row) error {
			held.Append(start, row)
			return nil
		})
		for _, start := range slices.Sorted(maps.Keys(held)) {
			messages := r.unpack(held[start])
			for i := 0; i < len(messages) && err == nil; i++ {
				err = take(messages[i])
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reduce joins each command of a grid with the rows of its deliveries.
func (r *reader) reduce(ctx context.Context, grid timegrid.Grid, send db.Sender) (cache.Parts, error) {
	var published []*message
	isKnown, steps := map[string]bool{}, map[string][]step{}
	var scratch []byte
	err := send(ctx, r.statement(mapper.SlicesOf(grid)), func(row db.Row) {
		var isRequest, isReply bool
		scratch, isRequest = r.requests.AppendMatched(scratch[:0], row[r.topic])
		scratch, isReply = r.replies.AppendMatched(scratch[:0], row[r.topic])
		kind := event.KindOf(string(row[r.kind]))
		if !isRequest && !isReply || isReply && (kind != event.Published || row.Int(r.isWill) == 1) {
			return
		}
		at, id := row.Int(r.at), string(row[r.id])
		// A publish that the broker turned away has only the row of its drop.
		isRefused := kind == event.MessageDropped && event.ClassOf(kind, string(row[r.reason])) == event.Loss
		if (kind == event.Published || isRefused) && grid.Holds(at) && !isKnown[id] {
			isKnown[id] = id != "" // The broker may send a row twice.
			published = append(published, &message{
				at: at, isReply: isReply, id: id, topic: string(row[r.topic]), publisher: string(row[r.client]), correlation: string(row[r.correlation]),
				stored: r.stored.Of(row).Clone(),
			})
		}
		if kind != event.Published && id != "" {
			steps[id] = append(steps[id], step{at, kind, string(row[r.client]), string(row[r.reason]), row.Int(r.qos) > 0})
		}
	})
	parts := cache.Parts{}
	for _, one := range published {
		one.fates = fatesOf(steps[one.id], one.at+r.ReplyWindow)
		pack(parts, grid.SliceAt(one.at).From, one)
	}
	return parts, err
}

// ownCells is how many cells a packed row has before the stored ones.
const ownCells = 5

// pack writes a row for a message, and after it one for each fate.
func pack(parts cache.Parts, start int64, one *message) {
	row := append(db.Row{strconv.AppendInt(nil, one.at, 10), []byte(one.id), []byte(one.topic), []byte(one.publisher), []byte(one.correlation)}, one.stored...)
	if one.isReply {
		row[1], one.fates = nil, nil
	}
	parts.Append(start, row)
	for _, own := range one.fates {
		clear(row)
		row[1], row[2], row[3] = []byte{byte(own.stage)}, []byte(own.subscriber), []byte(own.reason)
		parts.Append(start, row)
	}
}

// unpack gives a slice's messages in order.
func (r *reader) unpack(rows *cache.Rows) (messages []*message) {
	var target []byte
	for row := range rows.All() {
		if row[0] == nil {
			last := messages[len(messages)-1]
			last.fates = append(last.fates, fate{stage: stage(row[1][0]), subscriber: string(row[2]), reason: string(row[3])})
			continue
		}
		wildcards, isReply := r.requests, row[1] == nil
		if isReply {
			wildcards = r.replies
		}
		target, _ = wildcards.AppendMatched(target[:0], row[2])
		messages = append(messages, &message{
			at: db.Row(row).Int(0), isReply: isReply, id: string(row[1]), topic: string(row[2]), target: string(target), publisher: string(row[3]), correlation: string(row[4]),
			stored: db.Row(row[ownCells:]).Clone(),
		})
	}
	slices.SortFunc(messages, (*message).compare)
	return messages
}
