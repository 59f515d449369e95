// Package mapper reads one table in the common vocabulary: it writes the SQL for a field or a filter, wherever the
// table's layout keeps it.
//
// Every statement behind an answer reads its table through [Reader.Select] or [Table.From], which apply the scope.
//
// # Letting GreptimeDB skip rows
//
// A scan that is written with [Reader.Select] follows three rules, and a test holds the pinned statements to them.
//
//   - It asks only for the spellings of an event that the table holds. GreptimeDB filters inside the scan for a list of up
//     to 3 values, and each further spelling can cost a row group in every file. Edit as SQL, an export's pages and the
//     searches for one row ask for every spelling.
//   - It has no OR across clientid and from_clientid, which no index serves. The arms become a UNION ALL.
//   - It has no OR across spans of time, for which GreptimeDB opens every file from the first span to the last.
//
// GreptimeDB plans each arm of a union by itself, so each has the whole filter. The OR stays where that would take over 64
// arms or copy over 4,000 bound values, and in a scope.
//
// # The companion
//
// NAME_connections is the companion of NAME if both have the same layout, and that records connects, disconnects, subscribes
// and unsubscribes. Those events are read from it from its first row on, and from NAME before that. Where it has no row for
// a minute or more while NAME has such events, that time is read from NAME too. The newest 32 such gaps of the last 30 days
// are found. A companion is never chosen as a query's table, though a query may name it.
package mapper
