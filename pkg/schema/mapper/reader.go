package mapper

import (
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

// Reader writes SQL for the fields of a statement's rows.
type Reader struct {
	Table
	// Events are the only kinds that the statement reads. Knowing them lets a field be a bare column, which an
	// index can serve.
	Events event.Kinds
	// PayloadLength is how much of a payload may be read, shown or searched.
	PayloadLength int
}

// Of narrows or widens the reader to other events.
func (r Reader) Of(events event.Kinds) Reader {
	r.Events = events
	return r
}

// AvailableOn gives those of the reader's events for which the table keeps the field.
func (r Reader) AvailableOn(field event.Field) event.Kinds {
	return r.StoredOn(field) & r.EmittedOn(field)
}

// Lacks gives those of the reader's events that have the field in EMQX, but for which the table keeps none or only a
// part of it.
func (r Reader) Lacks(field event.Field) event.Kinds {
	if len(field.Stored()) == 1 {
		return r.EmittedOn(field) &^ r.AvailableOn(field)
	}
	var lacking event.Kinds
	for _, part := range field.Stored() {
		lacking |= r.Lacks(part)
	}
	return lacking
}

// EmittedOn gives those of the reader's events that have the field in EMQX, whether or not the table keeps it.
func (r Reader) EmittedOn(field event.Field) event.Kinds {
	if field == event.Class && event.Logins.Has(r.Events) {
		// Connect results have classes too, but mixed in with disconnects they would blur protocol, admin and other.
		return r.Events
	}
	return r.Events & field.Definition().On
}

// Value is the field's value, NULL where a row lacks it. Numbers and instants are whole numbers; the rest is text.
func (r Reader) Value(field event.Field) sqlgen.Expr {
	if branches := r.branches(field); len(branches) > 0 {
		return sqlgen.Case(branches...)
	}
	if kind := field.Definition().Type; kind == event.Number || kind == event.Instant {
		return sqlgen.AsInteger("NULL")
	}
	return sqlgen.AsText("NULL")
}

// Attributes is all of a row's attributes, as JSON.
func (r Reader) Attributes() sqlgen.Expr {
	if sources := r.sources(event.Attribute); sources != nil {
		return sqlgen.AsText(sqlgen.Identifier(sources[0].Column))
	}
	return sqlgen.AsText("NULL")
}

// branches gives the field's value on each group of events that keeps it in one place.
func (r Reader) branches(field event.Field) []sqlgen.When {
	switch field {
	case event.Time:
		return []sqlgen.When{{If: sqlgen.True, Then: r.Millis()}}
	case event.Event:
		return []sqlgen.When{{If: sqlgen.True, Then: r.nameOf(r.Events)}}
	case event.Class:
		return r.classBranches()
	case event.TopicShape:
		return r.shapeBranches()
	case event.SeverityField:
		return []sqlgen.When{{If: sqlgen.True, Then: r.severity()}}
	}
	if field.IsProperty() {
		panic("mapper: the property " + string(field) + " is not in the table, and must be joined")
	}
	var branches []sqlgen.When
	for _, source := range r.sources(field) {
		branches = append(branches, sqlgen.When{If: r.only(source.Events()), Then: r.derive(field, r.read(source))})
	}
	return branches
}

// sources leaves out those that none of the reader's events uses.
func (r Reader) sources(field event.Field) []layout.Source {
	var used []layout.Source
	for _, source := range r.Sources(field) {
		if source.Events()&r.Events != 0 {
			used = append(used, source)
		}
	}
	return used
}

// only is Is, shortened by what the statement has already ruled out.
func (r Reader) only(kinds event.Kinds) sqlgen.Expr {
	if kinds.Has(r.Events) {
		return sqlgen.True
	}
	return r.Is(kinds & r.Events)
}

func (r Reader) derive(field event.Field, stored sqlgen.Expr) sqlgen.Expr {
	switch field.Pattern() {
	case event.IP:
		return withoutPort(stored)
	case event.Subnet:
		return subnetOf(withoutPort(stored))
	case event.TopicLevel:
		// split_part gives '' for a missing level and for an empty one alike.
		level := sqlgen.Int(field.Level())
		return sqlgen.Case(sqlgen.When{
			If:   sqlgen.Format("%s + 1 >= %s", sqlgen.Occurrences(stored, '/'), level),
			Then: sqlgen.Format("split_part(%s, '/', %s)", stored, level),
		})
	case event.Payload:
		return sqlgen.Format("substr(%s, 1, %s)", stored, sqlgen.Int(r.PayloadLength))
	}
	return stored
}

func (r Reader) classBranches() []sqlgen.When {
	var branches []sqlgen.When
	for _, family := range event.Families {
		kinds := family.On & r.AvailableOn(event.Class)
		if kinds == 0 {
			continue
		}
		reason := r.Of(kinds).Value(event.Reason)
		var classes []sqlgen.When
		for _, class := range family.Classes() {
			if class != family.OtherClass {
				codes := sqlgen.Each(family.Codes(class), sqlgen.Literal)
				classes = append(classes, sqlgen.When{If: sqlgen.In(reason, codes), Then: sqlgen.Literal(class)})
			}
		}
		classes = append(classes, sqlgen.When{If: reason + " IS NOT NULL", Then: sqlgen.Literal(family.OtherClass)})
		branches = append(branches, sqlgen.When{If: r.only(kinds), Then: sqlgen.Case(classes...)})
	}
	return branches
}

// severity is event.SeverityOf in SQL. Each kind's exceptions come before its usual severity.
func (r Reader) severity() sqlgen.Expr {
	var branches []sqlgen.When
	rate := func(severity event.Severity, kinds event.Kinds, only ...filter.Condition) {
		if where := sqlgen.And(r.only(kinds), r.Of(kinds&r.Events).Where(only...)); where != sqlgen.False {
			branches = append(branches, sqlgen.When{If: where, Then: sqlgen.Literal(string(severity))})
		}
	}
	rate(event.SeverityOf("", "", event.Deny), event.Authorized, filter.Is(event.Result, event.Deny))
	for _, family := range event.Families {
		codes, name := map[event.Severity][]string{}, family.On.Names()[0]
		for _, reason := range family.Reasons {
			severity := event.SeverityOf(name, reason.Code, "")
			codes[severity] = append(codes[severity], reason.Code)
		}
		delete(codes, event.SeverityOf(name, "", ""))
		for _, severity := range slices.Sorted(maps.Keys(codes)) {
			rate(severity, family.On, filter.Is(event.Reason, codes[severity]...))
		}
	}
	kinds := map[event.Severity]event.Kinds{}
	for kind := range r.Events.Each() {
		kinds[event.SeverityOf(kind.String(), "", "")] |= kind
	}
	rate(event.Error, kinds[event.Error])
	rate(event.Warning, kinds[event.Warning])
	return sqlgen.Case(append(branches, sqlgen.When{If: sqlgen.True, Then: sqlgen.Literal(string(event.Info))})...)
}

// PayloadWasCut holds where a payload is longer than what may be read of it.
func (r Reader) PayloadWasCut() sqlgen.Expr {
	oneMore := r
	oneMore.PayloadLength++
	return sqlgen.Format("char_length(%s) > %s", oneMore.Value(event.Payload), sqlgen.Int(r.PayloadLength))
}

// detailSources are the field's sources in JSON details, which every row of their events should have.
func (r Reader) detailSources(field event.Field) []layout.Source {
	return slices.DeleteFunc(r.sources(field), func(source layout.Source) bool {
		return source.Key == "" || source.Field == event.Attribute // No client has to have an attribute.
	})
}

// InDetails gives the events on which the field is NULL only if a row's JSON details are broken or incomplete.
func (r Reader) InDetails(field event.Field) event.Kinds {
	var kinds event.Kinds
	for _, source := range r.detailSources(field) {
		kinds |= source.Events()
	}
	return kinds & r.AvailableOn(field)
}

// Unreadable holds for a row whose JSON details should have one of the fields, and do not.
func (r Reader) Unreadable(fields []event.Field) sqlgen.Expr {
	var missing []sqlgen.Expr
	for _, field := range fields {
		for _, source := range r.detailSources(field) {
			missing = append(missing, sqlgen.And(r.only(source.Events()), r.read(source)+" IS NULL"))
		}
	}
	return sqlgen.Or(missing...)
}
