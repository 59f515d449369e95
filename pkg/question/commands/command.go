package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// pass is one walk through a query's commands.
type pass struct {
	*query.Run
	// stages are the stageEvents that the table records.
	stages  event.Kinds
	devices *devices
	tests   []func(*command) bool
	// resolver is nil unless the query reads properties. labelled are those among its groups and columns.
	resolver *state.Resolver
	labelled []event.Field

	// commands and replies count all on the two topics. The others count what the filters keep.
	commands, replies, pending, failed int
	unconnected                        state.Unconnected
}

// command is one of the range's, as a query sees it.
type command struct {
	*pass
	pair
	// own is nil until it is needed, as it may take the fleet's history.
	own *fate
	// properties are the labelled ones. They are valid only while the command is handed over.
	properties db.Row
}

// each hands over the commands that pass the filters, in order of time, and then gives the notices.
func each(ctx context.Context, r *query.Run, take func(*command) error) (err error) {
	p := &pass{Run: r, devices: newDevices(ctx, r)}
	if p.stages, err = stagesOf(ctx, r, neededStages(r)); err != nil {
		return err
	}
	for _, condition := range slices.Concat(r.Conditions, r.OnResult) {
		p.tests = append(p.tests, testOf(condition))
	}
	if len(r.Properties()) > 0 {
		p.labelled = slices.DeleteFunc(slices.Concat(r.GroupBy, r.Show), func(field event.Field) bool { return !field.IsProperty() })
		if p.resolver, err = r.Join().For(event.Messages, p.labelled...).Open(ctx, r.Span); err != nil {
			return err
		}
	}
	p.replies, err = newReader(r).eachPair(ctx, func(found pair) error {
		one := &command{pass: p, pair: found}
		if p.commands++; !one.isKept() {
			return p.devices.err
		}
		if one.isPending() {
			p.pending++
		} else if one.reply == nil {
			p.failed++
		}
		return cmp.Or(take(one), p.devices.err)
	})
	if err == nil {
		p.notify()
	}
	return err
}

func testOf(condition filter.Condition) func(*command) bool {
	if condition.Others != nil {
		return filter.Compares(condition, func(field event.Field) func(*command) []byte {
			return func(c *command) []byte { return c.label(field) }
		})
	}
	keeps := condition.Matcher()
	if condition.Field != event.Client {
		return func(c *command) bool { return keeps(c.label(condition.Field)) }
	}
	return func(c *command) bool {
		if atOneEnd := keeps(c.label(event.Publisher)); atOneEnd != condition.Negated {
			return atOneEnd
		}
		return keeps(c.label(event.Subscriber))
	}
}

func (c *command) isKept() bool {
	if slices.ContainsFunc(c.tests, func(keeps func(*command) bool) bool { return !keeps(c) }) {
		return false
	} else if c.resolver == nil {
		return true
	}
	found := c.resolver.Of(c.at, c.label)
	c.unconnected.Add(found)
	c.properties = found.Values
	return found.Kept
}

func (c *command) isPending() bool { return c.reply == nil && c.at >= firstPending(c.Run) }

func (c *command) fate() fate {
	if c.own == nil {
		c.own = new(c.devices.fateOf(c.pair))
	}
	return *c.own
}

// failure is the outcome that the command has if no reply comes.
func (c *command) failure() string {
	if !c.stages.Has(event.Delivered) {
		return event.OutcomeUnanswered
	}
	switch reached := c.fate().stage; {
	case reached == notSent:
		return event.OutcomeNotSent
	case reached == wasDropped:
		return event.OutcomeDropped
	case reached == wasSent && c.stages.Has(event.Acked):
		return event.OutcomeUnacked
	}
	return event.OutcomeUnanswered
}

func (c *command) cell(field event.Field) any {
	text := func(value string) any { return answer.CellIf(value != "", value) }
	switch {
	case field == event.Time:
		return answer.Instant(c.at)
	case field == event.MessageID:
		return text(c.id)
	case field == event.Publisher:
		return text(c.publisher)
	case field == event.Subscriber, field == event.ClientID:
		return text(c.fate().subscriber)
	case field == event.Target:
		return c.target
	case field == event.Topic:
		return c.topic
	case field == event.ReplyMillis && c.reply != nil:
		return c.reply.at - c.at
	case field == event.Outcome && c.reply != nil:
		return event.OutcomeAnswered
	case field == event.Outcome && c.isPending():
		return event.OutcomePending
	case field == event.Outcome:
		return c.failure()
	case field == event.Meaning:
		return c.meaning()
	}
	return nil
}

// label is a cell as the database would write it, or nil.
func (c *command) label(field event.Field) []byte {
	if i := slices.Index(c.labelled, field); i >= 0 {
		return c.properties[i]
	} else if field.Pattern() == event.TopicLevel {
		return event.LevelOf([]byte(c.topic), field.Level())
	} else if value := c.cell(field); value != nil {
		return fmt.Append([]byte{}, value)
	} else if i := slices.Index(storedOf(c.Run), field); i >= 0 {
		return c.stored[i]
	}
	return nil
}

func (c *command) meaning() string {
	window := answer.InWords(c.ReplyWindow)
	switch {
	case c.reply != nil:
		return cmp.Or(c.reply.publisher, "The device") + " replied."
	case c.isPending():
		return "Published a moment ago. The reply may still come."
	case !c.stages.Has(event.Delivered):
		return fmt.Sprintf("No reply came within %s. The table does not show whether the command was delivered.", window)
	}
	own := c.fate()
	switch device := cmp.Or(own.subscriber, "the device"); {
	case own.stage == wasAcked:
		return fmt.Sprintf("It was acknowledged by %s, so that client's MQTT library has it, and no reply came within %s. Look at the device's own program.", device, window)
	case own.stage == wasDropped:
		explanation, _ := event.Explain(event.DeliveryDropped, own.reason)
		return fmt.Sprintf("The broker dropped it (%s). %s", cmp.Or(own.reason, "for no recorded reason"), explanation.Meaning)
	case own.stage == notSent:
		return fmt.Sprintf("The broker did not send it to %s within %s. That client was offline or not subscribed, or its queue was waiting. The trace shows whether it went out later.", device, window)
	case c.failure() == event.OutcomeUnacked:
		return fmt.Sprintf("It was sent to %s, which neither acknowledged it nor replied within %s. That connection may have been dead.", device, window)
	default:
		return fmt.Sprintf("It was sent to %s, and no reply came within %s. With no ack to go by, nothing shows whether it arrived.", device, window)
	}
}
