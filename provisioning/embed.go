// Package provisioning builds these files into the plugin, whose set-up page is made from them.
package provisioning

import _ "embed"

var (
	// Table creates the audit table, and then its companion.
	//go:embed emqx/table.sql
	Table string

	// Broker is EMQX's configuration: the connector, and an action and a rule for each table.
	//go:embed emqx/base.hocon
	Broker string

	// AlertRules are for Grafana, and ask the data source whose uid is emqx-audit.
	//go:embed alerting/emqx-audit.yaml
	AlertRules string
)
