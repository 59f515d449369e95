// Package presence holds the questions about clients' state over time: sessions and clients.
//
// Connects and disconnects are few enough to be read one by one and paired here, into each client's [History] and its
// sessions. All other rows are reduced by the database to each client's first and last activity, which shows the sessions
// whose connect lies before the look-back.
package presence
