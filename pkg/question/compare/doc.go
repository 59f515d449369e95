// Package compare sets a question's totals or series against other numbers of the same question: those of earlier
// periods, of the other groups, or of the look-back.
//
// It asks the question for the totals of each span, through the cache as usual, and knows nothing of what it means.
// Where a span has too many groups to hold, one statement gives those of all spans, and they are judged as they arrive.
// Only the groups that are shown then have their series read, a batch at a time.
//
// # Periods
//
// Periods never overlap, so a range longer than the period is compared with ranges a whole number of periods before it. A
// period is skipped if the table has no row in it, if the TTL has begun to delete it, if it is from before the first publish
// row that the question counts, or for a property's value that no client had then. A group that had rows only earlier counts
// as 0 now. change and score compare only time that has passed.
//
// # The calendar
//
// Without periodSeconds, and with 3 periods or more, the same time 1, 2 and 3 weeks before is read too, and each number is
// judged by earlier days of its
// own kind. A weekend is Saturday and Sunday in any zone, or Friday and Saturday in the Middle East. It counts once it
// differs from the working days by about 3 spreads. One earlier day shows a quiet weekend, two a busy one, and two weeks any
// other weekly habit.
//
// The clock changes are those of the query's zone if it has had one lately, and otherwise those of the common zones. On the
// first day after one, trouble that looks just like the hour before or after passes for that change. A TTL of 7 days deletes
// the same day of last week, so Saturday is then judged by Sunday, and a range of over an hour that holds a weekend's
// midnight has no baseline.
//
// # The spread
//
// The spread is 1.4826 times the median absolute deviation. Six values can be nearly equal by luck, so it is never less than
// chance would give. With m as the usual value and n as the samples, that is:
//
//   - For a count, the square root of m, and at least 1. A rate, perClient and bytes go by the count behind them.
//   - For a ratio, the square root of m(1-m)/n, and at least 1/n. For uptime, a sample is a minute.
//   - For a latency, m divided by the square root of n, and at least 1 ms.
//
// A level from only k days of one kind has 1 + 1/k times that variance.
//
// # Peers and only
//
// Peers are all the other groups, whatever the limit, and three are needed. A client with no rows is not a group. For only,
// a client that just changed a property is neither new nor missing, unless the query groups by both.
package compare
