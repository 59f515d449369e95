package dashboards

// The usual topics, until the user gives their own.
const (
	requestTopic = "cmd/+/req"
	replyTopic   = "cmd/+/res"
)

func commandsOn(requests, replies, window string) query {
	return query{QueryType: "commands", Requests: requests, Replies: replies, Window: window}
}

func commands() board {
	const noCommands, noFailures = "No commands", "No failed commands"
	all := commandsOn("$request", "$reply", "$window").where(where("target", "=", "$target"), inCohort)
	failed := all.where(where("outcome", "!=", "answered", "pending"))
	byOutcome := bars("How far they got", "Each command by its outcome. Unanswered reached the device's MQTT library, unacked was sent and never confirmed, and the broker did not send the others.",
		noCommands, all.series("count", "outcome"), neutral)
	toTarget := link{title: "Commands to this target", to: commandsPage, variable: "target"}
	fromList := toTarget
	fromList.keeps = []string{"request", "reply", "window"}
	return board{
		page: commandsPage, description: "Did the device do it?", since: "now-1h", refresh: "1m",
		variables: append([]variable{
			filledBox("request", "Commands on", "The MQTT filter of your commands. The levels that its wildcards match name the target.", requestTopic),
			filledBox("reply", "Replies on", "The MQTT filter of the replies, with the same wildcards.", replyTopic),
			choice("window", "Reply within", "How long a device has to reply. You can type any number of seconds.", "30 seconds : 30", "5 seconds : 5", "2 minutes : 120", "10 minutes : 600"),
			textBox("target", "Target", "One target, exactly. Blank means all."),
		}, cohortBoxes...),
		links: map[string]link{
			"target": toTarget,
			"value":  toCohort(commandsPage),
		},
		lines: []line{
			across(4,
				tile("Sent", "The commands that were published. One that the access rules denied never became a message, and is on the Access dashboard.", all.total("count"), count(neutral)),
				tile("Delivered", "Those that the broker sent to their device within the window.", all.total("delivered"), count(neutral)),
				tile("Acked", "Those that the device's MQTT library acknowledged. That does not say that the device acted, and nothing is acknowledged at QoS 0.", all.total("acked"), count(neutral)),
				tile("Answered", "Those that got a reply within the window.", all.total("answered"), count(neutral)),
				tile("No reply", "Those whose window passed with no reply, however far they got. The newest are still pending, and count neither way.", all.total("unanswered"), faults(troubled)),
				tile("Reply rate", "Answered commands as a share of those that are not pending.", all.total("ratio").or(noCommands), successShare),
			),
			across(8,
				byOutcome,
				curves("Time to reply", "From the command's publish to that of its reply. Commands that got none are not in it.", milliseconds,
					curve{"p50", third, all.series("p50")}, curve{"p95", neutral, all.series("p95")}),
			),
			across(8,
				ranking("Worst targets", "The targets with the most commands that got no reply. Click one to see its commands alone.", noFailures, all.total("unanswered", "target"), faults(troubled).of("No reply")).wide(6),
				ranking("Slowest targets", "Targets by their p95 time to reply, slowest first.", "No answered commands", all.total("p95", "target"), milliseconds.of("Reply, p95")).wide(6),
				commonList(activity{name: "Devices that did not reply", query: all}),
			),
			across(12, list("Failed commands", "Each command that got no reply in time, newest first, and how far it got. Click its id for its trace.",
				noFailures, failed.rows(200), "time msg_id target outcome subscriber meaning").linking("target", fromList)),
		},
	}
}
