package demo

import "github.com/mqttaudit/emqx-audit/pkg/dev/fleet"

// tellWeek finds what is wrong with the simulated fleet, with no threshold and no guess at a field.
func tellWeek(show showing) (conclusion string, err error) {
	r := reader{show: show}
	broken := func(view string, keys ...any) query {
		return query{"queryType": "disconnects", "view": view}.where("class", "network").with(keys...)
	}
	r.first(step{"1. How many connections broke in the last hour?", broken("totals"), nil}, "count")
	r.first(step{"2. How many is usual at this hour?", broken("totals", "baseline", "expected"), nil}, "expected")
	r.first(step{"3. Could that be chance? A score under 4 is ordinary, and one over 6 is not.", broken("totals", "baseline", "score"), nil}, "score")
	r.first(step{"4. Who published yesterday, and has gone quiet?", query{"queryType": "publishes", "view": "totals", "groupBy": []string{"clientid"}, "only": "missing", "limit": 5}, nil}, "clientid")
	trait := r.first(step{"5. What do the devices that broke off have in common?", broken("traits", "limit", 3), nil}, "field", "value")
	return "The trouble comes with " + trait + ".", r.err
}

// tellCommand follows one that the device acknowledged and never answered.
func tellCommand(show showing) error {
	r := reader{show: show}
	commands := func(view string, keys ...any) query {
		return query{"queryType": "commands", "view": view, "requestTopic": fleet.RequestTopic, "replyTopic": fleet.ReplyTopic}.with(keys...)
	}
	r.first(step{"1. How far did the last hour's commands get?", commands("totals", "measure", "count", "groupBy", []string{"outcome"}), nil}, "count")
	unanswered := commands("rows", "limit", 1).where("outcome", "unanswered")
	id := r.first(step{"2. Which was the last to reach its device and get no reply?", unanswered, []string{"time", "msg_id", "target", "meaning"}}, "msg_id")
	r.first(step{"3. What does the broker know of that message?", query{"queryType": "trace"}.where("msg_id", id), []string{"publisher", "subscriber", "outcome", "ack_ms"}}, "outcome")
	r.first(step{"4. Which firmware answers?", commands("totals", "groupBy", []string{"subscriber.attr.fw"}), nil}, "ratio")
	return r.err
}
