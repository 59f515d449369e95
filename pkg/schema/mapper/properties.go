package mapper

import (
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
)

// Properties are those that a question reads. A reader's statements join them to the rows; a table's own never do.
type Properties struct {
	Fields []event.Field
	// Range is the question's, whichever part of it a statement reads.
	Range    Window
	Lookback int64
}

// Connects is the time in which a client's newest connect is looked for.
func (p Properties) Connects() Window { return p.Range.Widened(p.Lookback, 0) }

// Cacheable reports whether slices are worth keeping, and may be kept. Each holds for one range end only, so that must
// be one that is asked for again: a quarter hour or the second before it, as "yesterday" has and a moving range has not.
func (p Properties) Cacheable(settled timegrid.Span) bool {
	return p.Fields == nil || settled.Covers(p.Connects().Span) && timegrid.RoundUp(p.Range.To, 15*timegrid.Minute)-p.Range.To <= timegrid.Second
}

// bases lists what is read of a connect besides its client id, each once.
func (p Properties) bases() (bases []event.Field) {
	for _, field := range p.Fields {
		if base := field.Base(); base != event.ClientID {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	return slices.Compact(bases)
}

func columnPrefix(owner event.Field) sqlgen.Expr { return sqlgen.Expr("of_" + owner.Role() + "_") }

// column names a joined column. For a property that is not among the Fields there is no such column, and the statement fails.
func (p Properties) column(property event.Field) sqlgen.Expr {
	if property.Base() == event.ClientID {
		return columnPrefix(property.Owner()) + "id"
	}
	return columnPrefix(property.Owner()) + sqlgen.Int(slices.Index(p.bases(), property.Base())+1)
}

func (r Reader) readsPropertiesOf(owner event.Field, read sqlgen.Expr) bool {
	return r.Properties.Fields != nil && strings.Contains(string(read), string(columnPrefix(owner)))
}

func (r Reader) readsProperties(read sqlgen.Expr) bool {
	return slices.ContainsFunc(event.Owners, func(owner event.Field) bool { return r.readsPropertiesOf(owner, read) })
}

// joined adds to the rows the properties of the owners that the expressions read. DataFusion would not drop an unused join.
func (r Reader) joined(rows sqlgen.Expr, read ...sqlgen.Expr) sqlgen.Expr {
	for _, owner := range event.Owners {
		if r.readsPropertiesOf(owner, sqlgen.List(read...)) {
			// DataFusion holds the left side in memory, and a fleet is smaller than its events.
			rows = sqlgen.Subquery(sqlgen.Format("SELECT * FROM %s RIGHT JOIN %s ON %s = %s",
				r.NewestConnects(owner), rows, r.Properties.column(event.PropertyOf(owner, event.ClientID)), r.Value(owner)), columnPrefix(owner)+"joined")
		}
	}
	return rows
}

// NewestConnects is a source with a row for each client that has a connect. Value and Where read its columns as the
// owner's properties, and its key is the Value of event.PropertyOf(owner, event.ClientID).
//
// Within a millisecond the address decides, and then the values that are read.
func (r Reader) NewestConnects(owner event.Field) sqlgen.Expr {
	connects, key := Reader{Table: r.Table, Events: event.Connected}, r.Properties.column(event.PropertyOf(owner, event.ClientID))
	connects.Properties = Properties{} // Select would join them to themselves.
	parts := []sqlgen.Expr{connects.Value(event.Peername)}
	columns := []sqlgen.Expr{key}
	for _, base := range r.Properties.bases() {
		value := connects.Value(base)
		if sources := connects.sources(base); sources != nil {
			part := connects.beforeParsing(sources[0])
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
			value = connects.derive(base, decode(sources[0], OfNewest("newest", slices.Index(parts, part)), db.TextColumn))
		}
		columns = append(columns, sqlgen.As(value, r.Properties.column(event.PropertyOf(owner, base))))
	}
	items := []sqlgen.Expr{sqlgen.As(connects.Value(event.ClientID), key)}
	if len(columns) > 1 {
		items = append(items, sqlgen.As(Newest(connects.Millis(), parts), "newest"))
	}
	clients := connects.Select(r.Properties.Connects(), sqlgen.True, items...) + "\nGROUP BY 1"
	return sqlgen.Subquery(sqlgen.Format("SELECT %s\nFROM %s", sqlgen.List(columns...), sqlgen.Subquery(clients, "connects")), columnPrefix(owner)+"connect")
}

// beforeParsing is a source's value as text. JSON stays whole, to be searched once for each client and not for each connect.
func (r Reader) beforeParsing(source layout.Source) sqlgen.Expr {
	value := r.read(source)
	if source.Key != "" {
		value = sqlgen.Identifier(source.Column)
	} else if source.Field.Definition().Type == event.Text {
		return value
	}
	return sqlgen.AsText(value)
}

// Attributes is all of a row's attributes, as JSON. The table must keep them.
func (r Reader) Attributes() sqlgen.Expr { return r.beforeParsing(r.sources(event.Attribute)[0]) }
