// Package commands pairs commands with their replies, and says how far each of the others got.
//
// The table gives the rows of the two topics (read.go), which are cached by slice of time whatever the query's filters. They
// are then matched in order of time (match.go), since any command may take another's reply. Filters and groups come last.
//
// A topic that matches both filters is a reply. A will is no reply, and a denied publish is no command.
//
// A logger that subscribes to every topic is not the device. The device is the subscriber that replied, or whose id is the
// target or one of its levels, or whose subscription names the target. Failing those, it is the subscriber that the command
// got furthest with.
//
// Without correlation data, a run of commands to one target is followed back to its start, so that every time range gives
// the same outcomes. That search stops after a day, or at about 500,000 messages, with a notice.
package commands
