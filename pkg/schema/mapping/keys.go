package mapping

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// The keys that are more than a column of the full-link layout.
const (
	TimeKey   = "time"
	EventKey  = "event"
	EventsKey = "events"
	// ipKey names a column that stands for peername, and has no port.
	ipKey, peernameKey = "ip", "peername"
	// TableKey marks a problem with the mapping as a whole.
	TableKey = ""
)

// NameKey marks a problem with one of the table's own event names.
func NameKey(own string) string { return EventsKey + "." + own }

// Key is something for which a mapping can name a column.
type Key struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	field   event.Field
}

// meanings are for the columns that their field's own does not describe.
var meanings = map[string]string{
	EventKey:              "Which event a row is. Choose none if all are of one kind.",
	"reason":              "Why a client was disconnected, or a message dropped.",
	"reason_code":         "The result of a login, such as success or not_authorized.",
	"from_clientid":       "The publisher, on a row whose client is the subscriber.",
	"from_username":       "The publisher's username, on a row whose client is the subscriber.",
	"publish_received_at": "When the broker received the message.",
	"recorded_topics":     "The topic filters that the rule records, as a JSON list.",
	"client_attrs":        "The client's attributes, as a JSON object.",
}

// Keys are all that a mapping can have, besides its events.
var Keys = slices.Concat(columnKeys, endKeys)

// columnKeys are the time, and the full-link layout's columns in its order.
var columnKeys = func() []Key {
	keys := []Key{{TimeKey, event.Time.Definition().Meaning, event.Time}}
	for _, source := range layout.FullLink.Sources {
		if !slices.ContainsFunc(keys, func(key Key) bool { return key.Name == source.Column }) {
			keys = append(keys, Key{source.Column, cmp.Or(meanings[source.Column], source.Field.Definition().Meaning), source.Field})
		}
		if source.Column == peernameKey {
			keys = append(keys, Key{ipKey, "The client's address, in place of peername where the table keeps no port.", source.Field})
		}
	}
	return keys
}()

// otherNames are EMQX's own for what has a key.
var otherNames = map[string]string{"timestamp": TimeKey, "peerhost": ipKey}

// keyOf finds the key that was typed. The name of one of our fields will do if one column keeps it on all the events
// that a table holds.
func keyOf(typed string, holds event.Kinds) (Key, error) {
	folded := lenient.Fold(unquoted(typed))
	name := cmp.Or(otherNames[folded], folded)
	var columns, choices []string
	isWhole := true
	for _, source := range layout.FullLink.Sources {
		if lenient.Fold(string(source.Field)) == folded && source.Events()&holds != 0 {
			columns, isWhole = append(columns, source.Column), isWhole && source.Events().Has(holds)
			choices = append(choices, fmt.Sprintf("%s on %s events", source.Column, source.Events()&holds))
		}
	}
	names := make([]string, len(columnKeys))
	for i, key := range columnKeys {
		if names[i] = key.Name; lenient.Fold(key.Name) == lenient.Fold(name) {
			return key, nil
		}
	}
	switch meant := lenient.Meant(folded, append(names, EventsKey)); {
	case len(columns) == 1 && isWhole:
		return columnKeys[slices.Index(names, columns[0])], nil
	case columns != nil:
		return Key{}, fmt.Errorf("%q depends on the event, so it is no key: it is read from %s. Name that column instead or, if each end of a message has its own, give both publisher and subscriber",
			typed, strings.Join(choices, ", and from "))
	case meant != "":
		return Key{}, fmt.Errorf("unknown key %q: the nearest is %s", typed, meant)
	}
	return Key{}, fmt.Errorf("unknown key %q: choose one of %s", typed, strings.Join(append(names, EventsKey), ", "))
}
