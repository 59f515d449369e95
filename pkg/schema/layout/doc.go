// Package layout describes, as data, each way in which broker events are laid out in a table.
//
// A table is recognised by its columns. One with only a time and an event column is read too, if one of a thousand of its
// rows has one of EMQX's event names. The time column is the table's time index, in any unit. On PostgreSQL it is the
// timestamp column called timestamp, ts or greptime_timestamp, or else the first one.
//
// A table with a double quote or a backslash in its name is ignored, because GreptimeDB does not quote such names safely.
// Some rules write none for a missing value. It is read so only on the events where they do, so a client or topic that is
// really called none is kept. raw_event and client_attrs are read as flat JSON objects.
//
// The lifecycle layout has an address only on connects, connacks and disconnects, and no node on authentication and
// authorization.
package layout
