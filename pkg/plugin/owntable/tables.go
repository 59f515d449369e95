// Package owntable serves the part of the settings page on which a user maps a table: what there is to choose from, and
// what a mapping would make work.
package owntable

import (
	"context"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Offer is all that a mapping can be made of.
type Offer struct {
	Tables []Table       `json:"tables"`
	Keys   []mapping.Key `json:"keys"`
	Events []string      `json:"events"`
}

// Table is any of the database's.
type Table struct {
	Name string `json:"name"`
	// Layout is blank unless the saved settings read the table.
	Layout  string   `json:"layout"`
	Columns []Column `json:"columns"`
}

// Column says what it holds, in words.
type Column struct {
	Name  string `json:"name"`
	Holds string `json:"holds"`
}

// NewOffer lists the database's tables.
func NewOffer(ctx context.Context, auditor *audit.Auditor) (Offer, error) {
	survey, err := auditor.Survey(ctx)
	if err != nil {
		return Offer{}, err
	}
	offer := Offer{Tables: []Table{}, Keys: mapping.Keys, Events: event.All.Names()}
	for _, table := range survey.AllTables {
		listed := Table{Name: table.Name}
		if i := slices.IndexFunc(survey.Tables, func(read mapper.Table) bool { return read.Name == table.Name }); i >= 0 {
			listed.Layout = survey.Tables[i].Layout.Name
		}
		for _, name := range slices.Sorted(maps.Keys(table.Columns)) {
			listed.Columns = append(listed.Columns, Column{name, table.Columns[name].String()})
		}
		offer.Tables = append(offer.Tables, listed)
	}
	return offer, nil
}
