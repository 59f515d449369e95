// Package subscription holds the questions about who was subscribed to what, and finds the subscribers that a message
// missed. Package state knows when a subscription begins and ends.
package subscription
