// Package filter checks a query's filters and reduces each to a plain test: equality, a part of the text, a
// comparison or a regex.
//
// Only subscription rows store the prefix $share/group/ or $queue/. The op topic matches such a prefix as written in the
// questions that read those rows, and ignores it in the others. A filter that ends in /# also matches its parent, and a
// leading wildcard skips topics that start with $.
//
// An attribute that is ordered as a version is read as its runs of digits, from the left. Missing ones are 0, and a leading
// minus makes it negative. One that is ordered as a date is in UTC unless it names a zone.
package filter
