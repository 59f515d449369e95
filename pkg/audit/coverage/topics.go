package coverage

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// withTopics adds what a table lacks whose rule records chosen topics, and names them in its rows.
func (c Coverage) withTopics(ctx context.Context) (Coverage, error) {
	if c.Reader.StoredOn(event.RecordedTopics) == 0 || !readsMessages(c.Run) {
		return c, nil
	}
	choices, hasAll, err := recordedTopics(ctx, c.Run)
	if err != nil {
		return c, err
	}
	var beyond []string
	needs, isApart := neededTopics(c.Run), false
	for _, asked := range needs {
		hasNone := !hasAll
		for _, recorded := range choices {
			hasNone = hasNone && slices.ContainsFunc(asked, func(topics []string) bool { return !anyOverlap(topics, recorded) })
			if !slices.ContainsFunc(asked, func(topics []string) bool { return allWithin(topics, recorded) }) {
				beyond = append(beyond, recorded...)
			}
		}
		isApart = isApart || hasNone
	}
	if beyond == nil {
		return c, nil
	}
	which := "only messages on " + answer.Listed(answer.Quoted(slices.Compact(slices.Sorted(slices.Values(beyond)))))
	if c.Reader.IsScoped() {
		which = "only messages on chosen topics" // They may be other tenants'.
	}
	text := fmt.Sprintf("the rule of table %q records %s. To record others, choose them in Set-up in the data source's settings.", c.Reader.Name, which)
	if isApart && (event.Messages | event.Authorized).Has(c.held) {
		return c.unrecordedBecause(text), nil
	}
	// Whoever names no topic asks about those that they chose to record.
	c.Notices = append(c.Notices, answer.Warn(answer.ChosenTopics, "Other topics are not seen: %s", text).MisleadsIf(needs[0] != nil))
	return c, nil
}

// readsMessages reports whether an answer rests on rows that such a rule leaves out. It keeps every denial.
func readsMessages(r *query.Run) bool {
	countsDenials := slices.ContainsFunc(r.Question.Only, func(only filter.Condition) bool { return only.Field == event.Result && !only.Keeps(event.Allow) })
	read := r.AskedEvents() | r.DenominatorEvents() | r.Question.Joins
	return r.Question.Owns(event.LastSeen) || !r.Question.AnyTable && (read&event.Messages != 0 || read.Has(event.Authorized) && (!countsDenials || r.Measure.IsRatio()))
}

// recordedTopics gives each list of topics that the range's rows name. hasAll is set if some name none.
func recordedTopics(ctx context.Context, r *query.Run) (choices [][]string, hasAll bool, _ error) {
	rows := r.Reader.Of(event.All)
	rows.Table = rows.Parts()[0]
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(rows, sqlgen.True, sqlgen.True), GroupBy: []event.Field{event.RecordedTopics}}, r.Span)
	for group := range groups.Each() {
		var topics []string
		if json.Unmarshal([]byte(answer.Unlabel(group.Labels[0])), &topics) != nil || len(topics) == 0 {
			hasAll = true
		} else {
			choices = append(choices, topics)
		}
	}
	return choices, hasAll, err
}

// neededTopics has an entry for each kind of message that the answer cannot do without, in the form of askedTopics.
func neededTopics(r *query.Run) (needs [][][]string) {
	for _, topic := range r.Topics() {
		needs = append(needs, [][]string{{topic}})
	}
	if needs == nil {
		return [][][]string{askedTopics(r)}
	}
	return needs
}

// askedTopics has, for each of the query's filters that names topics, MQTT filters that match at least those.
func askedTopics(r *query.Run) (asked [][]string) {
	for _, c := range r.Conditions {
		topics := slices.Clone(c.Typed)
		if c.Negated || topics == nil {
			continue
		}
		for i, typed := range topics {
			switch {
			case c.Field == event.Topic && (c.Op == filter.Equal || c.Op == filter.TopicFilter || c.Op == filter.Overlaps):
			case c.Field == event.Topic && c.Op == filter.Prefix:
				topics[i] = typed[:strings.LastIndexByte(typed, '/')+1] + "#"
			case c.Field.Pattern() == event.TopicLevel && c.Op == filter.Equal:
				topics[i] = strings.Repeat("+/", c.Field.Level()-1) + typed + "/#"
			default:
				topics[i] = ""
			}
		}
		if topics[0] != "" {
			asked = append(asked, topics)
		}
	}
	return asked
}

func anyOverlap(asked, recorded []string) bool {
	return slices.ContainsFunc(asked, func(one string) bool {
		return slices.ContainsFunc(recorded, func(other string) bool { overlaps, _ := filter.Relate(one, other); return overlaps })
	})
}

func allWithin(asked, recorded []string) bool {
	return !slices.ContainsFunc(asked, func(one string) bool {
		return !slices.ContainsFunc(recorded, func(other string) bool { _, isWithin := filter.Relate(one, other); return isWithin })
	})
}

// checkChosenTopics is for the layouts whose rules record chosen topics, and do not say which.
func checkChosenTopics(ctx context.Context, r *query.Run, passedOver bool) (err error) {
	if !r.Reader.Layout.ChosenTopics || r.Result.Matched && !passedOver {
		return nil
	}
	isSeen := true
	if onTopic, _ := r.ConditionsOn(event.Topic, event.TopicLevel); onTopic != nil && !r.Result.Matched {
		isSeen, err = ProbeOf(r).HasRow(ctx, r.Reader.Of(event.All).Where(onTopic...))
	}
	r.Notify(answer.Warn(answer.ChosenTopics, "Table %q (%s layout) %s chosen topics only, so messages on other topics are not seen. Check which topics the broker's rules select.",
		r.Reader.Name, r.Reader.Layout.Name, map[bool]string{false: "records", true: "may record"}[r.Reader.Layout.IsMapped()]).MisleadsIf(!isSeen && err == nil))
	return err
}
