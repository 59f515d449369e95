// Package presence holds the questions about clients' state over time: sessions, outages and clients. They filter, count and
// word the histories that package state gives them.
package presence
