// Package acceptance holds only tests. They put questions to the plugin on a real database, and compare its frames
// with the clients' ledger and with a model that works the answers out from the same rows and shares no code with it.
package acceptance
