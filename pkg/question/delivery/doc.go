// Package delivery holds the questions about QoS 1 and 2 deliveries: the ack ratio and latency.
//
// A delivery is one message's way to one subscriber. It starts at a send that no other precedes within the ack window,
// and is acked if an ack follows within that window. deliveries.go writes this definition in SQL, and quick.go a cheaper
// form that is right for nearly all deliveries and names the rest.
package delivery
