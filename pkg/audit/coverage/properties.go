package coverage

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// propertiesRead lists the properties on which the answer depends.
func propertiesRead(q query.Query) []event.Field {
	return slices.DeleteFunc(q.FieldsRead(), func(field event.Field) bool { return !field.IsProperty() })
}

// joinProperties lets the reader read the query's properties. A run that a question has made of its own, with another
// range or look-back, keeps those of the first.
func joinProperties(r *query.Run) {
	if fields := propertiesRead(r.Query); len(fields) > 0 && r.Reader.Properties.Fields == nil {
		r.Reader.Properties = mapper.Properties{Fields: fields, Range: mapper.Fixed(r.Span), Lookback: r.Lookback}
	}
}

// withoutProperties is the reader for a statement that reads none, and so can be cached like any other.
func withoutProperties(r *query.Run) mapper.Reader {
	reader := r.Reader
	reader.Properties = mapper.Properties{}
	return reader
}

// lacksProperty says why a table's connects cannot give a property, or is blank.
func (c Coverage) lacksProperty(ctx context.Context, property event.Field) (string, error) {
	table, base := c.Reader.Table, property.Base()
	lead := string(property) + " is read from connects, and "
	if held, err := c.written(ctx, event.Connected&table.Holds()); err != nil || held == 0 {
		return lead + MissingEvents(table, event.Connected), err
	}
	if !table.StoredOn(base).Has(event.Connected) {
		return lead + MissingField(table, base, event.Connected), nil
	}
	if written, err := ProbeOf(c.Run).IsWritten(ctx, base); !written {
		return lead + NeverWritten(table, base), err
	}
	return "", nil
}

// checkProperties reports the rows whose properties are not known.
func checkProperties(ctx context.Context, r *query.Run) error {
	var bases []event.Field
	owners := map[event.Field]bool{}
	for _, property := range r.Reader.Properties.Fields {
		bases, owners[property.Owner()] = append(bases, property.Base()), true
	}
	for _, owner := range event.Owners {
		if !owners[owner] || r.Question.CountsUnconnected {
			continue
		}
		count, err := countWithoutConnect(ctx, r, owner)
		if err != nil {
			return err
		}
		NotifyOfNoConnect(r, "rows", count, owner)
	}
	connects := withoutProperties(r).Of(event.Connected)
	unreadable := connects.Unreadable(bases)
	if unreadable == sqlgen.False {
		return nil
	}
	broken, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(connects, unreadable, sqlgen.True)}, r.Reader.Properties.Connects().Span)
	count := broken.All().Numerator
	r.Notify(answer.Warn(answer.Unreadable, "Table %q has connects (%d) whose JSON details are broken or incomplete. A client whose newest is one of them lacks those properties. "+
		"Check the rule that writes them.", connects.Name, count).If(count > 0))
	return err
}

// NotifyOfNoConnect says how many rows, or other things, lack an owner's properties.
func NotifyOfNoConnect(r *query.Run, things string, count int64, owner event.Field) {
	r.Notify(answer.Warn(answer.NoConnect, "For some %s (%d), the %s has no connect in the time range or the %s before it. Its properties count as missing, and are grouped as %s. "+
		answer.LookFurther, things, count, owner.Role(), answer.InWords(r.Reader.Properties.Lookback), answer.NoValue).If(count > 0))
}

// CheckConnects gives the notice for some rows of a span, if the query reads properties.
func CheckConnects(ctx context.Context, r *query.Run, things string, kinds event.Kinds, where sqlgen.Expr, span timegrid.Span) error {
	if r.Reader.Properties.Fields == nil {
		return nil
	}
	reader, connected := r.Reader.Of(kinds), event.PropertyOf(event.ClientID, event.ClientID)
	reader.Properties.Fields = []event.Field{connected}
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(reader, sqlgen.And(where, reader.Value(connected)+" IS NULL"), sqlgen.True)}, span)
	NotifyOfNoConnect(r, things, groups.All().Numerator, event.ClientID)
	return err
}

// countWithoutConnect counts the rows that pass the filters on other fields than properties, and whose owner has no connect.
func countWithoutConnect(ctx context.Context, r *query.Run, owner event.Field) (int64, error) {
	connected, narrowed := event.PropertyOf(owner, event.ClientID), *r
	_, narrowed.Conditions = filter.Split(r.Conditions, event.Field.IsProperty)
	// Any text holds the empty one.
	narrowed.Conditions = append(narrowed.Conditions, filter.Condition{Field: owner, Parts: []string{""}}, filter.Condition{Field: connected, Parts: []string{""}, Negated: true})
	narrowed.Reader.Properties.Fields = []event.Field{connected}
	rows := rollup.Selection(narrowed.Reader, narrowed.Where(), sqlgen.True)
	if r.Question.Population != nil {
		rows = r.Question.Population(&narrowed)
	}
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rows}, narrowed.Span)
	switch all := groups.All(); {
	case r.Measure.IsRatio(), r.Measure.Shows == rollup.Whole:
		return all.Whole(), err
	case r.Measure.Shows == rollup.NoticeCount:
		return all.NoticeCount, err
	case r.Measure.Shows == rollup.Remainder, !r.View.Aggregates() && rows.Listed == rollup.InRemainder:
		return all.Remainder, err
	default:
		return all.Numerator, err
	}
}
