// Package gaps finds the reports that clients should have published and did not.
//
// A report falls due half a period after its time. So after a publish the k-th falls due at k + 0.5 periods, and is
// missed unless the client has published again before then.
//
// A publish within half a period of the one before is no further report, so a retry or a burst makes up for nothing in the
// ratio. A client that keeps publishing that fast counts once a period. A client misses reports for as long as the table
// keeps its last one, and a report that the broker did not record counts as missed.
//
// The range's publishes are read at each refresh. For each set of filters all earlier ones are read once, and each client's
// last is remembered.
package gaps
