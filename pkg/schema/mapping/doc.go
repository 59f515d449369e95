// Package mapping reads a table of a user's own design as a layout.
//
// A Mapping is the setting as it was typed. Fit sets it against its table, and gives the full-link layout with that
// table's columns and event names. Propose suggests one, which only a user puts to use.
//
// The proposal comes from the columns' names and the values in 1,000 rows, or under a scope from the names alone. It takes a
// table of readings for one of publishes, which is right only if the rule writes a row for each message.
//
// Case and quotes do not matter in the name of a table or column, unless two differ only so. In an event's name they do. A
// name that events does not list is read as EMQX's own, or as the event that * gives, or else stays unknown. An event that
// is not listed is recorded only once the table has such a row. So is a listed one while the table has unknown names, since
// one of those may be it.
//
// On GreptimeDB the broker adds a column with the first event that has it. Until the table has such an event, a mapped
// column that is missing is only a warning. A column of numbers is never read as the message's id, and a time that is text
// cannot be read.
package mapping
