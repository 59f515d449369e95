package fetch

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Session is one attempt at one question. It keeps the statements behind the answer.
type Session struct {
	*Fetcher
	// Now is when the attempt began, in epoch milliseconds.
	Now int64
	// Opened is the same by the machine's clock. What was read after it is as fresh as this attempt needs.
	Opened time.Time
	// FromCache is set once a slice has come from the cache.
	FromCache atomic.Bool

	mutex                sync.Mutex
	statements, searches []sqlgen.Expr
	steps                []step
	// interrupted, unless it is nil, is other work than slices that time ran out on.
	interrupted *Progress

	// table is nil until Reads has named it.
	table        *mapper.Table
	ownSpellings spellings
}

// Open begins a session.
func (f *Fetcher) Open() *Session {
	return &Session{Fetcher: f, Now: f.Now().UnixMilli(), Opened: time.Now()}
}

// Record adds statements to those behind the answer.
func (s *Session) Record(statements ...sqlgen.Expr) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.statements = append(s.statements, statements...)
}

// Statements lists those that answered, and then the searches.
func (s *Session) Statements() []sqlgen.Expr {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Concat(s.statements, s.searches)
}

// NotedWithin reports whether the key has a note that is younger than the age.
func (s *Session) NotedWithin(key Key, age int64) bool {
	at, found := s.Notes.Get(key)
	return found && at > s.Now-age
}

// Send is the Sender for a statement with a limit of its own.
func (s *Session) Send(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	return s.SendUpTo(ctx, statement, math.MaxInt, take)
}

// SendUpTo is Send for a statement that must fail if it gives more than so many rows.
func (s *Session) SendUpTo(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	statement, err := s.respell(ctx, statement)
	if s.Record(statement); err != nil {
		return err
	}
	return s.Fetch(ctx, statement, mostRows, take)
}

// SendWhole is the Sender for a statement whose every row is needed. It fails rather than answer from some of them.
func (s *Session) SendWhole(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	return s.SendUpTo(ctx, s.bounded(statement), s.Slicing.MostRows, take)
}

// Stream hands over a statement's rows as they arrive, and holds none. It shares the statement with nobody, and fails
// if there are more than so many rows. After an error, the rows so far are not all.
func (s *Session) Stream(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	statement += "\nLIMIT " + sqlgen.Int(mostRows+1)
	s.Record(statement)
	return s.stream(ctx, statement, mostRows, take)
}

// SendMany is Stream for a statement with a limit of its own. It leaves out the spellings that the table does not hold.
func (s *Session) SendMany(ctx context.Context, statement sqlgen.Expr, mostRows int, take func(db.Row)) error {
	statement, err := s.respell(ctx, statement)
	if s.Record(statement); err != nil {
		return err
	}
	return s.stream(ctx, statement, mostRows, take)
}

// MostReduced is how many rows a statement may give that are reduced as they arrive.
const MostReduced = 4_000_000

// SendToReduce is the Sender for such a statement. After an error, the rows so far are not all.
func (s *Session) SendToReduce(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	return s.SendMany(ctx, statement+"\nLIMIT "+sqlgen.Int(MostReduced+1), MostReduced, take)
}

// Search is the Sender for a statement of one row that asks what a table holds.
func (s *Session) Search(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
	s.mutex.Lock()
	s.searches = append(s.searches, statement)
	s.mutex.Unlock()
	return s.Fetch(ctx, statement, 1, take)
}

// bounded asks for one row more than may be taken, which shows that there were too many.
func (s *Session) bounded(statement sqlgen.Expr) sqlgen.Expr {
	return statement + "\nLIMIT " + sqlgen.Int(s.Slicing.MostRows+1)
}

// WithShareOfTime ends a context once a share of the time that it has left has passed.
func WithShareOfTime(ctx context.Context, share float64) (context.Context, context.CancelFunc) {
	deadline, ends := ctx.Deadline()
	if !ends {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
}

// FirstRow is the time of the oldest row of some tables, or the end of time if they have none.
func (s *Session) FirstRow(ctx context.Context, tables []mapper.Table) (first int64, err error) {
	first = timegrid.AllTime.To
	for i := 0; i < len(tables) && err == nil; i++ {
		err = s.Search(ctx, tables[i].Earliest(sqlgen.True), func(row db.Row) { first = min(first, row.Int(0)) })
	}
	return first, err
}

// IsSameTable reports whether the table of that name is still the one that the catalog showed.
func (s *Session) IsSameTable(ctx context.Context, table mapper.Table) (same bool, err error) {
	err = s.Fetch(ctx, db.IdentityQuery(table.Name), 1, func(row db.Row) { same = table.HasIdentity(row) })
	return same, err
}
