package coverage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// A mapped table may well hold what it seems to lack, so its advice starts with the mapping.

func howToMapEvent(table mapper.Table, kind event.Kinds) string {
	column, _ := table.EventRole()
	own := slices.DeleteFunc(table.Layout.NamesOf(kind), func(name string) bool { return table.Layout.OwnNames[name] == 0 })
	switch keys := table.MissingEssentials(kind); {
	case table.IsOfOneKind() && !table.Layout.Holds.Has(kind):
		return fmt.Sprintf("Its mapping says that every row is a %s. Record other events in another table, as Set-up in the data source's settings shows.", table.Layout.Holds)
	case len(own) > 0:
		return fmt.Sprintf("No row has %s in its column %q. Check the names %s: case and spaces count.", answer.Listed(answer.Quoted(own)), column, mapping.Place)
	case keys != nil && table.Layout.Expected().Has(kind):
		return howToMapColumns(table, keys)
	}
	return fmt.Sprintf("If its column %q has other names for them, give those %s. Otherwise have the broker's rule select them.", column, mapping.Place)
}

// howToMapColumns takes the keys of columns that the table lacks.
func howToMapColumns(table mapper.Table, keys []string) string {
	if i := slices.IndexFunc(table.Layout.Sources, func(s layout.Source) bool { return s.IsNamed && slices.Contains(keys, s.Usual) }); i >= 0 {
		return fmt.Sprintf("Its mapping names the column %q, which it has not got yet. The broker adds it with the first event that has it.", table.Layout.Sources[i].Column)
	}
	return fmt.Sprintf("Its mapping has no column for %s. If the table keeps that, name the column %s. Otherwise add it to the broker's rule and action.",
		strings.Join(keys, " or "), mapping.Place)
}
