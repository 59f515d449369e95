package state

import (
	"context"
	"encoding/binary"
	"iter"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Reports are some rows of the clients, of which each one's last is remembered between questions.
type Reports struct {
	// Rows selects at_ms, the client as c1, and so many Labels as c2 and on.
	Rows   func(mapper.Window) sqlgen.Expr
	Labels int
	// Clients are the conditions on the id that Rows applies.
	Clients []filter.Condition
}

// Report is a client's last. Its Labels are valid until the next one.
type Report struct {
	Client []byte
	At     int64
	Labels db.Row
}

// lastReport has the number of a word that is made of its labels' numbers.
type lastReport struct {
	at     instant
	labels uint32
}

func (l lastReport) then(later lastReport, _ *dictionary) lastReport {
	if later.at.millis() > l.at.millis() {
		return later
	}
	return l
}

// LabelsOfNewest are aggregates that give the labels of a group's newest row.
func (r Reports) LabelsOfNewest() (labels []sqlgen.Expr) {
	newest := mapper.Newest("at_ms", sqlgen.Each(sqlgen.Columns(1 + r.Labels)[1:], sqlgen.AsText))
	for i := range r.Labels {
		labels = append(labels, mapper.OfNewest(newest, i))
	}
	return labels
}

// LastReports gives each client's last in a span. For a span that ends a little later it reads only the time between.
func (s Source) LastReports(ctx context.Context, reports Reports, span timegrid.Span) (iter.Seq[Report], error) {
	q := digestQuery[lastReport]{reader: s.reader()}
	own := s.Stores.of(q.reader)
	if named, isNamed := filter.Named(reports.Clients); isNamed && len(named) <= mostNamed {
		q.named = append([]string{}, named...)
	}
	at, labels := q.As("max(at_ms)", "last_ms"), q.AddAll(sqlgen.Named(reports.LabelsOfNewest(), "label")...)
	q.from = func(window mapper.Window, keys sqlgen.Expr) sqlgen.Expr {
		return sqlgen.Subquery(reports.Rows(window), "reports") + "\nGROUP BY " + keys
	}
	q.decode = func(row db.Row, texts *dictionary) lastReport {
		var numbers []byte
		for _, label := range labels.Of(row) {
			numbers = binary.LittleEndian.AppendUint32(numbers, texts.words.Number(label))
		}
		return lastReport{instantOf(row.Int(at)), texts.words.Number(numbers)}
	}
	// A window that starts with a day, or with all time, only grows.
	window := timegrid.Span{From: max(timegrid.RoundDown(span.From, timegrid.Day), 0), To: span.To}
	if s.Table.TTL > 0 {
		span.From = max(span.From, s.Session.Now-s.Table.TTL.Milliseconds())
	}
	if span.Empty() || window.Empty() || own.mostBytes == 0 {
		return func(func(Report) bool) {}, nil
	}
	found, err := activityOf(ctx, own, q, window)
	return func(yield func(Report) bool) {
		one := Report{Labels: make(db.Row, reports.Labels)}
		for client, last := uint32(1), found.texts.clients.Last(); client <= last; client++ {
			did := found.of(client)
			if one.At = did.at.millis(); one.At < max(span.From, 1) {
				continue
			}
			numbers := found.texts.words.Text(did.labels)
			for i := range one.Labels {
				one.Labels[i] = found.texts.words.Text(binary.LittleEndian.Uint32(numbers[4*i:]))
			}
			if one.Client = found.texts.clients.Text(client); !yield(one) {
				return
			}
		}
	}, err
}
