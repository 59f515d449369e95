// Package question holds the questions about the audit itself: which events a table records and how lately, which
// values a field has in it, and which alert rules cannot read it.
package question
