// Package diagnose looks for the usual kinds of trouble in one client or a fleet.
//
// A [Finding] names the question whose events it reads, so a table that lacks them gives "not checked" rather than a clean
// bill of health. To add one, write a file like flapping.go, which inspects each client's connections, or like denied.go,
// which counts rows by client. One like subscriber_lost.go describes the end of the range, however long ago its trouble
// began, so that its alert keeps firing.
package diagnose
