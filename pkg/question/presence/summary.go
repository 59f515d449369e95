package presence

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// summary is all that a client's row is made from.
type summary struct {
	client []byte
	state  string
	// newest is the zero value if the client has no session.
	newest  state.Session
	connect state.Row
	// lastSeen is 0, and the counts are below 0, where they are not known.
	lastSeen, silent, connects, disconnects, takeovers, addresses int64
}

func (c *census) summaryOf(client *state.History) summary {
	one := summary{state: event.NotKnown, connect: client.NewestConnect()}
	if newest := client.Newest(); newest != nil {
		if one.newest, one.state = *newest, event.Online; newest.Ended() {
			one.state = event.Offline
		}
	} else if c.isUnseen(client) {
		one.state = event.NeverSeen
	}
	if c.View != answer.Rows && len(c.OnResult) == 0 {
		return one
	}
	one.client, one.lastSeen = client.Client(), client.LastSeen()
	one.silent, one.addresses = max(c.Past().To-one.lastSeen, 0), c.countAddresses(client)
	for _, row := range client.Rows {
		switch {
		case !c.Span.Holds(row.At()):
		case row.IsConnect():
			one.connects++
		case row.IsTakeover():
			one.takeovers++
			fallthrough
		case row.IsDisconnect():
			one.disconnects++
		}
	}
	if !c.hasReasons {
		one.takeovers = -1
	}
	return one
}

func (c *census) countAddresses(client *state.History) int64 {
	unaddressed := false
	c.addresses = c.addresses[:0]
	for i := range client.Sessions {
		one := &client.Sessions[i]
		if !one.Overlaps(c.Span) {
			continue
		}
		if address := one.Opened.IP(); address == nil || one.Basis == state.Active {
			unaddressed = true
		} else {
			c.addresses = append(c.addresses, address)
		}
	}
	if len(c.addresses) == 0 && unaddressed {
		return -1
	}
	slices.SortFunc(c.addresses, bytes.Compare)
	return int64(len(slices.CompactFunc(c.addresses, bytes.Equal)))
}

// number is one of the columns that are numbers or times, and whether it is known.
func (s *summary) number(field event.Field) (_ int64, known bool) {
	switch field {
	case event.LastSeen:
		return s.lastSeen, s.lastSeen != 0
	case event.Silent:
		return s.silent, s.lastSeen != 0
	case event.Connects:
		return s.connects, true
	case event.Disconnects:
		return s.disconnects, true
	case event.Takeovers:
		return s.takeovers, s.takeovers >= 0
	case event.Addresses:
		return s.addresses, s.addresses >= 0
	}
	return 0, false
}

func (s *summary) cell(field event.Field) any {
	switch number, known := s.number(field); {
	case field == event.ClientID:
		return string(s.client)
	case field == event.State:
		return s.state
	case field == event.Meaning:
		return s.meaning()
	case field == event.Attributes:
		return spaced(s.connect.Attributes())
	case field == event.Keepalive && s.newest.Opened.Exists():
		return keepaliveOf(&s.newest)
	case !known:
		return nil
	case field == event.LastSeen:
		return answer.Instant(number)
	case field == event.Silent:
		return answer.Seconds(number)
	default:
		return number
	}
}

// spaced puts spaces between a JSON object's members, so that a narrow cell can wrap it. It is nil if there are none.
func spaced(object []byte) any {
	var lines bytes.Buffer
	isValid := json.Indent(&lines, object, "", "") == nil
	return answer.CellIf(isValid && lines.Len() > len("{}"), strings.NewReplacer(",\n", ", ", "\n", "").Replace(lines.String()))
}

func (s *summary) meaning() any {
	switch {
	case s.state == event.NeverSeen:
		return "The table has no row of this id, as far back as it reaches. Case and spaces count."
	case s.state == event.NotKnown && s.lastSeen == 0:
		return "The table has rows about this id, and none of a connect or of anything that it did. It may only listen, or be the REST API or a rule."
	case s.state == event.NotKnown:
		return "No connect is recorded, and it has not been active lately. See whether its logins were refused."
	case s.state == event.Offline:
		return answer.MeaningOf(event.Disconnected, s.newest.Reason())
	case keepaliveOf(&s.newest) == int64(0):
		return "Its keepalive is 0, so the broker would not notice if it were switched off. Go by how long it has been silent."
	case !s.newest.Began():
		return "It is active, and its connect is not in the table."
	}
	return nil
}

// compareSummaries puts the clients in the query's order, with those that lack its column last.
func (s *selection) compareSummaries(a, b *summary) (order int) {
	switch s.SortBy {
	case event.ClientID:
		order = bytes.Compare(a.client, b.client)
	case event.State:
		order = cmp.Compare(a.state, b.state)
	case event.Keepalive, event.Attributes, event.Meaning:
		return cmp.Or(s.Sort().Compare(a.cell(s.SortBy), b.cell(s.SortBy)), bytes.Compare(a.client, b.client))
	default:
		first, isFirstKnown := a.number(s.SortBy)
		second, isSecondKnown := b.number(s.SortBy)
		switch {
		case isFirstKnown && isSecondKnown:
			order = cmp.Compare(first, second)
		case isFirstKnown:
			return -1
		case isSecondKnown:
			return 1
		}
	}
	switch {
	case order == 0:
		return bytes.Compare(a.client, b.client)
	case s.Ascending:
		return order
	}
	return -order
}
