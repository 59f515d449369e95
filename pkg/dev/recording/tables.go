package recording

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// The definitions below have the columns, indexes and options that EMQX publishes for each layout.

var timeIndex = testdb.Column{Name: "timestamp", Type: "TIMESTAMP"}

func columns(columnType sqlgen.Expr, names ...string) []testdb.Column {
	list := make([]testdb.Column, len(names))
	for i, name := range names {
		list[i] = testdb.Column{Name: name, Type: columnType}
	}
	return list
}

// FullLinkTable is a full-link table with these rows.
func FullLinkTable(rows ...testdb.Row) testdb.Table {
	return testdb.Table{
		Name: "emqx_full_link_events", TimeColumn: timeIndex, Options: "'append_mode'='true', 'ttl'='7d'", Rows: rows,
		Columns: slices.Concat(
			columns("STRING", "event"),
			columns("STRING SKIPPING INDEX", "clientid", "username", "peername"),
			columns("STRING", "sockname", "node", "topic", "id", "from_clientid", "from_username"),
			columns("BIGINT", "qos"),
			columns("STRING", "payload", "reason", "reason_code", "action", "result", "authz_source"),
			columns("BIGINT", "keepalive"),
			columns("BOOLEAN", "clean_start"),
			columns("BIGINT", "expiry_interval", "connected_at", "disconnected_at", "publish_received_at"),
			columns("STRING", "client_attrs"),
		),
	}
}

// LifecycleTable is a lifecycle table with these rows.
func LifecycleTable(rows ...testdb.Row) testdb.Table {
	return testdb.Table{
		Name: "emqx_client_lifecycle_logs", TimeColumn: timeIndex, Options: "append_mode='true', ttl='7d'", Rows: rows,
		Key: []string{"clientid", "event_type", "topic"},
		Columns: slices.Concat(
			columns("STRING", "clientid", "event_type", "username", "peerhost"),
			columns("STRING FULLTEXT INDEX", "topic"),
			columns("STRING", "node"),
			columns("STRING FULLTEXT INDEX", "raw_event"),
		),
	}
}

// AuditTable is an audit table with these rows.
func AuditTable(rows ...testdb.Row) testdb.Table {
	return testdb.Table{
		Name: "mqtt_audit_logs", TimeColumn: timeIndex, Options: "'append_mode'='true', 'ttl'='90d'", Rows: rows,
		Columns: slices.Concat(
			columns("STRING", "event", "msg_id", "pub_clientid", "sub_clientid", "topic"),
			columns("BIGINT", "qos"),
			columns("STRING", "audit_stage"),
		),
	}
}

// TracesTable is a traces table with these rows.
func TracesTable(rows ...testdb.Row) testdb.Table {
	return testdb.Table{
		Name: "mqtt_message_traces", TimeColumn: timeIndex, Options: "'append_mode'='true', 'ttl'='30d'", Rows: rows,
		Columns: slices.Concat(
			columns("STRING", "event", "msg_id", "trace_key", "pub_clientid", "sub_clientid", "topic"),
			columns("BIGINT", "qos", "msg", "publish_at", "emqx_received_at", "emqx_delivered_at", "sub_ack_at"),
		),
	}
}

// RecommendedTable is the table of provisioning/emqx/table.sql: full-link, with more columns, a key and other indexes.
func RecommendedTable(rows ...testdb.Row) testdb.Table {
	table := FullLinkTable(rows...).WithIndexes("clientid", "username", "topic", "id", "from_clientid")
	table.Name, table.Key = "recommended_events", []string{"event"}
	table.Columns = slices.Concat(table.Columns, columns("BOOLEAN", "retain", "dup"), columns("BIGINT", "proto_ver", "payload_size"), columns("STRING", "correlation_data"))
	return table
}
