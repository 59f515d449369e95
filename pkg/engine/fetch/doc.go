// Package fetch sends statements, as few and as small as will do.
//
// A data source has one [Fetcher], and each attempt at a question opens a [Session] on it. Identical statements that are
// in flight together are sent once. [Session.Send] is for a statement that needs only the newest or first rows, and
// [InHalves] repeats one on each half of a span that is too much for the database's memory. [Session.ReadSlices] is for
// a statement whose rows each belong to one slice of time: it serves closed slices from the cache, and reads the rest.
// After [Session.Reads], both leave out the spellings of events that the table does not hold. [Session.Changes] finds the
// rows that came late or were deleted, for the cache and for whatever else is kept.
//
// A result has hard limits on its rows and bytes, and a [Gate] limits the questions that work at once.
//
// # The cache
//
// A range is cut into slices: wide ones in the middle, and single minutes at the ends. A slice is cached once it is closed:
// it is older than the setting lateSeconds and the population's margin, and the table has a newer row. After an outage the
// broker may still hold the rows that follow the newest one. A refresh then reads only the range's edges.
//
// Slices are read about a day at a time, and deliveries about an hour. Each part is cached as it arrives, so a question that
// times out gets further on the next try. Time that the table's TTL has reached is not cached. Nothing is if the login
// cannot see the table's id, since the table could be dropped and made again unnoticed.
//
// The count that finds late rows cannot see a row that was changed in place and kept its time, nor one that came and went
// between two counts.
package fetch
