// Package state is the fleet's memory: who was connected and subscribed when, and with which properties. The rules for
// all of that stand here and nowhere else.
//
// A table has one store. It holds a log of the table's connects, disconnects, subscribes and unsubscribes, as rows of
// integers with their texts interned. [Source.Open] first brings the log up to date: it counts the table's rows by the
// minute, goes back to the first minute whose count has changed, and reads on from there. So a late row and a new one
// are the same case.
//
// Nothing is worked out in advance. [Fleet.Each] replays each client's rows into a [History] of sessions (pairing.go)
// and subscriptions (subscription.go), and knows of lost nodes (loss.go) and visitors (visitor.go).
//
// A log that has grown long is folded: its old rows give way to a checkpoint, which is just those of them that still
// bear on a client's state. Replaying the checkpoint gives what replaying them all would, unless a connect was never
// written: its disconnect cannot bring back what had been folded away as expired. A question about time that has been
// folded away gets a second log, which is read again from the table's start.
//
// What else clients did is far more rows. It is summed up apart (activity.go, tracker.go), and only for the questions that ask.
//
// [Join] gives the rows of any other event the properties that their clients had at the time.
package state
