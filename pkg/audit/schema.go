package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// schemaLife is how long a reading of the catalog is used while nothing casts doubt on it.
const schemaLife = 30 * time.Second

// schema is one reading of the catalog.
type schema struct {
	readAt time.Time
	engine db.Engine
	// tables are the recognised ones, best first. others names the rest.
	tables []mapper.Table
	others []string
	// hidden names those that the login may not read.
	hidden []string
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
	fresh := &schema{readAt: readAt, engine: catalog.Engine, hidden: catalog.Hidden}
	recognised, err := a.recognise(ctx, catalog)
	if err != nil {
		return nil, err
	}
	for _, table := range recognised {
		fresh.tables = append(fresh.tables, table.Scoped(a.settings.Scope))
	}
	for _, table := range catalog.Tables {
		if !slices.ContainsFunc(fresh.tables, func(known mapper.Table) bool { return known.Name == table.Name }) {
			fresh.others = append(fresh.others, table.Name)
		}
	}
	a.schema.Store(fresh)
	return fresh, nil
}

// candidates is the named table, or all recognised tables but companions if the name is blank.
func (s *schema) candidates(name string) ([]mapper.Table, error) {
	if slices.Contains(s.hidden, name) {
		return nil, fmt.Errorf("the data source's user may not read table %q: grant it SELECT on that table", name)
	}
	if len(s.tables) == 0 && s.hidden != nil {
		return nil, fmt.Errorf("the data source's user may read no audit table, and has no SELECT on %s: grant it SELECT on the audit table", answer.Listed(s.hidden))
	}
	if len(s.tables) == 0 {
		return nil, fmt.Errorf("the database has no audit table that this data source recognises%s: check the database's name and that the user may read the table, or create one as Set-up in the data source's settings shows (the layouts: %s)",
			s.othersSeen(), layoutNames())
	}
	if name == "" {
		return slices.DeleteFunc(slices.Clone(s.tables), func(table mapper.Table) bool { return table.IsCompanion }), nil
	}
	var names []string
	var alike []mapper.Table
	for _, table := range s.tables {
		if table.Name == name {
			return []mapper.Table{table}, nil
		}
		// People copy the name from SQL, where it may be quoted or in another case.
		if strings.EqualFold(table.Name, strings.Trim(name, "\"`")) {
			alike = append(alike, table)
		}
		names = append(names, table.Name)
	}
	switch {
	case slices.Contains(s.others, name):
		return nil, fmt.Errorf("table %q has none of the layouts (%s): choose one of %s", name, layoutNames(), strings.Join(names, ", "))
	case len(alike) == 1:
		return alike, nil
	}
	return nil, fmt.Errorf("unknown table %q: choose one of %s", name, strings.Join(names, ", "))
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
