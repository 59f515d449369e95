// Package state is the fleet's memory: who was connected and subscribed when, and with which properties. The rules for
// all of that stand here and nowhere else.
//
// A table has one store. It holds a log of the table's connects, disconnects, subscribes and unsubscribes, as rows of
// integers with their texts interned. [Source.Open] first brings the log up to date: it counts the table's rows by the
// minute, goes back to the first minute whose count has changed, and reads on from there. So a late row and a new one
// are the same case.
//
// Nothing is worked out in advance. [Fleet.Each] replays each client's rows into a [History] of sessions (pairing.go)
// and subscriptions (subscription.go), and knows of lost nodes (loss.go) and visitors (visitor.go).
//
// A log that has grown long is folded: its old rows give way to a checkpoint, which is just those of them that still
// bear on a client's state. Replaying the checkpoint gives what replaying them all would, unless a connect was never
// written: its disconnect cannot bring back what had been folded away as expired. A question about time that has been
// folded away gets a second log, which is read again from the table's start.
//
// What else clients did is far more rows. It is summed up apart (activity.go, tracker.go), and only for the questions that ask.
//
// [Join] gives the rows of any other event the properties that their clients had at the time.
//
// # Sessions
//
//   - A disconnect ends the connect that its connected_at names. If the connect's row lacks that column, its own time is
//     compared, to within a second.
//   - A disconnect without connected_at ends the latest connect with the same client and peername. If that took over from an
//     earlier one less than a second ago, it ends the earlier one.
//   - An old connection's disconnect ends its session if it comes within a day of the next connect.
//   - With no connect, a session begins at the disconnect's connected_at, or else when the client was first seen to be
//     active. Such a client is in the fleet only if it was active in the range or the day before.
//   - The REST API, rules and bridges publish with no address, and have no sessions.
//   - A lost node's sessions end at its last row. One whose client is active within a day stays open.
//
// # Subscriptions
//
// A takeover without a clean start ends nothing, and subscribing again to a filter makes no new subscription. Events of one
// millisecond are taken in this order: expiry, connect, subscribe, publish, unsubscribe, disconnect. But a client that
// unsubscribes and subscribes in one millisecond keeps a filter that it held.
//
// Some ends leave no row: an operator removes an offline session, a node loses its sessions, or an MQTT 5 client changes its
// expiry interval as it disconnects. A connection that ends without a row is taken to last until the client's next connect.
//
// # Properties
//
// A session or a disconnect has those of the connect that began it, and a refused login its own. A subscription has those of
// the newest connect before it ended, a gap those at its last publish, and a line of a trace those at its first event. A
// client has those of its newest connect before the range's end, and any other row those of the newest connect at or before
// it.
//
// # Wills
//
// A will's publish row has no address, and its message id dates from the connect. The audit layout has only the id to go by,
// so there a $delayed message that waited over 3 seconds counts as a will too. Without publish rows, a will shows by its
// access check, which is written as the connection breaks or, for up to an hour, before the client is back.
//
// # Memory
//
// A log holds at least the last 26 hours in full, unless space is short. Over the limit, other tables' fleets are dropped,
// then the second log, then clients' activity. They are read again when needed, and one that does not fit alone is an error.
// The second log is also dropped after 10 minutes without use.
package state
