package setup

import (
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
}

// Entry is one field, under the label that EMQX gives it. It has a value to copy, or a hint, or both.
type Entry struct {
	Label string `json:"label"`
	Value string `json:"value,omitempty"`
	Hint  string `json:"hint,omitempty"`
}

// Destination is what is known of the database.
type Destination struct {
	Host string
	// IsSurveyed is set if its Tables could be read.
	IsSurveyed bool
	Tables     []mapper.Table
}

// Steps are in the order that loses no rows. If the table exists, they fit it.
func (c Choices) Steps(to Destination) ([]Step, error) {
	table, timeColumn := c.tableStep(), brokerSetting("ts_column")
	var eventRole db.Role
	if !to.IsSurveyed {
		table.Notes = append(table.Notes, fmt.Sprintf("These steps are for a new table. If %s exists, first get Save & test to connect to its database, so that they fit it.", c.Table))
	}
	if i := slices.IndexFunc(to.Tables, func(t mapper.Table) bool { return t.Name == c.Table }); i >= 0 {
		existing := to.Tables[i]
		if existing.Layout != layout.FullLink {
			return nil, lenient.At("table", fmt.Errorf("table %s has the %s layout, and these steps write the full-link one: give Default table a new name, or clear it", c.Table, existing.Layout.Name))
		}
		_, eventRole = existing.EventRole()
		table, timeColumn = c.fittedTo(table, existing), existing.TimeColumn
	} else if i := slices.IndexFunc(to.Tables, func(t mapper.Table) bool { return strings.EqualFold(t.Name, c.Table) }); i >= 0 {
		return nil, lenient.At("table", fmt.Errorf("table %s has capitals in its name, which not every connector can write to: give Default table a new name", to.Tables[i].Name))
	}
	return []Step{table, c.connectorStep(to.Host, timeColumn), c.ruleStep(), c.actionStep(eventRole)}, nil
}

func (c Choices) either(cloud, selfHosted string) string {
	if c.Broker == Cloud {
		return cloud
	}
	return selfHosted
}

func (c Choices) tableStep() Step {
	return Step{
		Title: "Create the table",
		Where: fmt.Sprintf(c.either("In the EMQX Tables deployment, open Data Explorer, and run this in the database %s.",
			"Run this in the database %s: in Data Explorer on EMQX Tables, or with any SQL client on a GreptimeDB of your own."), c.Database),
		Entries: []Entry{{Label: "Table definition", Value: c.tableDefinition()}},
		Notes:   []string{"Do this first. Otherwise the broker creates a table itself, in which events of the same millisecond overwrite each other."},
	}
}

func (c Choices) fittedTo(step Step, existing mapper.Table) Step {
	step.Notes = []string{fmt.Sprintf("Table %s exists, so the definition changes nothing. The next steps fit the table as it is.", c.Table)}
	if changes := c.alterations(existing); changes != nil {
		step.Entries = append(step.Entries, Entry{Label: "Changes to the table", Value: strings.Join(changes, "\n"), Hint: "Run these in its place. Only a shorter retention deletes rows."})
	}
	return step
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
		step.Notes = append(step.Notes, "Messages on other topics will leave no row, unless their publish is denied. The plugin cannot tell, so it will count none of their deliveries, "+
			"losses or allowed checks, and the share denied is of the checks that are recorded. Connections, logins, subscriptions and denials are all recorded.")
	}
	if c.PayloadBytes > 0 {
		step.Notes = append(step.Notes, "To see the payloads, also set Payload length on this page.")
	}
	return step
}

func (c Choices) actionStep(eventRole db.Role) Step {
	return Step{
		Title: "Add the action", Where: c.either("Choose the connector, fill in these, and confirm.", "Choose the type GreptimeDB and the connector. Fill in these, and save the rule."),
		Entries: []Entry{
			{Label: "Write Syntax", Value: c.writeSyntax(eventRole), Hint: "If the form asks for a data format, choose Line Protocol."},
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
