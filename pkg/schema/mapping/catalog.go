package mapping

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Outcome is what came of a mapping.
type Outcome struct {
	// Fitted has only a name if the database has no such table.
	Fitted
	// Problems is nil if the table can be read. Each is marked with its key, by lenient.At.
	Problems error
}

// Failure words the problems for someone who is not looking at the mapping.
func (o Outcome) Failure() error {
	return fmt.Errorf("the mapping of table %q is wrong: %s. Correct it %s", o.Name, strings.ReplaceAll(o.Problems.Error(), "\n", "; "), Place)
}

// TableNames lists all that a mapping can name.
func TableNames(catalog *db.Catalog) (names []string) {
	for _, table := range catalog.AllTables() {
		names = append(names, table.Name)
	}
	return names
}

// FindTable gives the table that a typed name means.
func FindTable(catalog *db.Catalog, typed string) (db.Table, error) {
	names := TableNames(catalog)
	switch alike := Alike(typed, names); {
	case len(alike) == 1:
		return catalog.AllTables()[slices.Index(names, alike[0])], nil
	case alike != nil:
		return db.Table{}, fmt.Errorf("that could be any of the tables %s: give its exact name", strings.Join(alike, ", "))
	case Alike(typed, catalog.Hidden) != nil:
		return db.Table{}, errors.New("the data source's user may not read that table: grant it SELECT, or remove the mapping")
	case names != nil && lenient.Meant(typed, names) != "":
		return db.Table{}, fmt.Errorf("the database has no such table: the nearest is %s", lenient.Meant(typed, names))
	}
	return db.Table{}, errors.New("the database has no such table: check its name and the database's, or remove the mapping")
}

// Apply gives the outcome of each mapping, and of each companion that takes its table's. It fails only if the database does.
func Apply(ctx context.Context, send db.Sender, catalog *db.Catalog, mappings []Mapping) (outcomes []Outcome, _ error) {
	var applied []Mapping
	for _, m := range mappings {
		outcome, err := m.apply(ctx, send, catalog)
		if err != nil {
			return nil, err
		}
		if earlier := indexOf(outcomes, outcome.Name); earlier >= 0 {
			outcomes[earlier].Problems = lenient.At(TableKey, fmt.Errorf("it is given twice, as %q and as %q: remove one", applied[earlier].Table, m.Table))
			continue
		}
		outcomes, applied = append(outcomes, outcome), append(applied, m)
	}
	for i, m := range applied {
		main := outcomes[i]
		if main.Problems != nil || !main.Holds().Has(event.StateChanges) {
			continue
		}
		m.Table = main.Name + mapper.CompanionSuffix
		if own := indexOf(outcomes, m.Table); own >= 0 {
			if outcomes[own].Problems == nil && outcomes[own].isReadAs(main.Table) {
				outcomes[own].Layout = main.Layout
			}
			continue
		}
		companion, err := m.applyToCompanion(ctx, send, catalog, main.Table)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, companion...)
	}
	return outcomes, nil
}

func indexOf(outcomes []Outcome, name string) int {
	return slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Name == name })
}

func (m Mapping) apply(ctx context.Context, send db.Sender, catalog *db.Catalog) (outcome Outcome, err error) {
	table, missing := FindTable(catalog, m.Table)
	if missing != nil {
		outcome.Name, outcome.Problems = unquoted(m.Table), lenient.At(TableKey, missing)
		return outcome, nil
	}
	if outcome.Fitted, outcome.Problems = m.Fit(table, catalog.Engine); outcome.Problems != nil {
		return outcome, nil //nolint:nilerr // Problems are the outcome, not a failure to find it.
	}
	outcome.Problems, err = outcome.Inspect(ctx, send)
	if fault := db.FaultOf(err); fault == db.Rejected || fault == db.Forbidden || fault == db.OutOfMemory {
		// That must not cost the other tables.
		outcome.Problems, err = lenient.At(TableKey, fmt.Errorf("its columns could not be read that way (%s)", err.Error())), nil
	}
	return outcome, err
}

// applyToCompanion gives the companion, if there is one and it has the table's design. It may lack the columns of messages.
func (m Mapping) applyToCompanion(ctx context.Context, send db.Sender, catalog *db.Catalog, main mapper.Table) ([]Outcome, error) {
	if !slices.Contains(TableNames(catalog), m.Table) {
		return nil, nil
	}
	table, _ := FindTable(catalog, m.Table) // It has that very name.
	columns := map[string]string{}
	for key, column := range m.Columns {
		if columns[key] = column; len(Alike(column, columnNames(table))) != 1 {
			columns[key] = ""
		}
	}
	m.Columns = columns
	companion, err := m.apply(ctx, send, catalog)
	if err != nil || companion.Problems != nil || !companion.isReadAs(main) {
		return nil, err //nolint:nilerr // It is then a table like any other.
	}
	companion.Layout = main.Layout
	return []Outcome{companion}, nil
}

// isReadAs reports whether another table's layout reads this one's connections and subscriptions as its own does, but for columns that it has not got.
func (f Fitted) isReadAs(other mapper.Table) bool {
	for _, source := range other.Layout.Sources {
		i := slices.IndexFunc(f.Layout.Sources, func(own layout.Source) bool { return own.Usual == source.Usual })
		if i < 0 || source.Events()&source.Field.Definition().On&event.StateChanges == 0 {
			continue
		}
		own := f.Layout.Sources[i]
		stored, hasIt := f.Columns[source.Column]
		_, hasOwn := f.Columns[own.Column]
		read, isRead := other.Columns[source.Column]
		isNeeded := source.Field == event.Event || source.Field == event.ClientID
		isAlike := own.Column == source.Column && own.NoPort == source.NoPort && (!isRead || (stored == db.TimestampColumn) == (read == db.TimestampColumn))
		if hasIt && !isAlike || !hasIt && isRead && (hasOwn || isNeeded) {
			return false
		}
	}
	return f.CountsTime() == other.CountsTime() && f.Layout.Otherwise == other.Layout.Otherwise && maps.Equal(f.Layout.OwnNames, other.Layout.OwnNames)
}
