package cohorts

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	// mostAttributes bounds the work, as each is looked for in every client's JSON.
	mostAttributes = 50
	// mostShapes is how many different sets of attribute names are read.
	mostShapes = 5000
)

// fieldsToTry lists the properties that the table keeps, with each attribute that any connect has.
func (r run) fieldsToTry(ctx context.Context) (fields []event.Field, err error) {
	var lacking []event.Field
	for _, base := range event.PropertyBases {
		bases := []event.Field{base}
		if !r.Reader.StoredOn(base).Has(event.Connected) {
			lacking, bases = append(lacking, base), nil
		} else if base == event.Attribute {
			if bases, err = r.attributes(ctx); err != nil {
				return nil, err
			}
		}
		for _, one := range bases {
			fields = append(fields, event.PropertyOf(event.ClientID, one))
		}
	}
	r.Notify(answer.Inform(answer.PartlyRecorded, "Not tried, as table %q does not keep them on connects: %s.", r.Reader.Name, event.ListFields(lacking)).If(lacking != nil))
	return fields, nil
}

// attributes gives the most common first.
func (r run) attributes(ctx context.Context) (fields []event.Field, err error) {
	reader := r.connects().Of(event.Connected)
	texts := reader.Select(reader.Properties.Connects(), sqlgen.True, sqlgen.As(reader.Attributes(), "attributes"), sqlgen.As("count("+reader.Time()+")", "connects")) + "\nGROUP BY 1"
	shapes := sqlgen.Format("SELECT %s AS shape, %s AS all_connects\nFROM %s\nGROUP BY 1", sqlgen.JSONShape("attributes"), sqlgen.AsInteger("sum(connects)"), sqlgen.Subquery(texts, "texts"))
	uses, read := map[string]int64{}, 0
	err = r.Session.Send(ctx, sqlgen.Format("SELECT shape, all_connects\nFROM %s\nORDER BY all_connects DESC, %s\nLIMIT %s", sqlgen.Subquery(shapes, "shapes"), sqlgen.Bytewise("shape"), sqlgen.Int(mostShapes)),
		func(row db.Row) {
			var members map[string]any
			read, _ = read+1, json.Unmarshal(row[0], &members) // Broken JSON names no attribute.
			for name, value := range members {
				if _, isText := value.(string); isText && name != "" && !strings.ContainsRune(name, 0) {
					uses[name] += row.Int(1)
				}
			}
		})
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(cmp.Compare(uses[b], uses[a]), cmp.Compare(a, b)) })
	r.Notify(answer.Warn(answer.Truncated, "Only the most common attributes are tried, %d at most. Group the totals by any other.", mostAttributes).If(len(names) > mostAttributes || read == mostShapes))
	for _, name := range names[:min(len(names), mostAttributes)] {
		fields = append(fields, event.AttributeNamed(name))
	}
	return fields, err
}
