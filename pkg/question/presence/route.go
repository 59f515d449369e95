package presence

import (
	"context"
	"errors"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// ways are the two ways to one answer.
type ways struct {
	inDatabase    func(statements, context.Context) (gaps, error)
	fromHistories func(run, context.Context, Histories) error
}

// census is what the look-back holds.
type census struct {
	connections, others int64
	// unstamped are the connects and disconnects that lack connected_at.
	unstamped int64
}

func (r run) takeCensus(ctx context.Context) (census, error) {
	all := r.Reader.Of(event.All)
	onClient, _ := r.ConditionsOn(event.ClientID)
	isConnection, unstamped := all.Is(connections), sqlgen.Unless(r.Reader.Of(connections).Value(event.ConnectedAt)+" > 0")
	if r.Reader.Of(connections).Lacks(event.ConnectedAt) != 0 {
		unstamped = sqlgen.True
	}
	rows := rollup.Population{Reader: all, Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
		return all.Select(window, all.Where(onClient...), all.Projection(columns...), rollup.Flags(isConnection, sqlgen.Unless(isConnection), sqlgen.And(isConnection, unstamped)))
	}}
	groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rows}, r.rangeWithLookback())
	sum := groups.All()
	return census{sum.Numerator, sum.Remainder, sum.NoticeCount}, err
}

// answer takes the way that suits the fleet, and the other if that is too much for the plugin or for the database.
func (r run) answer(ctx context.Context, by ways) error {
	unseen := "A client that has done nothing since " + answer.InWords(r.Lookback) + " before the time range is not seen, even if it is still connected."
	if r.View == answer.Rows { // That is where someone would look for them.
		unseen = "The REST API, rules and bridges publish without a connection, and are no clients. " + unseen
	}
	if err := coverage.NotifyOfLookback(ctx, r.Run, r.Reader.Is(connections), unseen); err != nil {
		return err
	}
	if hidden := ownActivity & r.Reader.OutOfScope &^ event.Ping; hidden != 0 {
		r.Notify(answer.Warn(answer.PartlyRecorded, "A client may have been active later than it seems: %s", coverage.MissingEvents(r.Reader.Table, hidden)))
	}
	plain, read := r.withoutProperties()
	inDatabase := func() error {
		held, err := plain.takeCensus(ctx)
		if err != nil {
			return err
		}
		unknown, err := by.inDatabase(statements{plain, read, held.unstamped == 0}, ctx)
		r.notifyOfGaps(unknown)
		return err
	}
	// A new connect can change a property of any slice, so there is nothing to cache.
	if read.areRead() {
		return inDatabase()
	}
	pays, err := r.cachingPays(ctx)
	if err != nil {
		return err
	}
	if pays {
		if err := r.answerFromHistories(ctx, by); !errors.Is(err, fetch.ErrTooManyRows) {
			return err
		}
		r.Session.Notes.Add(r.tooManyHistories(), r.Session.Now)
	}
	if err = inDatabase(); !fetch.IsOutOfMemory(err) || pays {
		return err
	}
	// Histories are read in slices, which can be halved.
	if other := r.answerFromHistories(ctx, by); !errors.Is(other, fetch.ErrTooManyRows) {
		return other
	}
	return err
}

// cachingPays reports whether the histories are few, and sum up too many rows to read again at each refresh.
func (r run) cachingPays(ctx context.Context) (bool, error) {
	slicer, err := r.Session.Slicer(ctx, r.Reader.Table)
	if err != nil || !slicer.Caches(r.rangeWithLookback(), fetch.Margin{}) || r.Session.NotedWithin(r.tooManyHistories(), rollup.TooLargeLife) {
		return false, err
	}
	if onClient, _ := r.ConditionsOn(event.ClientID); slices.ContainsFunc(onClient, func(c filter.Condition) bool { return c.Op == filter.Equal }) {
		return true, nil // Their histories are the answer.
	}
	held, err := r.takeCensus(ctx)
	return held.others >= slicer.LongScan && held.connections <= r.mostHeld(), err
}

func (r run) tooManyHistories() fetch.Key {
	where, columns := r.aboutClient(r.Reader)
	return fetch.KeyOf("too many histories", r.Reader.Identity, where, columns, r.historyWidth())
}

func (r run) answerFromHistories(ctx context.Context, by ways) error {
	found, err := r.readHistories(ctx)
	if err != nil {
		return err
	}
	if err := by.fromHistories(r, ctx, found); err != nil {
		return err
	}
	if _, others := r.ConditionsOn(event.ClientID); others != nil || len(r.labelFields()) > 0 {
		r.notifyOfGaps(found.untold(r.Span))
	}
	return nil
}
