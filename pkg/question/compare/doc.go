// Package compare sets a question's totals or series against other numbers of the same question: those of earlier
// periods, of the other groups, or of the look-back.
//
// It asks the question once for each span, through the cache as usual, and knows nothing of what it means. Where a span
// has too many groups to hold, one statement compares them all, and only the worst reach the plugin. Each rule is
// therefore written twice, in Go and in SQL, side by side.
package compare
