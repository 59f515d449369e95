package mapper

import (
	"cmp"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// keepsWholeMessages holds for the fields by which a scope that keeps a publish keeps its deliveries too.
var keepsWholeMessages = event.OneOf(event.User, event.Client, event.Publisher, event.PublisherUsername, event.Topic, event.TopicLevel, event.MessageID)

// Scoped hides the rows that the conditions do not keep. It also hides the events that lack one of the conditions'
// fields: a negated condition would keep those, whoever they belong to.
func (t Table) Scoped(conditions []filter.Condition) Table {
	if len(conditions) == 0 {
		return t
	}
	reader, named := Reader{Table: t, Events: event.All}, sqlgen.True
	for _, condition := range conditions {
		for _, field := range condition.Fields() {
			reader.Events &= reader.AvailableOn(field)
		}
		if condition.Field == event.Event {
			t.Excluded |= t.Layout.Holds &^ (KindsKept(condition) | event.Unknown)
			named = sqlgen.Unless(t.NamesNoEvent()) // Such a row may be of an excluded kind.
		}
	}
	reader.Events &^= t.Excluded
	t.OutOfScope = t.Layout.Holds &^ reader.Events
	t.CutsMessages = slices.ContainsFunc(filter.FieldsOf(conditions), func(field event.Field) bool {
		return !keepsWholeMessages(field) || reader.Of(reader.Events&event.AboutSubscriber).Lacks(field) != 0
	})
	t.scope = sqlgen.And(named, reader.Is(reader.Events), reader.Where(conditions...), sqlgen.Unless(reader.Unreadable(filter.FieldsOf(conditions))))
	return t
}

// Unscoped is the whole table, for finding out what its rule writes. No row or count may be read from it.
func (t Table) Unscoped() Table {
	return Table{Table: t.Table, Layout: t.Layout, Companion: t.Companion, source: t.source}
}

// IsScoped reports whether a scope applies.
func (t Table) IsScoped() bool { return t.scope != "" }

// From is what a statement reads. No statement that gives rows or counts names the table otherwise, so none can pass the
// scope by.
func (t Table) From() sqlgen.Expr { return t.scoped() + reads(timegrid.AllTime) }

// scoped is From for a statement that notes the time that it reads.
func (t Table) scoped() sqlgen.Expr {
	if t.IsScoped() {
		return sqlgen.Format("(SELECT * FROM %s WHERE %s) scoped", t.unscoped(), t.scope)
	}
	return t.unscoped()
}

func (t Table) unscoped() sqlgen.Expr { return cmp.Or(t.source, sqlgen.Identifier(t.Name)) }

// Holds gives the events that the table can record and that no scope hides.
func (t Table) Holds() event.Kinds { return t.Layout.Holds &^ t.OutOfScope }
