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
package fetch
