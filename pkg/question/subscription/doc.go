// Package subscription holds the questions about who was subscribed to what, and finds the subscribers that a message
// missed. Package state knows when a subscription begins and ends.
//
// A delivered row does not name its subscription. So a shared group's deliveries to a member also count those through any
// other filter of that member which matches the topic.
package subscription
