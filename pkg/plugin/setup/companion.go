package setup

import (
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// leastCompanionDays cover a year's report, with a month to write it in.
const leastCompanionDays = 400

// companionSteps repeat the main table's steps for its companion, which shares its connector. existing is nil for a new main table.
func (c Choices) companionSteps(to Destination, main target, existing *mapper.Table) []Step {
	companion := main
	companion.name, companion.namesTopics = main.name+mapper.CompanionSuffix, false
	mainDays := c.daysOfMain(existing)
	days := max(mainDays, leastCompanionDays)

	table := c.tableStep(companion)
	table.Title, table.Entries[0].Value = "Create the companion table (optional)", companion.definition(days)
	table.Where = "The companion keeps a copy of connects, disconnects, subscribes and unsubscribes for longer, so that a device is still known " +
		"months after it connected. Everything works without it, as far back as the first table goes. " + table.Where
	table.Notes = []string{"Do this before the next two steps. " + ifNotCreated}

	if found := to.table(companion.name); found != nil {
		if problem := unfit(*found, main); problem != "" {
			return []Step{{Title: table.Title, Where: problem, Entries: []Entry{}, Notes: []string{}}}
		}
		if daysKept(found.Table) >= mainDays {
			days = 0 // Its owner has chosen that retention, and a shorter one would delete rows.
		}
		_, companion.eventRole = found.EventRole()
		table = table.fittedTo(companion, found.Table, days)
	}

	rule, action := c.ruleStep(), c.actionStep(companion)
	rule.Title, rule.Entries[0].Value = "Create the companion's rule", c.companionRuleSQL()
	rule.Notes = []string{"This is a second rule: keep the first as it is. Both record these four events, whatever topics you chose."}
	action.Title = "Add the companion's action"
	action.Notes = []string{
		"Make a new action, on the same connector as the first.",
		"Keep it running: what it misses is remembered only for as long as the first table keeps it.",
		fmt.Sprintf("Earlier rows are not copied. They are read from %s, for as long as it keeps them.", main.name),
	}
	rule.IsDone, action.IsDone = to.IsCopied, to.IsCopied
	return []Step{table, rule, action}
}

// daysOfMain is the main table's retention once its step is taken, or 0 if the login cannot see it.
func (c Choices) daysOfMain(existing *mapper.Table) int {
	switch {
	case c.RetentionDays > 0:
		return c.RetentionDays
	case existing == nil:
		return defaultRetentionDays
	case existing.TTL == 0 && existing.Identity == "":
		return 0
	}
	return daysKept(existing.Table)
}

// unfit says why these steps cannot write to a table that has the companion's name, or is blank.
func unfit(found mapper.Table, main target) string {
	switch {
	case found.Layout != layout.FullLink:
		return fmt.Sprintf("Table %s has the companion's name, but the %s layout, so it is not read as one. Rename it to get these steps.",
			found.Name, found.Layout.Name)
	case found.TimeColumn != main.timeColumn:
		return fmt.Sprintf("The time column of %s is %s, and the connector names %s for both tables. "+
			"Give it a connector of its own, or rename it to get these steps.",
			found.Name, found.TimeColumn, main.timeColumn)
	}
	return ""
}
