// Package recording holds what an EMQX 5.10.4 broker wrote in two and a half minutes of scripted traffic, with the
// clients' own ledger as ground truth.
//
// It is moved forward in time when it is loaded. In testdata, the three files that are named for tables have the rows that
// the broker's actions sent under the articles' rules. raw_events has every event, and the other tables are derived from it.
// rejected has the events that should have become a row and did not, and client_ledger what the clients themselves sent and
// received.
package recording
