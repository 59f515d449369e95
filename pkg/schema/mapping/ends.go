package mapping

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// EMQX puts one end of a message in clientid, and which depends on the event. A rule may instead give each end a column
// of its own. Either key alone could mean both designs, so only the two together mean that one.
const publisherKey, subscriberKey, fromClientKey = "publisher", "subscriber", "from_clientid"

var endKeys = []Key{
	{publisherKey, "With subscriber, for a table that has a column for each end of a message.", event.Publisher},
	{subscriberKey, "With publisher, for a table that has a column for each end of a message.", event.Subscriber},
}

// endOf is the key of an end, if that was typed.
func endOf(typed string) (_ Key, isEnd bool) {
	if i := slices.IndexFunc(endKeys, func(key Key) bool { return key.Name == lenient.Fold(unquoted(typed)) }); i >= 0 {
		return endKeys[i], true
	}
	return Key{}, false
}

func (m Mapping) namesBothEnds() bool {
	named := map[string]bool{}
	for typed, column := range m.Columns {
		if end, isEnd := endOf(typed); isEnd && unquoted(column) != "" {
			named[end.Name] = true
		}
	}
	return len(named) == len(endKeys)
}

// withEnds gives sources that read a message's clients from those two keys.
func withEnds(sources []layout.Source) []layout.Source {
	sources = slices.DeleteFunc(sources, func(s layout.Source) bool { return s.Field == event.Publisher || s.Field == event.Subscriber })
	sources[slices.IndexFunc(sources, func(s layout.Source) bool { return s.Field == event.ClientID })].Only = event.All &^ event.Messages
	return append(sources,
		layout.Source{Field: event.ClientID, Column: publisherKey, Only: event.AboutPublisher},
		layout.Source{Field: event.ClientID, Column: subscriberKey, Only: event.AboutSubscriber},
		layout.Source{Field: event.Publisher, Column: publisherKey, Only: event.Messages},
		layout.Source{Field: event.Subscriber, Column: subscriberKey, Only: event.AboutSubscriber})
}
