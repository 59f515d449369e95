// Package audit is the front door. [Auditor.Ask] checks a query, chooses the table that records the most of it, and
// hands it to its question. It knows which questions there are, and not how any of them works.
package audit
