// Package counting holds the questions that count or list single events. Each is a [declaration] in questions.go, and
// gets its views, measures and SQL from here.
//
// A wrong password writes an authentication row and a connack, while a ban or a malformed CONNECT writes only the connack.
// So a login attempt is a connack. Some brokers record none, so an authentication row is an attempt too if nobody's connack
// follows within 5 seconds. A connack has no attributes, and clients that sent no id all have an empty one there.
//
// A rate divides by the seconds that it covers, without time outside the range or in the future.
package counting
