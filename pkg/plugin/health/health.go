// Package health is Save & test: whether questions can be answered, and what would make answers less than whole.
package health

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// Report holds sentences. With any Failures, no question can be answered, or none of a table that is mapped.
type Report struct{ Failures, Warnings, Facts []string }

// String is a list, the worst first. Each line has a bullet, since Grafana may run the lines together.
func (r Report) String() string {
	lines := slices.Clone(r.Failures)
	for _, warning := range r.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	if lines = append(lines, r.Facts...); len(lines) == 1 {
		return lines[0]
	}
	return "• " + strings.Join(lines, "\n• ")
}

type check struct {
	Report
	auditor    *audit.Auditor
	connection db.Config
	now        time.Time
}

var protections = map[db.TLSMode]string{
	db.VerifyFull: "over verified TLS", db.Require: "over TLS that is not verified", db.Disable: "in plain text",
}

// Check connects, and reads each audit table's newest row.
func Check(ctx context.Context, auditor *audit.Auditor, connection db.Config, now time.Time) Report {
	c := check{auditor: auditor, connection: connection, now: now}
	if err := c.run(ctx); err != nil {
		c.fail(c.explain(err))
	}
	return c.Report
}

func (c *check) fail(sentence string) {
	if !slices.Contains(c.Failures, sentence) {
		c.Failures = append(c.Failures, sentence)
	}
}

func (c *check) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// explain replaces a timeout's advice, which is about a time range.
func (c *check) explain(err error) string {
	if db.FaultOf(err) == db.TimedOut {
		return fmt.Sprintf("%s gave no answer within %s: check that it is the database's PostgreSQL port (%d on EMQX Tables) and that the database is not overloaded, or raise Timeout.",
			c.connection.Address(), c.connection.Timeout, db.DefaultPort)
	}
	return answer.Sentence(err)
}

func (c *check) run(ctx context.Context) error {
	survey, err := c.auditor.Survey(ctx)
	if err != nil {
		return err
	}
	user := fmt.Sprintf("as user %q", c.connection.User)
	if c.connection.User == "" {
		user = "with no user name"
	}
	c.Facts = []string{fmt.Sprintf("Connected to %s, database %q, %s, %s.", survey.Engine, c.connection.Database, user, protections[c.connection.TLSMode])}
	for _, misfit := range survey.Misfits {
		c.fail(answer.Sentence(misfit))
	}
	if survey.Unusable != nil {
		return survey.Unusable
	}
	if err := c.readTables(ctx, survey); err != nil {
		return err
	}
	c.checkScope(survey.Defaults)
	if survey.Misfits == nil {
		c.checkRules(ctx) // It would repeat them.
	}
	if survey.Engine.Dialect != sqlgen.GreptimeDB {
		c.warn("this is not GreptimeDB, on which EMQX Tables runs. PostgreSQL works in its place.")
	}
	return nil
}

// readTables fails if no table that a query may default to can be read.
func (c *check) readTables(ctx context.Context, survey audit.Survey) (failure error) {
	answerable := false
	var others []string
	for _, table := range survey.Tables {
		isDefault := slices.ContainsFunc(survey.Defaults, func(t mapper.Table) bool { return t.Name == table.Name })
		if table.IsCompanion && !isDefault {
			continue // It is checked with its table.
		}
		if table.Holds() == 0 {
			c.warn("table %s cannot apply the scope, so it is not used.", table.Name)
			continue
		}
		freshness, err := c.freshness(ctx, table, isDefault && !answerable)
		if err != nil && isDefault && !answerable && failure == nil {
			failure = err
		}
		if err != nil {
			c.warn("table %s could not be read. %s", table.Name, c.explain(err))
			continue
		}
		c.checkAppendMode(table.Table)
		if table.Layout.IsMapped() {
			c.checkMapping(ctx, table)
			freshness = mapping.TimeReading(table) + ", " + freshness
		}
		line := fmt.Sprintf("%s: %s layout, %s%s", table.Name, table.Layout.Name, freshness, c.companion(ctx, table))
		if isDefault && !answerable {
			c.Facts, answerable = append(c.Facts, "Default table "+line+"."), true
		} else {
			others = append(others, line)
		}
	}
	if !answerable {
		c.Warnings = nil // They would repeat the failure.
		return failure
	}
	if others != nil {
		c.Facts = append(c.Facts, "Also found "+strings.Join(others, "; ")+".")
	}
	return nil
}

func (c *check) checkMapping(ctx context.Context, table mapper.Table) {
	for _, remark := range mapping.Remarks(table) {
		c.warn("table %s %s", table.Name, remark)
	}
	if names, err := c.auditor.UnmappedNames(ctx, table); err != nil {
		c.warn("the event names of table %s could not be checked. %s", table.Name, c.explain(err))
	} else if len(names) > 0 {
		c.warn("table %s has events that its mapping does not name: %s. Only the events question counts them, unless you give EMQX's names for them %s.",
			table.Name, answer.Listed(answer.Quoted(names)), mapping.Place)
	}
}

func (c *check) checkAppendMode(table db.Table) {
	if table.Overwrites {
		c.warn("table %s is not in append mode, so events of one millisecond overwrite each other. %s", table.Name, coverage.HowToAppend(mapper.Table{Table: table}))
	}
}

func (c *check) freshness(ctx context.Context, table mapper.Table, isDefault bool) (string, error) {
	arrivals, err := c.auditor.Arrivals(ctx, table)
	if err != nil {
		return "", err
	}
	if arrivals.NewestUnnamed != nil {
		c.warn("table %s has rows whose event is NULL, the newest from %s. Questions cannot tell what they are. %s",
			table.Name, answer.InUTC(arrivals.NewestUnnamed.UnixMilli()), coverage.HowToNameEvents(table))
	}
	if arrivals.ScopeKeepsNothing() {
		if isDefault {
			c.warn("the scope matches nothing in table %s, so every answer from it is empty. %s", table.Name, coverage.CheckScope)
		}
		return "no row that the scope keeps", nil
	}
	newest := arrivals.Newest
	if newest == nil {
		return "no rows yet", nil
	}
	age := c.now.Sub(*newest)
	if age < -time.Minute {
		c.warn("the newest row of table %s is dated in the future. Check the clocks, and the precision of the broker's action.", table.Name)
		return fmt.Sprintf("newest row %s in the future", answer.Roughly(age.Abs())), nil
	}
	return fmt.Sprintf("newest row %s old", answer.Roughly(max(age, 0))), nil
}
