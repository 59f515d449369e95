package health

import (
	"context"
	"fmt"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Companion is how a table's companion stands.
type Companion struct {
	// Newest is the time of its newest row, or nil if it has none.
	Newest *time.Time
	// Fault is blank unless it lacks events of its table. It is the rest of a sentence that starts with the companion's name.
	Fault string
}

// CheckCompanion finds out whether a table's companion keeps up with it. Like Arrivals, it reads past the scope, but only times.
func CheckCompanion(ctx context.Context, auditor *audit.Auditor, table mapper.Table) (Companion, error) {
	if table.Companion == nil {
		return Companion{}, nil
	}
	companion := mapper.Table{Table: table.Companion.Table, Layout: table.Layout}
	copies, err := auditor.Arrivals(ctx, companion)
	found := Companion{Newest: copies.Newest}
	if err != nil || found.Newest == nil {
		return found, err // Without rows it is not read, so it can do no harm.
	}
	// Such rows would pass for copies. Once the action is mended, the newest row names its event.
	if copies.NewestUnnamed != nil && copies.NewestUnnamed.Equal(*found.Newest) {
		found.Fault = "gets rows whose event is NULL, so it keeps no connections or subscriptions. " + coverage.HowToNameEvents(companion)
		return found, nil
	}
	if gaps := table.Companion.Gaps; len(gaps) > 0 && gaps[len(gaps)-1].To == timegrid.AllTime.To {
		found.Fault = fmt.Sprintf("has fallen behind: its newest row is from %s, and %s has later connection or subscription events. "+
			"They are read from there, and will be lost when it deletes them. Look at the companion's rule, and at its action's failures, in EMQX.",
			answer.InUTC(found.Newest.UnixMilli()), table.Name)
	}
	return found, nil
}

// companion warns of what is wrong with a table's companion, and gives the words for it in the table's line.
func (c *check) companion(ctx context.Context, table mapper.Table) string {
	if table.Companion == nil {
		return ""
	}
	name := table.Companion.Name
	c.checkAppendMode(table.Companion.Table)
	switch found, err := CheckCompanion(ctx, c.auditor, table); {
	case err != nil:
		c.warn("companion table %s could not be checked. %s", name, c.explain(err))
	case found.Fault != "":
		c.warn("companion table %s %s", name, found.Fault)
	case found.Newest == nil:
		return fmt.Sprintf(", with the companion %s, which has no rows yet", name)
	}
	return ", with the companion " + name
}
