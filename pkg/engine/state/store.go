package state

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	// recentTime is what a live log keeps whatever its length: the last day, as reports and look-backs ask for it.
	recentTime = timegrid.Day + 2*timegrid.Hour
	// pastLife is how long the log of older time is kept after a question has used it.
	pastLife = 10 * time.Minute
	// mostNamed is the most clients that a statement lists by their ids.
	mostNamed = 10_000
	// mostTrackers is for the whole fleet, and for the clients that viewers have named lately.
	mostTrackers = 32
)

// Stores holds the store of each of a data source's tables. It is safe for concurrent use.
type Stores struct {
	mostBytes int64

	mutex   sync.Mutex
	byTable map[string]*store
}

// NewStores takes the most memory that they may keep together. With none, they read nothing and every fleet is empty.
func NewStores(mostBytes int64) *Stores {
	return &Stores{mostBytes: mostBytes, byTable: map[string]*store{}}
}

// Forget drops them all.
func (s *Stores) Forget() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.byTable)
}

// Bytes is what they keep now.
func (s *Stores) Bytes() (sum int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, one := range s.byTable {
		sum += one.bytes()
	}
	return sum
}

// trim brings all the stores within the limit after one has been used, by dropping what can be read again: first the
// tables that were used longest ago, then this one's older time, then its activity. A question keeps what it is using.
func (s *Stores) trim(used *store) {
	for s.Bytes() > s.mostBytes && (s.dropOther(used) || used.shed()) {
		continue
	}
}

func (s *Stores) dropOther(than *store) (dropped bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var oldest string
	for name, one := range s.byTable {
		if one != than && (!dropped || one.used.Before(s.byTable[oldest].used)) {
			oldest, dropped = name, true
		}
	}
	delete(s.byTable, oldest)
	return dropped
}

// sized is a tracker of any digest.
type sized interface{ bytes() int64 }

func (s *store) bytes() int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sum := s.live.bytes.Load()
	if s.past != nil {
		sum += s.past.bytes.Load()
	}
	for _, one := range s.trackers.Values() {
		sum += one.bytes()
	}
	return sum
}

// shed drops one thing besides the live log, if there is any.
func (s *store) shed() (dropped bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if dropped, s.past = s.past != nil, nil; !dropped {
		_, _, dropped = s.trackers.RemoveOldest()
	}
	return dropped
}

// store is what is remembered of one table's clients.
type store struct {
	// key changes if the table is made again, or gains a column or a companion.
	key   fetch.Key
	owner *Stores
	// used is guarded by the owner's mutex.
	used      time.Time
	mostBytes int64
	live      *replica
	trackers  *lru.Cache[fetch.Key, sized]
	// Questions that follow the same long range share its parts, while they keep up with each other.
	parts cache.Flights[*part]
	alone *semaphore.Weighted

	mutex      sync.Mutex
	past       *replica
	pastExpiry *time.Timer
	newestPart weak.Pointer[part]
}

func (s *Stores) of(r reader) *store {
	key := fetch.KeyOf(r.table.Key(), r.statement(timegrid.Span{To: 1}))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.byTable[r.table.Name]; known == nil || known.key != key {
		trackers, _ := lru.New[fetch.Key, sized](mostTrackers) // The only error is for a size below 1.
		s.byTable[r.table.Name] = &store{key: key, owner: s, mostBytes: s.mostBytes, live: newReplica(), trackers: trackers, alone: semaphore.NewWeighted(1)}
	}
	s.byTable[r.table.Name].used = time.Now()
	return s.byTable[r.table.Name]
}

// pastReplica is for time that the live one has folded away.
func (s *store) pastReplica() *replica {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.past == nil {
		s.past = newReplica()
	}
	if s.pastExpiry != nil {
		s.pastExpiry.Stop()
	}
	// The timer must not keep a store that has been dropped.
	owner := weak.Make(s)
	s.pastExpiry = time.AfterFunc(pastLife, func() {
		if s := owner.Value(); s != nil {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.past = nil
		}
	})
	return s.past
}

// Source is one question's way to a table's store.
type Source struct {
	Stores  *Stores
	Session *fetch.Session
	Table   mapper.Table
}

func (s Source) reader() reader {
	return reader{session: s.Session, table: mapper.Reader{Table: s.Table}}
}

// Request says what a question needs of the fleet.
type Request struct {
	Span timegrid.Span
	// Clients are conditions on the id. A client that one of them names is found even if it has left the fleet.
	Clients []filter.Condition
	// RetiredBefore takes out of the fleet the clients that have been offline since before that time.
	RetiredBefore int64
	// Subscriptions are followed only if they are asked for.
	Subscriptions bool
	// Activity adds the sessions that only a client's other rows show, and Origins also the fields of those rows.
	// LastSeen gives every history its Seen.
	Activity, Origins, LastSeen bool
	// InParts lets Each hand over a long range a part at a time, so that a client may come more than once. Each of its
	// sessions and subscriptions still comes once. Such a fleet has no Lookup.
	InParts bool
}

// Open brings the store up to date, and gives the fleet as it is known now. Other questions go on meanwhile.
func (s Source) Open(ctx context.Context, request Request) (f *Fleet, err error) {
	s.recordStatement()
	err = fetch.Aside(ctx, func() error {
		f, err = s.open(ctx, request)
		return err
	})
	return f, err
}

// Version changes whenever the properties of all settled time may have, and Changes tells of the rest. It brings the store up to date.
func (s Source) Version(ctx context.Context, span timegrid.Span) (string, error) {
	s.recordStatement()
	r := s.reader()
	own := s.Stores.of(r)
	defer s.Stores.trim(own)
	err := fetch.Aside(ctx, func() error {
		_, err := own.current(ctx, r, span)
		return err
	})
	return fmt.Sprint(own.mostBytes, r.rules().oldest/timegrid.Hour), err
}

// Changes say from when on the properties of settled time may have changed. Version must have been called.
func (s Source) Changes() fetch.Changes { return *s.Stores.of(s.reader()).live.changes.Load() }

func (s Source) recordStatement() {
	statement := sqlgen.Format("-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.\n%s", s.reader().statement(timegrid.AllTime))
	if !slices.Contains(s.Session.Statements(), statement) {
		s.Session.Record(statement)
	}
}

// current is the live log.
func (s *store) current(ctx context.Context, r reader, asked timegrid.Span) (*log, error) {
	if s.mostBytes == 0 {
		return newLog(), nil
	}
	// A span of all time would take in rows from before the epoch.
	recent := timegrid.Span{From: r.session.Now - recentTime, To: timegrid.AllTime.To - timegrid.Hour}
	return s.live.current(ctx, r, need{Span: recent, isLive: true, mostBytes: s.mostBytes, asked: asked.To})
}

func (s Source) open(ctx context.Context, request Request) (*Fleet, error) {
	whole := s.reader()
	f := &Fleet{Request: request, store: s.Stores.of(whole), reader: whole}
	defer s.Stores.trim(f.store)
	if f.named, f.isNamed = filter.Named(request.Clients); f.isNamed && len(f.named) <= mostNamed {
		f.reader.named = append([]string{}, f.named...)
	}
	return f, fetch.Together(ctx, func(ctx context.Context) (err error) {
		if f.log, err = f.store.current(ctx, whole, request.Span); err != nil {
			return err
		}
		if f.Losses = f.log.losses; f.isCovered() {
			return nil
		}
		return f.openPast(ctx)
	}, func(ctx context.Context) (err error) {
		if request.Activity && f.store.mostBytes > 0 {
			f.activity, err = activityOf(ctx, f.store, f.reader.forActivity().signs(), activityWindow(request.Span))
		}
		return err
	})
}

// isCovered reports whether the log has all that the request needs.
func (f *Fleet) isCovered() bool {
	if f.log.horizon > max(f.Span.From, 0) {
		return false
	}
	by := f.rules()
	var history History
	for i := 0; i < len(f.reader.named) && f.log.horizon > 0; i++ {
		// A client with no session from before the horizon may have been forgotten.
		history.replay(f.log, f.log.texts.clients.Find([]byte(f.named[i])), by)
		if len(history.Sessions) == 0 || history.Sessions[0].Start >= f.log.horizon && !history.followsSessions {
			return false
		}
	}
	return true
}

// openPast reads the table again from its start.
func (f *Fleet) openPast(ctx context.Context) (err error) {
	whole := f.Span.Within(timegrid.AllTime.Widened(0, -timegrid.Hour)).RoundedOut(timegrid.Hour)
	wanted := need{Span: whole, losses: f.Losses, mostBytes: f.store.mostBytes, asked: f.Span.To}
	if f.reader.named != nil {
		f.log, err = newReplica().current(ctx, f.reader, wanted)
		return err
	}
	if !f.InParts || f.log.count(whole, timegrid.Hour).sum() <= int64(usualTail(f.log, f.reader.session.Slicing)) {
		f.log, err = f.store.pastReplica().current(ctx, f.reader, wanted)
		return err
	}
	wanted.To = whole.From
	if f.log, err = f.store.pastReplica().current(ctx, f.reader, wanted); err != nil {
		return err
	}
	minutes, err := f.reader.countChanges(ctx, whole, timegrid.Minute)
	f.log, f.steps = f.log.before(whole.From), stepsOf(minutes, whole.From, f.reader.session.Slicing.MostRows)
	return err
}
