// Package sqlgen writes statement text with bound values, for GreptimeDB and PostgreSQL alike.
//
// Text from users and devices enters a statement through Bind alone. Correct quoting is not enough on GreptimeDB 1.x,
// which reprints a statement before it runs it and mangles literals that hold a backslash next to a quote.
//
// # Rules for SQL that runs on both engines
//
//   - Past 32,767 placeholders, values of only letters, digits and plain punctuation are written out.
//   - Parameters are sent in the binary format. GreptimeDB 1.0 reads two quotes in a text-format parameter as one.
//   - The plugin prints numbers and times. GreptimeDB does not coerce parameters, and old versions misread bound times.
//   - Each use of a value has its own placeholder. GreptimeDB refuses one that meets two columns of different type or index.
//   - A prefix is a regex, not LIKE. GreptimeDB skips files by a LIKE pattern's start without undoing its escapes.
//   - Results are read as text, BIGINT or DOUBLE PRECISION, as other types differ between versions.
//   - JSON members are found by regex. Either engine's parser fails the statement on one broken row.
//   - Regexes go through [Matches], as neither engine speaks RE2.
//   - No two aggregates differ only by a cast. GreptimeDB gives them one name, and refuses the statement.
//   - A subquery that groups has its keys first in every select list above it, and a selected constant is grouped by. After
//     a computed column, DataFusion 52 takes other columns for the keys, and a later GROUP BY or DISTINCT is then wrong with
//     no error.
//   - A statement over a span of time goes through fetch.InHalves or ReadSlices, as it may run out of memory.
//   - Over a whole fleet, GROUP BY is better than a window for each client. DataFusion is slow with a million partitions.
//   - No table is aliased sample, which GreptimeDB reads as TABLESAMPLE.
//   - Every statement has a LIMIT, as GreptimeDB 1.1 holds a whole result in memory.
//   - There is no ping, BEGIN, prepared statement or subquery in a select list. GreptimeDB fails, ignores, keeps stale plans
//     for, or blanks them.
//
// Package mapper has the rules that let GreptimeDB skip rows.
package sqlgen
