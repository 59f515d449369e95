package query

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Exchange says which publishes are commands, and which their replies.
type Exchange struct {
	// Requests and Replies are valid MQTT filters with the same wildcards.
	Requests, Replies string
	ReplyWindow       int64
}

// Topics are those whose messages the query reads, whatever its filters say.
func (e Exchange) Topics() []string {
	if e.Requests == "" {
		return nil
	}
	return []string{e.Requests, e.Replies}
}

var exchangeViews = []answer.View{answer.Series, answer.Totals, answer.Rows, answer.Traits}

// The options of an exchange.
var (
	RequestTopic = Option{
		Name: "requestTopic", Title: "Commands on", Kind: "text", Example: "cmd/+/req", Views: exchangeViews,
		Meaning: "The MQTT filter of the commands' topics. The levels that its wildcards match are a command's target.",
	}
	ReplyTopic = Option{
		Name: "replyTopic", Title: "Replies on", Kind: "text", Example: "cmd/+/res", Views: exchangeViews,
		Meaning: "The MQTT filter of the replies' topics. Its wildcards must stand for the same levels as those of the commands' filter.",
	}
	ReplyWindow = Option{
		Name: "replyWindowSeconds", Title: "Reply window", Kind: "duration", Default: "30s", Views: exchangeViews,
		Meaning: "How long a device has to reply. A later reply does not count.",
	}
)

func (p *parser) exchange() error {
	if !p.Question.has(RequestTopic) {
		return nil
	}
	var requestErr, replyErr, windowErr error
	p.Requests, requestErr = RequestTopic.topicFilter(p.saved.RequestTopic)
	p.Replies, replyErr = ReplyTopic.topicFilter(p.saved.ReplyTopic)
	p.ReplyWindow, windowErr = ReplyWindow.positiveMillis(p.saved.ReplyWindowSeconds, int(timegrid.Day/timegrid.Second))
	switch _, isWithin := filter.Relate(p.Requests, p.Replies); {
	case requestErr != nil || replyErr != nil:
	case filter.WildcardsOf(p.Requests).Signs() != filter.WildcardsOf(p.Replies).Signs():
		replyErr = fmt.Errorf("%s %q and %s %q have different wildcards: give both the same, for the levels that name the device, as in %s and %s",
			RequestTopic.Name, p.Requests, ReplyTopic.Name, p.Replies, RequestTopic.Example, ReplyTopic.Example)
	case isWithin:
		replyErr = fmt.Errorf("%s %q matches every command too: give it a level that only replies have, as in %s", ReplyTopic.Name, p.Replies, ReplyTopic.Example)
	}
	return errors.Join(lenient.At(RequestTopic.Name, requestErr), lenient.At(ReplyTopic.Name, replyErr), windowErr)
}

// topicFilter leaves out a share prefix, which no message's topic has.
func (o Option) topicFilter(typed lenient.Text) (string, error) {
	if typed.Trimmed() == "" {
		return "", fmt.Errorf("%s is blank: give an MQTT filter, such as %s", o.Name, o.Example)
	}
	if _, err := filter.OnTopics(typed.Trimmed()); err != nil {
		return "", fmt.Errorf("%s: %w", o.Name, err)
	}
	if strings.ContainsRune(typed.Trimmed(), 0) {
		return "", fmt.Errorf("%s holds a NUL character, which no topic has: remove it", o.Name)
	}
	return strings.Join(filter.WildcardsOf(typed.Trimmed()), "/"), nil
}
