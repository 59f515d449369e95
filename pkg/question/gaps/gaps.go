package gaps

import (
	"context"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Question lists and counts missed reports.
var Question = among(counting.Publishes)

// ofDisconnect are the fields of the first disconnect in a gap.
var ofDisconnect = []event.Field{event.DisconnectedAt, event.Reason, event.Class}

// among takes the rows of another question, or of its stand-in, as the reports.
func among(reports *query.Question) *query.Question {
	retirement, views := query.Retirement, []answer.View{answer.Rows, answer.Totals, answer.Series, answer.Traits}
	retirement.Views, retirement.Meaning = views, "A client that has not published for longer than this before the time range is retired, and misses nothing. By default none is."
	question := &query.Question{
		Name: "gaps", Title: "Missed reports", Events: reports.Events,
		Meaning: "The times in which a client that should publish regularly did not. Filter by topic to say which publishes are its reports.",
		Offer: query.Offer{
			Views:    views,
			Measures: []rollup.Measure{{Name: "missed", Title: "Missed reports", Meaning: "The missed reports that fell due in the time range."}, ratio},
			Options:  []query.Option{query.Every, query.SortBy, query.Limit, query.Order, query.Timezone, query.MinSamples, retirement},
			Columns:  columns,
		},
		Vocabulary: query.Vocabulary{
			Own:       append([]event.Field{event.End, event.Missed}, ofDisconnect...),
			OwnValues: map[event.Field][]string{event.Class: event.ClassesOf(event.Disconnected)},
			Showable:  func(event.Field) bool { return true },
		},
		Requirements: query.Requirements{Needs: append(slices.Clone(reports.Needs), event.ClientID), Only: reports.Only, Lacks: lacksReasons},
		Method:       query.Method{Answer: answerGaps, Affected: affected},
	}
	if reports.StandIn != nil {
		standIn := *reports.StandIn
		standIn.Question = among(standIn.Question)
		question.StandIn = &standIn
	}
	return question
}

func answerGaps(ctx context.Context, r *query.Run) error {
	f := newFinder(r)
	if err := f.checkRatio(); err != nil {
		return err
	}
	if err := f.notifyOfRetired(ctx); err != nil {
		return err
	}
	if r.View == answer.Rows {
		return f.list(ctx)
	}
	return f.tally(ctx)
}

// affected gives the client of each gap, as it was at the report before.
func affected(ctx context.Context, r *query.Run, take func([]byte, state.Row)) error {
	f := newFinder(r)
	f.ofClients = []event.Field{event.PropertyOf(event.ClientID, event.Username)} // Any property makes it find the connect.
	if err := f.notifyOfRetired(ctx); err != nil {
		return err
	}
	return f.each(ctx, func(one *gap) {
		if one.isKept() {
			take(one.Client, one.properties.Connects[0])
		}
	}, func() bool { return false })
}

// picksByDisconnect reports whether a filter, a group or the order reads one.
func picksByDisconnect(r *query.Run) bool {
	return r.SortBy == event.Meaning || slices.ContainsFunc(slices.Concat(filter.FieldsOf(r.OnResult), r.GroupBy, []event.Field{r.SortBy}), event.OneOf(ofDisconnect...))
}

func hasReasons(r *query.Run) bool {
	return r.Reader.Of(event.Disconnected).AvailableOn(event.Reason)&r.Reader.Holds() != 0
}

func lacksReasons(_ context.Context, r *query.Run, _ event.Kinds) (string, error) {
	if picksByDisconnect(r) && !hasReasons(r) {
		return coverage.MissingField(r.Reader.Table, event.Reason, event.Disconnected), nil
	}
	return "", nil
}
