package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// schemaLife is how long a reading of the catalog is used while nothing casts doubt on it.
const schemaLife = 30 * time.Second

// schema is one reading of the catalog.
type schema struct {
	readAt  time.Time
	catalog *db.Catalog
	// tables are the recognised ones, best first. others names the rest.
	tables []mapper.Table
	others []string
	// misfits are those whose mapping is wrong.
	misfits []mapping.Outcome
}

func (a *Auditor) readSchema(ctx context.Context) (*schema, error) {
	return fetch.Share(ctx, a.fetcher.DB, &a.schemas, "", a.readCatalog)
}

func (a *Auditor) readCatalog(ctx context.Context) (*schema, error) {
	readAt := a.settings.Now()
	catalog, err := a.fetcher.DB.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	recognised, misfits, err := a.recognise(ctx, catalog)
	if err != nil {
		return nil, err
	}
	fresh := &schema{readAt: readAt, catalog: catalog, misfits: misfits}
	for _, table := range recognised {
		fresh.tables = append(fresh.tables, table.Scoped(a.settings.Scope))
	}
	for _, name := range mapping.TableNames(catalog) {
		if !slices.ContainsFunc(fresh.tables, func(known mapper.Table) bool { return known.Name == name }) {
			fresh.others = append(fresh.others, name)
		}
	}
	a.schema.Store(fresh)
	return fresh, nil
}

// candidates is the named table, or all recognised tables but companions if the name is blank.
func (s *schema) candidates(name string) ([]mapper.Table, error) {
	if slices.Contains(s.catalog.Hidden, name) {
		return nil, fmt.Errorf("the data source's user may not read table %q: grant it SELECT on that table", name)
	}
	var names []string
	for _, table := range s.tables {
		names = append(names, table.Name)
	}
	for _, misfit := range s.misfits {
		if len(s.tables) == 0 && name == "" || name != "" && slices.Equal(mapping.Alike(name, append(slices.Clone(names), misfit.Name)), []string{misfit.Name}) {
			return nil, misfit.Failure()
		}
	}
	if len(s.tables) == 0 && s.catalog.Hidden != nil {
		return nil, fmt.Errorf("the data source's user may read no audit table, and has no SELECT on %s: grant it SELECT on the audit table", answer.Listed(s.catalog.Hidden))
	}
	if len(s.tables) == 0 {
		return nil, fmt.Errorf("the database has no audit table that this data source recognises%s: check the database's name and that the user may read the table, "+
			"map the columns of a table that you have %s, or create one as Set-up shows there (the layouts: %s)", s.othersSeen(), mapping.Place, layoutNames())
	}
	if name == "" {
		return slices.DeleteFunc(slices.Clone(s.tables), func(table mapper.Table) bool { return table.IsCompanion }), nil
	}
	switch alike := mapping.Alike(name, names); {
	case slices.Contains(s.others, name):
		return nil, fmt.Errorf("table %q has none of the layouts (%s): map its columns %s, or choose one of %s", name, layoutNames(), mapping.Place, strings.Join(names, ", "))
	case len(alike) == 1:
		return []mapper.Table{s.tables[slices.Index(names, alike[0])]}, nil
	}
	return nil, fmt.Errorf("unknown table %q: choose one of %s", name, strings.Join(names, ", "))
}

// passedMisfit is the error of a table whose mapping is wrong, and that a query would have read in place of the one that
// was chosen for it.
func (s *schema) passedMisfit(chosen coverage.Coverage, asked event.Kinds) error {
	for _, misfit := range s.misfits {
		switch isThere := misfit.Layout != nil; {
		case isThere && misfit.Layout.Expected()&asked == 0:
		case chosen.Unrecorded, isThere && mapper.Compare(misfit.Table, chosen.Reader.Table) < 0:
			return misfit.Failure()
		}
	}
	return nil
}

func (s *schema) othersSeen() string {
	const shown = 5
	if len(s.others) == 0 {
		return ""
	}
	list := strings.Join(s.others[:min(len(s.others), shown)], ", ")
	if len(s.others) > shown {
		list += " and more"
	}
	return fmt.Sprintf(" (it has %s)", list)
}

func layoutNames() string {
	names := make([]string, len(layout.All))
	for i, known := range layout.All {
		names[i] = known.Name
	}
	return strings.Join(names, ", ")
}
