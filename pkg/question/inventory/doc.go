// Package inventory holds the questions about a table itself: which events it records and how lately, and which values
// a field has in it.
package inventory
