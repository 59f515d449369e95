// Package coverage finds out what a table has really recorded, and words what it has not.
//
// A layout says what a table can hold. Whether the broker's rules write an optional event or column shows only in its
// rows, and a search that finds none reads them all. So slow verdicts are kept among the session's notes.
package coverage
