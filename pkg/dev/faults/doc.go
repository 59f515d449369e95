// Package faults tests the data source on a bad day: broken and silent connections, restarts, changed tables, crowds,
// cancelled questions, and raw SQL that must not run. Every answer has to be right, or an error.
//
// The crowd of viewers runs for a few seconds with the other tests. This is its long form:
//
//	go test -race ./pkg/dev/faults -run TestACrowd -soak 10m -timeout 20m
package faults
