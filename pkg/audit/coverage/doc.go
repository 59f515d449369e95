// Package coverage finds out what a table has really recorded, and words what it has not.
//
// A layout says what a table can hold. Whether the broker's rules write an optional event or column shows only in its
// rows, and a search that finds none reads them all. So slow verdicts are kept among the session's notes.
//
// An event is recorded if the table has ever had one, whatever the scope. A connect also shows that disconnects are, a
// subscribe that unsubscribes are, a delivery that drops are, and deliveries at QoS 0 alone that acks are. An event that
// needs a column which the table lacks (event.Essentials) is recorded only once the table has such a row. A ratio needs both
// of its parts. A table with no rows at all gives 0, with a notice.
//
// If a search of the whole table takes over a second, later ones cover only the question's range and newer rows. Where a
// missing event would only add a notice, the search covers 200,000 rows, the newest minutes and the range's last minutes.
package coverage
