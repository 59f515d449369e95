package state

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Subject is something that filters and groups read: a session, a subscription, a client or a row.
type Subject struct {
	History *History
	// Row has its fields, and Connect its properties. Either may be none.
	Row, Connect Row
}

// Projection applies a query's filters and groups to subjects. It is not safe for concurrent use.
type Projection struct {
	tests   []func(Subject) bool
	columns []func(Subject) []byte
	labels  db.Row
}

// Own gives the reader of a field that a question works out itself, or nil for any other.
type Own func(event.Field) func() []byte

// Project takes the conditions, and the fields of the labels. own may be nil.
func Project(conditions []filter.Condition, fields []event.Field, own Own) *Projection {
	p := &Projection{labels: make(db.Row, len(fields))}
	for _, condition := range conditions {
		if condition.Others != nil {
			p.tests = append(p.tests, filter.Compares(condition, func(field event.Field) func(Subject) []byte { return columnOf(field, own) }))
			continue
		}
		column, keeps := columnOf(condition.Field, own), condition.Matcher()
		p.tests = append(p.tests, func(of Subject) bool { return keeps(column(of)) })
	}
	for _, field := range fields {
		p.columns = append(p.columns, columnOf(field, own))
	}
	return p
}

func columnOf(field event.Field, own Own) func(Subject) []byte {
	if own != nil {
		if read := own(field); read != nil {
			return func(Subject) []byte { return read() }
		}
	}
	if field == event.ClientID {
		return func(of Subject) []byte { return of.History.Client() }
	}
	column, isProperty := NewColumn(field.Base()), field.IsProperty()
	return func(of Subject) []byte {
		if isProperty {
			of.Row = of.Connect
		}
		if !of.Row.Exists() {
			return nil
		}
		return column(of.Row)
	}
}

// Keeps reports whether a subject passes the conditions.
func (p *Projection) Keeps(of Subject) bool {
	return !slices.ContainsFunc(p.tests, func(keeps func(Subject) bool) bool { return !keeps(of) })
}

// Labels are valid until the next call.
func (p *Projection) Labels(of Subject) db.Row {
	for i, column := range p.columns {
		p.labels[i] = column(of)
	}
	return p.labels
}
