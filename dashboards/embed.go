// Package dashboards builds the shipped dashboards into the plugin, which tells a user which of them a table can fill.
package dashboards

import "embed"

// Files are the dashboards, as Grafana imports them.
//
//go:embed *.json
var Files embed.FS
