// Package diagnose looks for the usual kinds of trouble in one client or a fleet.
//
// A [Finding] names the question whose events it reads, so a table that lacks them gives "not checked" rather than a clean
// bill of health. To add one, write a file like flapping.go, which inspects each client's connections, or like denied.go,
// which counts rows by client. One like subscriber_lost.go describes the end of the range, however long ago its trouble
// began, so that its alert keeps firing.
//
// Rows of one millisecond that agree in client, address and subject count once. The threshold for flapping is the broker's
// own default, and the others are our judgement. A finding that takes too much time or memory is left out with a notice, and
// the others still come.
//
//   - subscriberLost follows a filter, not a client id, so it finds a consumer whose id changes with each release. It stays
//     quiet while a shared group has a live member, or another live filter covers the topics.
//   - nodeLost and passwordGuessing are about a node and a user, and name no client.
//   - notAcking leaves out deliveries in flight: those of the 5 seconds before a disconnect that is not clean, and 1.5
//     keepalives more before a keepalive timeout. It checks the 50,000 clients with the lowest ack ratio.
//   - unheard does not count a message that was delivered up to a day after the range. It is harmless where an EMQX rule
//     consumes the topic.
package diagnose
