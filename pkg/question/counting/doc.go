// Package counting holds the questions that count or list single events. Each is a [declaration] in questions.go, and
// gets its views, measures and SQL from here.
package counting
