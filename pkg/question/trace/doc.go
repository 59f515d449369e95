// Package trace follows messages to their subscribers.
//
// A message's id holds the time at which it was made, so its rows are searched for from then, whatever the time range. One
// statement reduces them to a fate for each subscriber. Without an id, the newest messages that the filters may keep are
// found first. If subscribers are expected, package subscription then finds those that have no fate.
//
// An id gives no last moment. So the search first reads followSeconds from the id's time, and the time range if that is 6
// hours or less. If the message is then unacked, unknown, unrouted or not found, or a filter names the outcome, or
// subscribers are expected, it reads a
// day and the whole range. A notice says where it stopped.
//
// A fate is listed if any of its events passes a filter, and with != if none has the value. It is acked however late the ack
// came. Each replay has a fate of its own.
//
// Expected subscribers are looked for in the newest 1000 messages. A shared group's members are listed only if none got the
// message, and not if a client with no known subscription did. There are none for a message that was dropped before routing,
// or for lack of subscribers.
package trace
