// Package faults tests the data source on a bad day: broken and silent connections, restarts, changed tables, crowds,
// cancelled questions, and raw SQL that must not run. Every answer has to be right, or an error.
package faults
