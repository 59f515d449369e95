package commands

import (
	"context"
	"fmt"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Publishes tell whether a command was answered. Only how far the others got takes more events.

// stagesOf gives the events on a command's way that the table records, and can tie to it.
func stagesOf(ctx context.Context, r *query.Run, decisive event.Kinds) (event.Kinds, error) {
	if r.Reader.Lacks(event.MessageID) != 0 {
		return 0, nil
	}
	recorded, err := coverage.ProbeOf(r).Recorded(ctx, stageEvents, decisive)
	if !recorded.Has(event.Delivered) {
		return 0, err // Without deliveries, a drop may be of any subscriber's copy.
	}
	return recorded & r.Reader.StoredOn(event.MessageID), err
}

// neededStages are the events without which the query's number would be a false zero.
func neededStages(r *query.Run) (needed event.Kinds) {
	keeps := func(outcome string) bool {
		return !slices.ContainsFunc(r.OnResult, func(c filter.Condition) bool { return c.Field == event.Outcome && !c.Keeps(outcome) })
	}
	if r.Measure.Name == delivered.Name || keeps(event.OutcomeNotSent) != keeps(event.OutcomeUnanswered) {
		needed |= event.Delivered
	}
	if r.Measure.Name == acked.Name || keeps(event.OutcomeUnacked) && !keeps(event.OutcomeUnanswered) {
		needed |= event.Delivered | event.Acked
	}
	if keeps(event.OutcomeDropped) && !keeps(event.OutcomeNotSent) {
		needed |= event.Delivered | event.DeliveryDropped
	}
	return needed
}

func missingStages(r *query.Run, missing event.Kinds) string {
	if r.Reader.Lacks(event.MessageID) != 0 {
		return coverage.MissingField(r.Reader.Table, event.MessageID, event.Published)
	}
	return coverage.MissingEvents(r.Reader.Table, missing)
}

func lacks(ctx context.Context, r *query.Run, _ event.Kinds) (string, error) {
	if needed := neededStages(r); needed != 0 {
		if recorded, err := stagesOf(ctx, r, needed); err != nil || !recorded.Has(needed) {
			return missingStages(r, needed&^recorded), err
		}
	}
	for _, topic := range r.Topics() {
		if isLeftOut, err := leavesOut(ctx, r, topic); err != nil || isLeftOut && r.Reader.IsScoped() {
			return fmt.Sprintf("this data source's scope keeps no publish on %q in table %q. It must keep both the commands and the replies, as a scope on the topic can.", topic, r.Reader.Name), err
		} else if isLeftOut {
			return fmt.Sprintf("table %q has never had a publish on %q. If that is the right topic, add it to the FROM of the broker's rule.", r.Reader.Name, topic), nil
		}
	}
	return "", nil
}

// leavesOut reports whether the publishes on some topics are unrecorded, rather than none. The table has never had one,
// and either records chosen topics only, or has other rows of such messages.
func leavesOut(ctx context.Context, r *query.Run, topicFilter string) (bool, error) {
	onTopic, err := filter.OnTopics(topicFilter)
	if err != nil {
		return false, err
	}
	probe, routed := coverage.ProbeOf(r), r.Reader.Of(event.Delivered|event.MessageDropped)
	if found, err := probe.HasRow(ctx, sqlgen.And(r.Reader.Is(event.Published), r.Reader.Where(onTopic))); found || err != nil || r.Reader.Layout.ChosenTopics {
		return !found, err
	}
	// A retained message may have been published before the table's first row.
	return probe.HasRowInRange(ctx, sqlgen.And(routed.Is(routed.Events), routed.Where(onTopic), sqlgen.Unless(routed.HasIDFromBefore(r.Span.From))))
}

// notify says what the numbers leave open.
func (p *pass) notify() {
	readsOutcome := p.View == answer.Rows || slices.Contains(p.GroupBy, event.Outcome)
	if missing := stageEvents &^ event.MessageDropped &^ p.stages; missing != 0 && readsOutcome && p.failed > 0 {
		p.Notify(answer.Warn(answer.PartlyRecorded, "How far the failed commands got is only partly known: %s", missingStages(p.Run, missing)))
	}
	p.Notify(
		answer.Inform(answer.Pending, "Commands of the last %s (%d) may still be answered, and count neither way.", answer.InWords(p.ReplyWindow), p.pending).If(p.pending > 0),
		answer.Warn(answer.UnknownValue, "Nothing was published on %q in this time range. If commands were sent, check that topic.", p.Requests).MisleadsIf(false).If(p.commands == 0),
		answer.Warn(answer.UnknownValue, "Nothing was published on %q in this time range. If devices do reply, check that topic.", p.Replies).MisleadsIf(false).If(p.failed > 0 && p.replies == 0),
		answer.Inform(answer.Scoped, "A reply that this data source's scope leaves out is not seen.").If(p.failed > 0 && p.Reader.IsScoped()))
	p.Notify(p.unconnected.Notices("commands")...)
}
