// Package presence holds the questions about clients' state over time: sessions, outages and clients. They filter, count and
// word the histories that package state gives them.
//
// Filters and groups read a session's connect, or else its first other row that has their fields. In clients, a filter on
// such a field keeps a client if any of its sessions in the range passes, so a client can pass both a filter and its
// opposite. A filter on a property parts the clients exactly.
//
// A client's state is unknown, and counts neither way in availability, while it is not in the fleet, during a session whose
// end was not recorded, and in the future. last_seen is its last login, connect, publish, subscribe, ack, ping or clean
// disconnect. An id that was only ever refused is listed only if a filter names it.
//
// An outage goes by its whole length, also outside the range. In a range that has not ended, the allowance counts the time
// to come for each client that is online or cut off now.
package presence
