package presence

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/topk"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Clients lists and counts clients.
var Clients = &query.Question{
	Name: "clients", Title: "Clients", Events: event.Connected,
	Meaning: "Every client of the fleet, with its state and how long it has been silent. Filter by silent to find those that went quiet.",
	Offer: query.Offer{
		Views:    []answer.View{answer.Rows, answer.Totals, answer.Traits},
		Measures: []rollup.Measure{{Name: "count", Title: "Clients", Meaning: "How many clients there are."}},
		Options:  []query.Option{query.SortBy, query.Order, query.Limit, query.Retirement, query.IncludeUnseen},
		Columns:  clientColumns, SortedBy: event.LastSeen,
	},
	Vocabulary: query.Vocabulary{
		Own:        []event.Field{event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses},
		Filterable: connectFields,
		Showable:   connectFields,
		Groupable: func(field event.Field) bool {
			return field == event.State || field == event.ClientID || field.Owner() == event.ClientID
		},
		Aliases: Sessions.Aliases,
	},
	Requirements: query.Requirements{
		Needs:             Sessions.Needs,
		Joins:             Sessions.Joins,
		Prefers:           Sessions.Prefers,
		Lacks:             lacksOwnFields,
		CountsUnconnected: true,
	},
	Method: query.Method{
		Answer: answerClients,
		Affected: func(ctx context.Context, r *query.Run, take func([]byte, state.Row)) error {
			found, err := censusOf(ctx, r)
			for i := 0; err == nil && i < len(found.kept); i++ {
				take(found.kept[i].client, found.kept[i].connect)
			}
			return err
		},
	},
}

var clientColumns = []event.Field{
	event.ClientID, event.State, event.LastSeen, event.Silent, event.Connects, event.Disconnects, event.Takeovers, event.Addresses, event.Keepalive, event.Attributes, event.Meaning,
}

// census is one pass over the clients.
type census struct {
	*selection
	// hasRows is nil until the table has been searched for the named clients.
	hasRows func(*state.History) bool
	first   *topk.List[summary]
	tallies rollup.Tallies
	kept    []keptClient
	// isUnsure is set if a client's last_seen may be later than it seems.
	isUnsure   bool
	hasReasons bool
	// knowsAny is set if a client has a session, whatever the filters make of it.
	knowsAny bool
	// lacksNamed is set if a client that is named has no session and no sign of life so far, and may have rows.
	lacksNamed bool
	addresses  [][]byte
}

// keptClient is all that the traits view needs of one.
type keptClient struct {
	client  []byte
	connect state.Row
}

func answerClients(ctx context.Context, r *query.Run) error {
	found, err := censusOf(ctx, r)
	if err != nil {
		return err
	} else if r.View == answer.Totals {
		return r.Present(r.WorstOf(&found.tallies))
	}
	shown := answer.KeepFirstOf(r.Result, found.first.First(), found.first.Count(), r.Limit, "first", "clients")
	r.Result.Table = r.WithShown(answer.TableOf(clientColumns, shown, (*summary).cell), func(i int) state.Subject {
		return state.Subject{Row: shown[i].newest.Opened, Connect: shown[i].connect}
	}, nil)
	return nil
}

func censusOf(ctx context.Context, r *query.Run) (*census, error) {
	onClient, _ := r.ConditionsOn(event.ClientID)
	_, isNamed := filter.Named(onClient)
	r.Notify(answer.Warn(answer.UnknownValue, "No client has the state neverSeen unless the query lists ids, and has Include unseen on.").If(!r.IncludeUnseen &&
		slices.ContainsFunc(r.OnResult, func(c filter.Condition) bool { return !c.Negated && slices.Contains(c.Texts, event.NeverSeen) })))
	onSilence, _ := filter.Split(r.OnResult, event.OneOf(event.LastSeen, event.Silent))
	s, err := selectFrom(ctx, r, state.Request{LastSeen: r.View == answer.Rows || onSilence != nil || isNamed})
	if err != nil {
		return nil, err
	}
	found, err := s.takeCensus(ctx, nil)
	// Whether an id has rows is quicker to find out than what it did, and most that are missing have none.
	if err == nil && found.lacksNamed {
		var hasRows func(*state.History) bool
		if hasRows, err = s.fleet.Mentioned(ctx); err == nil {
			found, err = s.takeCensus(ctx, hasRows)
		}
	}
	if err == nil && (found.needsOlderActivity(onSilence) || found.lacksNamed) {
		if err = s.fleet.SearchFurther(ctx); err == nil {
			found, err = s.takeCensus(ctx, found.hasRows)
		}
	}
	if err == nil && isNamed && !found.knowsAny {
		err = notifyOfBarePublishers(ctx, r, onClient)
	}
	s.notifyOfGaps()
	return found, err
}

// notifyOfBarePublishers says why an id that has rows is not listed.
func notifyOfBarePublishers(ctx context.Context, r *query.Run, onClient []filter.Condition) error {
	rows := r.Reader.Of(event.AboutPublisher)
	published, err := coverage.ProbeOf(r).HasRowInRange(ctx, sqlgen.And(r.Reader.Of(event.All).Is(event.AboutPublisher), rows.Where(onClient...)))
	r.Notify(answer.Inform(answer.NoConnect, "This id has published, and has never connected. The REST API, rules and bridges publish without a connection, and are no clients.").If(published))
	return err
}

// needsOlderActivity reports whether the answer depends on what clients did before the time that has been searched.
func (c *census) needsOlderActivity(onSilence []filter.Condition) bool {
	since := c.fleet.SeenSince()
	for _, condition := range onSilence {
		for _, bound := range condition.Numbers {
			if condition.Field == event.Silent {
				bound = float64(c.Past().To) - 1000*bound
			}
			if c.isUnsure && bound < float64(since) {
				return true
			}
		}
		if c.isUnsure && condition.Numbers == nil {
			return true
		}
	}
	return slices.ContainsFunc(c.first.First(), func(one summary) bool { return one.lastSeen < since && one.state != event.NeverSeen })
}

func (s *selection) takeCensus(ctx context.Context, hasRows func(*state.History) bool) (*census, error) {
	c := &census{selection: s, hasRows: hasRows, first: topk.New(s.Limit, s.compareSummaries), hasReasons: records(s.Run, event.Reason)}
	s.gaps = gaps{}
	var one summary
	labels := state.Project(nil, s.GroupBy, func(field event.Field) func() []byte {
		if field != event.State {
			return nil
		}
		var text []byte
		return func() []byte { text = append(text[:0], one.state...); return text }
	})
	since, isNamed := s.fleet.SeenSince(), s.fleet.IsNamed()
	cell := func(field event.Field) any {
		// A client that has done nothing in all the time that was searched has been silent for longer than any bound.
		if field == event.Silent && one.lastSeen == 0 {
			return answer.Seconds(s.Past().To)
		}
		return one.cell(field)
	}
	err := s.fleet.Each(ctx, func(client *state.History) {
		if c.knowsAny = c.knowsAny || client.Newest() != nil; !c.isWanted(client, isNamed) {
			return
		}
		one = c.summaryOf(client)
		isSeen := one.state != event.NeverSeen
		if c.isUnsure = c.isUnsure || one.lastSeen < since && isSeen; !keepsCells(s.OnResult, cell) {
			return
		}
		subject := state.Subject{History: client, Row: one.newest.Opened, Connect: one.connect}
		if s.readsProperties && !subject.Connect.Exists() && isSeen {
			s.gaps.unconnected++
		}
		switch {
		case !s.ofConnect.Keeps(subject):
		case s.View == answer.Totals:
			c.tallies.Add(labels.Labels(subject), rollup.Tally{Numerator: 1})
		case s.View == answer.Traits:
			c.kept = append(c.kept, keptClient{client.Client(), one.connect})
		default:
			c.first.Add(one)
		}
	})
	return c, err
}

// isWanted reports whether the client is in the fleet, and the filters keep its newest session or one in the range. An id
// that only tried to log in is wanted if it was named, and with IncludeUnseen any that was.
func (c *census) isWanted(client *state.History, isNamed bool) (wanted bool) {
	newest := client.Newest()
	if newest == nil {
		c.lacksNamed = c.lacksNamed || isNamed && client.Seen == 0 && !c.isUnseen(client)
		return isNamed && (client.Seen > 0 || c.IncludeUnseen) && c.ofRow.Keeps(state.Subject{History: client})
	} else if newest.Forgotten < c.Past().To {
		return false
	}
	for i := range client.Sessions {
		one := &client.Sessions[i]
		c.countUnannounced(client, one)
		wanted = wanted || (one == newest || one.Overlaps(c.Span)) && c.keepsRow(client, one)
	}
	return wanted
}

func (c *census) isUnseen(client *state.History) bool { return c.hasRows != nil && !c.hasRows(client) }
