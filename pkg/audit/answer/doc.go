// Package answer holds what a question gives back, in types that know nothing of SQL or of Grafana.
//
// A [Result] has numbers, a [Table], lanes or spans, as its [View] says. Whatever it left out is a [Notice] on it, so
// cut lists with [KeepFirst] or [KeepNewest], which add one.
package answer
