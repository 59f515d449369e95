// Package setup tells a new user what to enter in EMQX, and shows how far they have got. Its texts are those of
// provisioning, with the user's choices put in. It writes nothing anywhere.
//
// # Why the rule and the action are as they are
//
//   - FROM has "#" beside the events, because $events/# holds no publishes. Without it the table gets a quarter fewer rows,
//     publishes counts allowed publish checks, and a trace starts at the delivery.
//   - The events are named, because on EMQX 6.1 and later $events/# adds a row for every ping.
//   - event is a tag, because it is the table's primary key. That stores each kind of event together, which makes rare ones
//     quicker to read. An inverted index on it is left out: GreptimeDB has an open report of wrong results with one (its
//     number 7431).
//   - A text is written as ${clientid}${e}, where e is empty. A lone placeholder whose value is t, F, True or the like is
//     sent as a boolean, and the row is refused. This remedy is undocumented, so check it on each new EMQX.
//   - Text that is not UTF-8 is written as hex:, or the action fails and holds up other clients' rows. A real id that starts
//     so looks the same.
//   - proto_ver is written only if it is a number, because gateways give text such as 1.2.
//   - correlation_data is in hex, as it may be any bytes.
//   - There is no payload, as payloads are large and may be private. To keep the start of each, raise payload_limit in the
//     rule.
//   - With chosen topics, each row names them in recorded_topics. Connections, logins, subscriptions and denials are
//     recorded for every topic.
//   - The EMQX Tables connector drops a batch that fails, whatever Request TTL says, and loses rows until its health check
//     fails. So that check runs each second. It reads the table's columns before each batch, so its batches are larger.
//   - An action has 4 buffer workers of 64 MB, where the defaults could take 4 GB of the broker's memory. Buffered rows are
//     lost if it fills up, after Request TTL, or when the broker stops.
//
// On the versions of EMQX that give a rule no connacks, limit_selects_in_namespace = false brings them back. That lets namespaced
// rules see other tenants' events, and earlier versions reject it.
//
// There is no INSERT INTO ... SELECT to fill a new companion. GreptimeDB writes one batch by batch, so one that stopped
// part-way would move the companion's first row back, and hide the rows that were not copied. The companion has fallen
// behind if the audit table has one of its events that is over a minute old, and over a second newer than its own newest
// row.
//
// # What has been checked
//
// The rule and the action ran on EMQX 5.10.4 and 6.2.2 with live clients, and their rows were captured before sending. That
// was with event as a field, and without the test of proto_ver, the correlation data and chosen topics. Those parts, the
// companion's rule, the two connectors' behaviour, the lists of versions and the forms' labels come from EMQX's source and
// documentation. The ALTER TABLE statements have not run on GreptimeDB.
package setup
