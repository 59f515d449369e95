// Package compare sets a question's totals or series against other numbers of the same question: those of earlier
// periods, of the other groups, or of the look-back.
//
// It asks the question for the totals of each span, through the cache as usual, and knows nothing of what it means.
// Where a span has too many groups to hold, one statement gives those of all spans, and they are judged as they arrive.
// Only the groups that are shown then have their series read, a batch at a time.
package compare
