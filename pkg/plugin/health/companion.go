package health

import (
	"context"
	"fmt"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// copyPatience is how long a row's copy may be on its way. Each table has its own action, with its own buffer.
	copyPatience = time.Minute
	// copyRounding is how far the times of a row and its copy may differ, as a table may keep whole seconds.
	copyRounding = time.Second
)

// Companion is how a table's companion stands.
type Companion struct {
	// Newest is the time of its newest row, or nil if it has none.
	Newest *time.Time
	// Fault is blank unless it lacks events of its table. It is the rest of a sentence that starts with the companion's name.
	Fault string
}

// CheckCompanion finds out whether a table's companion keeps up with it. Like Arrivals, it reads past the scope, but only times.
func CheckCompanion(ctx context.Context, auditor *audit.Auditor, table mapper.Table, now time.Time) (Companion, error) {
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
		found.Fault = "gets rows whose event is NULL, so answers about connections and subscriptions are wrong. " + coverage.HowToNameEvents(companion)
		return found, nil
	}
	after, before := found.Newest.Add(copyRounding), now.Add(-copyPatience)
	if !after.Before(before) {
		return found, nil
	}
	missed, err := auditor.Arrivals(ctx, table.Unscoped().Scoped([]filter.Condition{
		filter.Is(event.Event, event.StateChanges.Names()...),
		{Field: event.Time, Op: filter.Less, Order: filter.Below, Numbers: []float64{float64(before.UnixMilli())}},
	}))
	if missed.Newest != nil && missed.Newest.After(after) {
		found.Fault = fmt.Sprintf("has fallen behind: its newest row is from %s, but %s has a connection or subscription event from %s. "+
			"Those events are read from the companion alone, so answers about them are wrong. Look at its rule, and at its action's failures, in EMQX.",
			answer.InUTC(found.Newest.UnixMilli()), table.Name, answer.InUTC(missed.Newest.UnixMilli()))
	}
	return found, err
}

// companion warns of what is wrong with a table's companion, and gives the words for it in the table's line.
func (c *check) companion(ctx context.Context, table mapper.Table) string {
	if table.Companion == nil {
		return ""
	}
	name := table.Companion.Name
	c.checkAppendMode(table.Companion.Table)
	switch found, err := CheckCompanion(ctx, c.auditor, table, c.now); {
	case err != nil:
		c.warn("companion table %s could not be checked. %s", name, c.explain(err))
	case found.Fault != "":
		c.warn("companion table %s %s", name, found.Fault)
	case found.Newest == nil:
		return fmt.Sprintf(", with the companion %s, which has no rows yet", name)
	}
	return ", with the companion " + name
}
