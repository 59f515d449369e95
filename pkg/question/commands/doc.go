// Package commands pairs commands with their replies, and says how far each of the others got.
//
// The table gives the rows of the two topics (read.go), which are cached by slice of time whatever the query's filters. They
// are then matched in order of time (match.go), since any command may take another's reply. Filters and groups come last.
package commands
