package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/health"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// State is how a check stands.
type State string

// The states.
const (
	Done    State = "done"
	Waiting State = "waiting"
	Wrong   State = "wrong"
	// Optional is for what is not there, and need not be.
	Optional State = "optional"
)

// Check is one line of the checklist.
type Check struct {
	Title string `json:"title"`
	State State  `json:"state"`
	Text  string `json:"text"`
}

const (
	day = 24 * time.Hour
	// leastForRate is the least time from which a day's rows are estimated.
	leastForRate = time.Minute
)

// Checklist is about the table that a query reads if it names none. It always has the same six lines.
func Checklist(ctx context.Context, auditor *audit.Auditor, now time.Time) ([]Check, error) {
	checks := []Check{{Title: "Table"}, {Title: "Append mode"}, {Title: "First row"}, {Title: "Events"}, {Title: "Rows a day"}, {Title: "Companion table"}}
	for i := range checks {
		checks[i].State = Waiting
	}
	found, appends, first, kinds, rate, companion := &checks[0], &checks[1], &checks[2], &checks[3], &checks[4], &checks[5]
	survey, err := auditor.Survey(ctx)
	switch {
	case err != nil:
		return nil, err
	case survey.Misfits != nil:
		found.set(Wrong, "%s", answer.Sentence(survey.Misfits[0]))
		return checks, nil
	case len(survey.Tables) == 0 && len(survey.Hidden) == 0:
		found.Text = "The database has no audit table yet."
		return checks, nil
	case survey.Unusable != nil:
		found.set(Wrong, "%s", answer.Sentence(survey.Unusable))
		return checks, nil //nolint:nilerr // The checklist shows it.
	}
	table := survey.Defaults[0]
	found.set(Done, "%s, in the %s layout.", table.Name, table.Layout.Name)
	appends.ofAppendMode(table, survey.Engine.Dialect)
	copies, err := health.CheckCompanion(ctx, auditor, table)
	if err != nil {
		return nil, err
	}
	companion.ofCompanion(table, copies, now)

	arrivals, err := auditor.Arrivals(ctx, table)
	if first.ofArrivals(arrivals, now); err != nil || arrivals.Newest == nil {
		kinds.ofUnnamedRows(table, arrivals) // They may be why a scope keeps nothing.
		return checks, err
	}
	count := func(view answer.View, groupBy event.Field, length time.Duration) (answer.Result, error) {
		saved, _ := json.Marshal(map[string]any{"queryType": "events", "view": view, "groupBy": groupBy, "table": table.Name}) // Texts can be encoded.
		return auditor.Ask(ctx, query.Request{JSON: saved, From: now.Add(-length), To: now, Interval: time.Minute, RowLimit: 1000})
	}
	byEvent, kindsErr := count(answer.Totals, event.Event, day)
	byMinute, rateErr := count(answer.Series, "", time.Hour)
	kinds.ofEvents(table.Holds()&table.Layout.Expected()&^event.Incidental, byEvent.Groups)
	kinds.ofUnnamedRows(table, arrivals)
	rate.ofRate(byMinute, now)
	return checks, errors.Join(kindsErr, rateErr)
}

func (c *Check) set(state State, format string, args ...any) {
	c.State, c.Text = state, fmt.Sprintf(format, args...)
}

func (c *Check) ofAppendMode(table mapper.Table, dialect sqlgen.Dialect) {
	switch {
	case table.Overwrites:
		c.set(Wrong, "Off, so events of the same millisecond overwrite each other. %s", coverage.HowToAppend(table))
	case dialect == sqlgen.PostgreSQL:
		c.set(Done, "PostgreSQL keeps every row.")
	case table.Identity == "":
		c.set(Waiting, "This login cannot see the table's options. Look for append_mode in SHOW CREATE TABLE.")
	default:
		c.set(Done, "On.")
	}
}

func (c *Check) ofArrivals(arrivals audit.Arrivals, now time.Time) {
	switch newest := arrivals.Newest; {
	case arrivals.ScopeKeepsNothing():
		c.set(Wrong, "The broker has written rows, but this data source's scope matches none of them. %s", coverage.CheckScope)
	case newest == nil:
		c.Text = "None yet. Connect a client to the broker. If none comes, look at the action's failures in EMQX."
	case now.Sub(*newest) < -time.Minute || newest.Year() == 1970:
		c.set(Wrong, "The newest row is dated %s. Check the clocks, and set the action's Time Precision to millisecond.", answer.InUTC(newest.UnixMilli()))
	default:
		c.set(Done, "The newest row is %s old.", answer.Roughly(max(now.Sub(*newest), 0)))
	}
}

// ofUnnamedRows is wrong only while such rows are among the newest, so that the line shows when the fix has worked.
func (c *Check) ofUnnamedRows(table mapper.Table, arrivals audit.Arrivals) {
	if arrivals.NewestUnnamed == nil {
		return
	}
	found := fmt.Sprintf("Rows have come whose event is NULL, the newest from %s.", answer.InUTC(arrivals.NewestUnnamed.UnixMilli()))
	if arrivals.NewestOfAll.Sub(*arrivals.NewestUnnamed).Milliseconds() < coverage.RecentWindow {
		c.set(Wrong, "%s %s", found, coverage.HowToNameEvents(table))
	} else {
		c.Text = strings.TrimSpace(c.Text + "\n" + found)
	}
}

func (c *Check) ofEvents(expected event.Kinds, groups []answer.Group) {
	var seen event.Kinds
	for _, group := range groups {
		seen |= event.KindOf(group.Labels[0]) &^ event.Incidental
	}
	var lines []string
	if seen != 0 {
		lines = append(lines, fmt.Sprintf("Seen in the last day: %s.", seen))
	}
	if c.State = Done; !seen.Has(expected) {
		c.State, lines = Waiting, append(lines, fmt.Sprintf("Not seen in the last day: %s. They may not have happened yet, or the rule may not select them.", expected&^seen))
	}
	if seen.Has(event.Connected) && (expected &^ seen).Has(event.Connack) {
		lines = append(lines, coverage.ConnackFault)
	}
	c.Text = strings.Join(lines, "\n")
}

func (c *Check) ofCompanion(table mapper.Table, copies health.Companion, now time.Time) {
	switch name := table.Name + mapper.CompanionSuffix; {
	case table.IsCompanion || !table.Layout.Holds.Has(event.StateChanges):
		c.set(Optional, "This table has no use for one.")
	case table.Companion == nil && table.Layout != layout.FullLink:
		c.set(Optional, "There is none, and everything works without it. These steps make one only for a full-link table.")
	case table.Companion == nil:
		c.set(Optional, "There is none. Everything works without it, but a connect is forgotten once %s deletes it. The last steps add one.", table.Name)
	case copies.Fault != "":
		c.set(Wrong, "Table %s %s", name, copies.Fault)
	case table.Companion.Overwrites:
		c.set(Wrong, "Table %s is not in append mode, so events of the same millisecond overwrite each other. %s",
			name, coverage.HowToAppend(mapper.Table{Table: table.Companion.Table}))
	case copies.Newest == nil:
		c.set(Waiting, "%s has no rows yet, so it is not read. Add its rule and its action, and connect a client.", name)
	default:
		c.set(Done, "%s is receiving rows. The newest is %s old.", name, answer.Roughly(max(now.Sub(*copies.Newest), 0)))
	}
}

// ofRate leaves out the minutes before the first row, as the rule may be new.
func (c *Check) ofRate(byMinute answer.Result, now time.Time) {
	if byMinute.IsBlank() {
		c.Text = "There are no rows in the last hour."
		return
	}
	all := byMinute.Groups[0]
	first := slices.IndexFunc(all.Points, func(rows *float64) bool { return rows != nil && *rows > 0 })
	length := min(max(now.Sub(byMinute.Times[first]), leastForRate), time.Hour)
	perDay := *all.Total * float64(day) / float64(length)
	unit := math.Pow(10, math.Floor(math.Log10(perDay))-1) // An estimate gets two digits.
	c.set(Done, "About %.0f, at the rate of the last %s (%s).", math.Round(perDay/unit)*unit, answer.Roughly(length), answer.Plural(int64(*all.Total), "row"))
}
