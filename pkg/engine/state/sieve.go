package state

import (
	"context"
	"math"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Sieve applies a join's conditions to the rows of a list. Each row must end with the joiner's exact columns. The zero
// value lets every row through, and needs no column.
type Sieve struct {
	*Resolver
	// candidates has, for an owner of whom few clients can pass, those clients.
	candidates map[int][]string
}

const (
	mostCandidates = 2000
	// A search for the first rows that pass reads ever more of them, up to mostSifted.
	siftGrowth = 8
	mostSifted = 2_000_000
)

// Sieve is for the rows of some events in a span. It also reads some properties of those that pass.
func (j Join) Sieve(ctx context.Context, kinds event.Kinds, span timegrid.Span, shown ...event.Field) (s Sieve, err error) {
	if len(j.Conditions)+len(shown) == 0 {
		return s, nil
	}
	if s.Resolver, err = j.For(kinds, shown...).Open(ctx, span); err != nil {
		return Sieve{}, err
	}
	s.candidates = map[int][]string{}
	for i, reader := range s.readers {
		if !reader.Keeps(Subject{}) {
			s.candidates[i] = []string{}
		}
	}
	if len(s.candidates) == 0 {
		return s, nil
	}
	return s, s.fleet.Each(ctx, func(h *History) {
		for i, clients := range s.candidates {
			if !slices.ContainsFunc(h.Sessions, func(one Session) bool { return s.readers[i].Keeps(Subject{Connect: one.Connect()}) }) {
				continue
			}
			if s.candidates[i] = append(clients, string(h.Client())); len(clients) == mostCandidates {
				delete(s.candidates, i)
			}
		}
	})
}

// IsOn reports whether it needs its columns.
func (s Sieve) IsOn() bool { return s.Resolver != nil }

func (s Sieve) holdsBack() bool { return s.IsOn() && len(s.Conditions) > 0 }

// MayPass holds for at least the rows that pass. It takes the exact columns, or their names.
func (s Sieve) MayPass(columns []sqlgen.Expr) sqlgen.Expr {
	where := sqlgen.True
	for i := 0; s.IsOn() && i < len(s.owners); i++ {
		if clients, areFew := s.candidates[i]; areFew {
			isCandidate := sqlgen.In(columns[i], sqlgen.Each(slices.Sorted(slices.Values(clients)), sqlgen.Bind))
			if s.stored != nil {
				isCandidate = sqlgen.Or(isCandidate, columns[s.isOwn]+" = 1")
			}
			where = sqlgen.And(where, isCandidate)
		}
	}
	return where
}

// Passes tests a row.
func (s Sieve) Passes(row db.Row) bool { return !s.holdsBack() || s.Resolve(row).Kept }

// Resolve reads a row's properties. The sieve must be on.
func (s Sieve) Resolve(row db.Row) *Resolved {
	width := s.at + 1
	if s.hasEnds {
		width++
	}
	return s.At(row[len(row)-width:])
}

// First is the Sender for a statement that is in order and has no limit. It hands over the first so many rows that pass.
func (s Sieve) First(session *fetch.Session, most func() int) db.Sender {
	if s.holdsBack() {
		return s.FirstThatFit(session, most, math.MaxInt)
	}
	return func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		return session.Send(ctx, statement+"\nLIMIT "+sqlgen.Int(most()), take)
	}
}

// FirstThatFit is First, but ends with the row that takes them past so many bytes, or with the second. The rows stay valid.
func (s Sieve) FirstThatFit(session *fetch.Session, most func() int, mostBytes int) db.Sender {
	return func(ctx context.Context, statement sqlgen.Expr, take func(db.Row)) error {
		reading, stop := context.WithCancel(ctx)
		defer stop()
		wanted := most()
		for limit := wanted; ; {
			if s.holdsBack() {
				limit = min(limit*siftGrowth, mostSifted+1)
			}
			var passed []db.Row
			read, held := 0, 0
			err := session.SendMany(reading, statement+"\nLIMIT "+sqlgen.Int(limit), mostSifted, func(row db.Row) {
				if read++; len(passed) == wanted || !s.Passes(row) {
					return
				}
				if passed, held = append(passed, row.Clone()), held+BytesOf(row); held > mostBytes && len(passed) > 1 {
					wanted = len(passed)
					stop()
				}
			})
			if len(passed) == wanted || err == nil && read < limit {
				for _, row := range passed {
					take(row)
				}
				return nil
			} else if err != nil {
				return err
			}
		}
	}
}

// BytesOf is about what a row takes in an answer.
func BytesOf(row db.Row) (bytes int) {
	const cellBytes = 16
	for _, cell := range row {
		bytes += cellBytes + len(cell)
	}
	return bytes
}
