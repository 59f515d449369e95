// Package acceptance holds only tests. They put questions to the plugin on a real database, and compare its frames
// with the clients' ledger and with a model that works the answers out from the same rows and shares no code with it.
//
// The model is asked every question, view, measure, field and op, under several slice sizes and on each layout. With
// GREPTIME_BIN set, that is repeated after a flush. testdata/sql has the statements of a spread of questions.
//
// # Released formats
//
// testdata/format-N holds released settings, queries, dashboards and rules, with the answers that they gave. Format 1 is
// commit c4fc0d2, 2 is 486094e, and 3 is 7050308. Never edit them: a change that fails one needs a migration. To freeze a
// later release, copy its files into a new folder, and run:
//
//	go test ./pkg/dev/acceptance -run Released -freeze format-4
package acceptance
