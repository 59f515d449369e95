// Package audit is the front door. [Auditor.Ask] checks a query, chooses the table that records the most of it, and
// hands it to its question. It knows which questions there are, and not how any of them works.
//
// Where no table is named, the candidates are sorted by layout. A mapped table counts as full-link, or comes after the four
// layouts if it holds one kind of event. Within a layout, the one with the fewest missing columns comes first. Tables
// without a topic come after those, and tables that only their rows identify come last. The list of tables is kept for 30
// seconds, and is read again sooner if an answer would lack a table or a column.
//
// An [Export] sends one statement at a time, and holds no connection between pages, so a slow download delays nobody. The
// timeout applies to each statement.
package audit
