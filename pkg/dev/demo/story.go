package demo

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
)

// step is a question, and the columns of its answer that are shown. Nil shows all.
type step struct {
	title   string
	query   query
	columns []string
}

type query map[string]any

func (q query) where(field, value string) query {
	filters, _ := q["filters"].([]any)
	q["filters"] = append(filters, map[string]any{"field": field, "op": "=", "values": []string{value}})
	return q
}

// with takes pairs of key and value.
func (q query) with(keys ...any) query {
	for i := 0; i < len(keys); i += 2 {
		q[keys[i].(string)] = keys[i+1]
	}
	return q
}

func (q query) String() string {
	encoded, _ := json.Marshal(q) // It holds texts, numbers and lists only.
	return string(encoded)
}

var mainQuestions = []step{
	{"Lifecycle: why did redeliver-sub drop off?", query{"queryType": "lifecycle"}.where("clientid", "redeliver-sub"), []string{"time", "event", "reason", "meaning"}},
	{"Drop reasons: why were messages dropped?", query{"queryType": "drops", "view": "totals", "groupBy": []string{"reason", "class"}}, nil},
	{"Authorization denials: who is denied?", query{"queryType": "denials", "view": "totals", "groupBy": []string{"clientid", "action"}}, nil},
	{"Ack ratio: which subscribers do not acknowledge?", query{"queryType": "ackRatio", "view": "totals", "groupBy": []string{"subscriber"}, "limit": 5}, nil},
}

const storyStep = 15 * time.Second

// showing asks a step's question, and prints the answer.
type showing func(step) (*data.Frame, error)

// reader shows steps until one fails.
type reader struct {
	show showing
	err  error
}

// first shows a step, and gives the first cells of some of its columns.
func (r *reader) first(next step, columns ...string) string {
	var frame *data.Frame
	if r.err == nil {
		frame, r.err = r.show(next)
	}
	var cells []string
	for i := 0; i < len(columns) && r.err == nil; i++ {
		if field, _ := frame.FieldByName(columns[i]); field == nil || field.Len() == 0 {
			r.err = fmt.Errorf("%s: the answer has no %s", next.query, columns[i])
		} else {
			cells = append(cells, cell(field, 0))
		}
	}
	return strings.Join(cells, " ")
}

// tellStory follows the losses to their cause. Each question is made from the answer before it.
func tellStory(show showing) error {
	r := reader{show: show}
	first := r.first
	losses := func(view string, groupBy ...string) query {
		q := query{"queryType": "drops", "view": view}.where("class", "loss")
		if groupBy != nil {
			q["groupBy"] = groupBy
		}
		return q
	}

	first(step{"1. Losses rose. When?", losses("series"), nil}, "count")
	subscriber := first(step{"2. Whose messages were lost?", losses("totals", "subscriber"), nil}, "subscriber")
	first(step{"3. Why did " + subscriber + " lose them?", losses("totals", "reason").where("subscriber", subscriber), nil}, "reason")
	first(step{"4. Was it there to take them?", query{"queryType": "sessions", "order": "asc"}.where("clientid", subscriber), []string{"time", "end", "reason"}}, "time")
	oneLoss := losses("rows").where("subscriber", subscriber)
	oneLoss["limit"] = 1
	id := first(step{"5. Which was the last of them?", oneLoss, []string{"time", "msg_id", "topic"}}, "msg_id")
	first(step{"6. What became of that message?", query{"queryType": "trace"}.where("msg_id", id), []string{"publisher", "subscriber", "sends", "outcome", "reason", "meaning"}}, "outcome")
	first(step{"7. What should change?", query{"queryType": "diagnose"}.where("clientid", subscriber), []string{"severity", "finding", "evidence", "advice"}}, "advice")
	return r.err
}
