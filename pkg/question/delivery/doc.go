// Package delivery holds the questions about QoS 1 and 2 deliveries: the ack ratio and latency.
//
// A delivery is one message's way to one subscriber. It starts at a send that no other precedes within the ack window,
// and is acked if an ack follows within that window. deliveries.go writes this definition in SQL, and quick.go a cheaper
// form that is right for nearly all deliveries and names the rest.
//
// Both ends of the window count as within it, and the ack may come after the range. Filters and groups read the starting
// row. Of two in one millisecond, that is the one with the higher QoS. Delivered means that the broker was about to write to
// the socket. For QoS 2 the ack is the PUBREC, and a PUBACK with a failure code is an ack too.
//
// The stages broker and total need the time of receiving, for which the audit layout's publish row stands in. The stage
// device needs publish_at in the traces layout, and measures publishes of any QoS. Percentiles are by nearest rank, of whole
// milliseconds. A time below 0 counts as it is.
//
// A replay is known by the retain flag and the subscribe just before it. A table without that column has only the subscribe
// to go by, and there a message from the time that a resumed session was away counts as queued. A replay has only an ack
// latency.
package delivery
