package setup

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// writePort is GreptimeDB's for gRPC, by which the broker writes.
const writePort = 4001

// Step is one form to fill in.
type Step struct {
	Title string `json:"title"`
	// Where leads to the form.
	Where   string   `json:"where"`
	Entries []Entry  `json:"entries"`
	Notes   []string `json:"notes"`
	// IsDone is set if the database shows that the step has been taken.
	IsDone bool `json:"done"`
}

// Entry is one field, under the label that EMQX gives it. It has a value to copy, or a hint, or both.
type Entry struct {
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
	Hint  string `json:"hint,omitempty"`
}

// Steps are in the order that loses no rows. If a table exists, they fit it.
func (c Choices) Steps(to Destination) ([]Step, error) {
	existing, err := c.existingTable(to)
	if err != nil {
		return nil, lenient.At("table", err)
	}
	main := target{name: c.Table, timeColumn: brokerSetting("ts_column"), namesTopics: c.limitsTopics()}
	table := c.tableStep(main)
	if !to.IsSurveyed {
		table.Notes = append(table.Notes, fmt.Sprintf("These steps are for a new table. If %s exists, first get Save & test to connect to its database, so that they fit it.", c.Table))
	}
	if existing != nil {
		_, main.eventRole = existing.EventRole()
		main.timeColumn, table = existing.TimeColumn, table.fittedTo(main, existing.Table, c.RetentionDays)
	}
	connector, rule, action := c.connectorStep(to.Host, main.timeColumn), c.ruleStep(), c.actionStep(main)
	connector.IsDone = to.IsWritten
	// A table that lacks columns is written by some other rule. Rows do not show whether a choice has been followed.
	action.IsDone = to.IsWritten && existing != nil && main.missingColumns(existing.Table) == nil
	rule.IsDone = action.IsDone && slices.Equal(c.Topics, []string{everyTopic}) && c.PayloadBytes == 0
	return append([]Step{table, connector, rule, action}, c.companionSteps(to, main, existing)...), nil
}

// existingTable is nil if the chosen table is new.
func (c Choices) existingTable(to Destination) (*mapper.Table, error) {
	existing := to.table(c.Table)
	alike := slices.IndexFunc(to.Tables, func(t mapper.Table) bool { return strings.EqualFold(t.Name, c.Table) })
	switch {
	case existing == nil && alike >= 0:
		return nil, fmt.Errorf("table %s has capitals in its name, which not every connector can write to: give Default table a new name", to.Tables[alike].Name)
	case existing != nil && existing.Layout != layout.FullLink:
		return nil, fmt.Errorf("table %s has the %s layout, and these steps write the full-link one: give Default table a new name, or clear it",
			c.Table, existing.Layout.Name)
	case existing != nil && existing.IsCompanion:
		return nil, fmt.Errorf("table %s is a companion, which holds only connections and subscriptions: give Default table the name %s",
			c.Table, strings.TrimSuffix(c.Table, mapper.CompanionSuffix))
	}
	return existing, nil
}

func (c Choices) either(cloud, selfHosted string) string {
	if c.Broker == Cloud {
		return cloud
	}
	return selfHosted
}

const ifNotCreated = "Otherwise the broker creates a table itself, in which events of the same millisecond overwrite each other."

func (c Choices) tableStep(table target) Step {
	return Step{
		Title: "Create the table",
		Where: fmt.Sprintf(c.either("In the EMQX Tables deployment, open Data Explorer, and run this in the database %s.",
			"Run this in the database %s: in Data Explorer on EMQX Tables, or with any SQL client on a GreptimeDB of your own."), c.Database),
		Entries: []Entry{{Label: "Table definition", Value: table.definition(cmp.Or(c.RetentionDays, defaultRetentionDays))}},
		Notes:   []string{"Do this first. " + ifNotCreated},
	}
}

// fittedTo is a table's step for one that exists. At 0 days its TTL stays.
func (s Step) fittedTo(wanted target, existing db.Table, days int) Step {
	s.Notes = []string{fmt.Sprintf("Table %s exists, so the definition changes nothing. The next steps fit the table as it is.", existing.Name)}
	changes := wanted.alterations(existing, days)
	if s.IsDone = changes == nil; !s.IsDone {
		s.Entries = append(s.Entries, Entry{
			Label: "Changes to the table", Value: strings.Join(changes, "\n"), Hint: "Run these in its place. Only a shorter retention deletes rows.",
		})
	}
	return s
}

const (
	advanced = "Under Advanced Settings."
	// The EMQX Tables connector keeps rows only once its health check has failed, so that should come soon.
	tablesHealthCheck = "1s"
	// It asks for the table's columns before each batch, so its batches are large.
	tablesBatchSize = "1000"
)

func (c Choices) connectorStep(host, timeColumnName string) Step {
	timeColumn := Entry{Label: "Custom Timestamp Column Name", Value: timeColumnName, Hint: "The table's time column."}
	if c.Broker == Cloud {
		return Step{
			Title: "Create the connector", Where: "In the broker's deployment, open Data Integration, then New Connector, then EMQX Tables. Choose your Tables deployment.",
			Entries: []Entry{
				{Label: "Database Name", Value: c.Database},
				{Label: "Username and Password", Hint: "A login that may both read and write the table: the connector reads its columns before each batch. This data source needs only one that may read."},
				timeColumn,
				{Label: "Health Check Interval", Value: tablesHealthCheck, Hint: advanced + " Rows are lost from the start of an outage until this check fails."},
			},
			Notes: []string{"It needs a Dedicated deployment on the same network as the Tables deployment. Serverless has no such connector."},
		}
	}
	server := Entry{Label: "Server Host", Hint: fmt.Sprintf("The database's name as the broker reaches it, with its gRPC port, which is usually %d.", writePort)}
	if host != "" {
		server.Value = net.JoinHostPort(host, strconv.Itoa(writePort))
	}
	return Step{
		Title: "Create the connector", Where: "In EMQX's dashboard, open Integration, then Connectors, then Create, then GreptimeDB.",
		Entries: []Entry{
			server,
			{Label: "Database", Value: c.Database},
			{Label: "Username and Password", Hint: "A login that may write to the table. This data source needs only one that may read."},
			{Label: "Enable TLS", Hint: "On for EMQX Tables, and for any other database that has TLS."},
			timeColumn,
			{Label: "Health Check Interval", Value: brokerSetting("health_check_interval"), Hint: advanced},
		},
		Notes: []string{
			"Choose GreptimeDB even for EMQX Tables. It sends a failed batch again, which the connector named EMQX Tables drops.",
			"It needs EMQX 5.10.2 or a later 5, or 6.0.1 and later. Earlier ones cannot name the time column.",
		},
	}
}

func (c Choices) ruleStep() Step {
	step := Step{
		Title: "Create the rule", Entries: []Entry{{Label: "SQL Editor", Value: c.ruleSQL()}},
		Where: c.either("Under Data Integration, choose New Rule. Paste this, and choose Next.", "Open Integration, then Rules, then Create. Paste this, and choose Add Action."),
		Notes: []string{"If the checklist never shows client.connack, bans are not recorded. " + coverage.ConnackFault},
	}
	if c.limitsTopics() {
		step.Notes = append(step.Notes, "Messages on other topics will leave no row, unless their publish is denied. Each row names the chosen topics, "+
			"so an answer that reaches beyond them says so. Connections, logins, subscriptions and denials are all recorded.")
	}
	if c.PayloadBytes > 0 {
		step.Notes = append(step.Notes, "To see the payloads, also set Payload length on this page.")
	}
	return step
}

func (c Choices) actionStep(table target) Step {
	return Step{
		Title: "Add the action", Where: c.either("Choose the connector, fill in these, and confirm.", "Choose the type GreptimeDB and the connector. Fill in these, and save the rule."),
		Entries: []Entry{
			{Label: "Write Syntax", Value: table.writeSyntax(), Hint: "If the form asks for a data format, choose Line Protocol."},
			{Label: "Time Precision", Value: map[string]string{"ms": "millisecond"}[brokerSetting("precision")]},
			{Label: "Buffer Pool Size", Value: brokerSetting("worker_pool_size"), Hint: advanced},
			{Label: "Max Buffer Queue Size", Value: brokerSetting("max_buffer_bytes"), Hint: advanced + " It is for each worker of the pool. The defaults add up to 4 GB of the broker's memory."},
			{Label: "Health Check Interval", Value: c.either(tablesHealthCheck, brokerSetting("health_check_interval")), Hint: advanced},
			{Label: "Max Batch Size", Value: c.either(tablesBatchSize, brokerSetting("batch_size")), Hint: advanced},
			{Label: "Max Batch Wait Time", Value: brokerSetting("batch_time"), Hint: advanced},
			{Label: "Request TTL", Value: brokerSetting("request_ttl"), Hint: advanced + " The longest that a row waits in the buffer."},
		},
		Notes: []string{
			"Events are recorded from this moment on.",
			c.either("This connector drops a batch that fails, whatever Request TTL says. When the database restarts, the rows sent before the health check notices are lost.",
				"This connector sends a failed batch again, so rows outlast a restart of the database.") +
				" Rows in the buffer are lost if it fills up, if they wait past Request TTL, or if the broker stops.",
		},
	}
}
