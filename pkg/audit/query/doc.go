// Package query joins a saved query to the question that answers it.
//
// A [Question] is a value that says what can be asked and what a table must record for it. [Parse] checks a saved query
// against one. A [Run] is that query set against one table: [Run.Cover] finds how much of it the table records, and
// [Run.Answer] fills its result. A question that only describes its rows gets every view, the cache and "Edit as SQL"
// from here.
package query
