package diagnose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/question/counting"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

const (
	fewestStrangers = 10
	badPassword     = "bad_username_or_password"
)

// refusalsOfUsers needs the connects too, to tell strangers from the fleet.
var refusalsOfUsers = func() *query.Question {
	question := *counting.LoginFailures
	question.Needs, question.Joins = append(slices.Clone(question.Needs), event.Username), event.Connected
	return &question
}()

const ownDevicesAdvice = " If they are new devices of yours, or yours change their ids or addresses, correct the password in their image."

var _ = register(Finding{
	Code: "passwordGuessing", Title: "Password guessing", Severity: event.Critical, rank: 135, reads: refusalsOfUsers,
	Meaning: "One user was refused for a bad password under 10 or more client ids that had never connected, or from 10 or more such addresses. " +
		"It is a warning unless that user then logged in from a new address.",
	advice: "Unless you know that login, change the user's password now, kick its clients, and see what they published and subscribed to." + ownDevicesAdvice,
	find:   findGuessing,
	milder: &Finding{Severity: event.Warning, rank: 208, advice: "If you do not know these addresses, ban them, limit the listener's connection rate, " +
		"and make sure that the user's password is long and random." + ownDevicesAdvice},
})

// siege is the bad passwords that were given for one user.
type siege struct {
	user           string
	ids, addresses map[string]*source
	attempts       int64
	first, last    int64
	// isWanted is set if an attempt passes the query's filters.
	isWanted bool
	// usual are the addresses from which the user connected before the first guess, and logins its first connect from each since.
	usual  map[string]bool
	logins map[string]login
}

// source is a client id or an address. Its connected is when it first got in, or state.Never.
type source struct{ refused, connected int64 }

type login struct {
	client  string
	connect state.Row
}

func (s *source) isStranger() bool { return s.connected > s.refused }

// strangers counts the sources that had never connected. It is 0 if most have since, as new devices do once they are put right.
func strangers(sources map[string]*source) (count int) {
	var admitted int
	for _, one := range sources {
		if one.isStranger() {
			if count++; one.connected != state.Never {
				admitted++
			}
		}
	}
	if 2*admitted >= count {
		return 0
	}
	return count
}

func (l login) compare(other login) int {
	return cmp.Or(cmp.Compare(l.connect.At(), other.connect.At()), cmp.Compare(l.client, other.client))
}

// breach is the user's first login from a new address since the first guess, or nil.
func (s *siege) breach() (first *login) {
	for address, one := range s.logins {
		if !s.usual[address] && (first == nil || one.compare(*first) < 0) {
			first = &one
		}
	}
	return first
}

func findGuessing(ctx context.Context, r *search) (verdict, error) {
	sieges, err := r.guessedUsers(ctx)
	found := newSuspects(r.few)
	for _, one := range sieges {
		breach := one.breach()
		if !one.isWanted || (breach != nil) != (r.finding.Severity == event.Critical) {
			continue
		}
		evidence := fmt.Sprintf("User %s was refused for a bad password %d times from %s to %s, under %s and from %d addresses. Likely someone is guessing it.",
			one.user, one.attempts, answer.InUTC(one.first), answer.InUTC(one.last), answer.Plural(int64(len(one.ids)), "client id"), len(one.addresses))
		if breach != nil {
			evidence += fmt.Sprintf(" At %s it logged in as %s from %s, an address that it had not used.", answer.InUTC(breach.connect.At()), breach.client, breach.connect.IP())
		}
		found.Add(suspect{weight: one.attempts, evidence: evidence, about: map[event.Field]string{event.Username: one.user}})
	}
	return found.verdict(), err
}

// guessedUsers are found whatever the query's filters, so that a filter on one guess does not make it a device.
func (r *search) guessedUsers(ctx context.Context) ([]*siege, error) {
	return r.sieges.get(func() ([]*siege, error) {
		all, missing, err := r.unfiltered(ctx, refusalsOfUsers)
		if err != nil || missing != nil {
			return nil, err
		}
		// A refused login's properties are those of its own row.
		wanted := slices.Concat(r.Conditions, r.OnProperties)
		for i := range wanted {
			wanted[i].Field = wanted[i].Field.Base()
		}
		all.AddConditions(filter.Is(event.Reason, badPassword))
		sieges, err := all.readSieges(ctx, all.Reader.Where(wanted...))
		if err != nil || len(sieges) == 0 {
			return nil, err
		}
		err = all.readLogins(ctx, sieges)
		return slices.DeleteFunc(slices.Collect(maps.Values(sieges)), func(one *siege) bool {
			return max(strangers(one.ids), strangers(one.addresses)) < fewestStrangers
		}), err
	})
}

// readSieges gives, by user, those with enough ids or addresses.
func (r *search) readSieges(ctx context.Context, isWanted sqlgen.Expr) (map[string]*siege, error) {
	attempts := once(r.Question.Population(&r.Run), event.Peername)
	keys := []sqlgen.Expr{r.Reader.Value(event.Username), r.Reader.Value(event.ClientID), r.Reader.Value(event.IP), sqlgen.OneIf(isWanted)}
	var out db.Output
	count, first, last := out.As(sqlgen.AsInteger("count(at_ms)"), "attempts"), out.As("min(at_ms)", "first_ms"), out.As("max(at_ms)", "last_ms")
	read := fetch.Sliced{Table: r.Reader.Table, Margin: attempts.Margin, InHalves: true, Statement: func(cut mapper.Slices) sqlgen.Expr {
		refused := sqlgen.Format("%s\nWHERE %s AND c1 <> ''", sqlgen.Subquery(attempts.Rows(cut.Window, keys), "attempts"), rollup.InNumerator)
		return cut.Aggregate(sqlgen.Columns(len(keys)), out.List(), refused)
	}}
	grids, err := r.grids(ctx, []timegrid.Span{r.Span}, timegrid.Hour, read.Margin)
	if err != nil {
		return nil, err
	}
	sieges, held, most := map[string]*siege{}, 0, mostHeld(r.Session.Slicing)
	err = r.Session.ReadSlices(ctx, read, grids, func(_ int64, row db.Row) error {
		one, numbers := sieges[string(row[0])], row[len(keys):]
		if one == nil {
			one = &siege{user: string(row[0]), ids: map[string]*source{}, addresses: map[string]*source{}, first: state.Never}
			sieges[one.user], held = one, held+fewestStrangers
		}
		at := numbers.Int(first)
		one.attempts, one.first, one.last = one.attempts+numbers.Int(count), min(one.first, at), max(one.last, numbers.Int(last))
		one.isWanted = one.isWanted || row.Int(3) == 1
		for i, sources := range []map[string]*source{one.ids, one.addresses} {
			if known := sources[string(row[1+i])]; known != nil {
				known.refused = min(known.refused, at)
			} else if row[1+i] != nil {
				sources[string(row[1+i])], held = &source{at, state.Never}, held+1
			}
		}
		if held > most {
			return rollup.TooManyGroups(most)
		}
		return nil
	})
	maps.DeleteFunc(sieges, func(_ string, one *siege) bool { return max(len(one.ids), len(one.addresses)) < fewestStrangers })
	return sieges, err
}

// readLogins tells the sieges which of their ids and addresses have connected, and from where their users did.
func (r *search) readLogins(ctx context.Context, sieges map[string]*siege) error {
	fleet, err := r.wholeFleet(ctx)
	if err != nil {
		return err
	}
	byID, byAddress := map[string][]*source{}, map[string][]*source{}
	for _, one := range sieges {
		one.usual, one.logins = map[string]bool{}, map[string]login{}
		for id, own := range one.ids {
			byID[id] = append(byID[id], own)
		}
		for address, own := range one.addresses {
			byAddress[address] = append(byAddress[address], own)
		}
	}
	admit := func(sources []*source, at int64) {
		for _, one := range sources {
			one.connected = min(one.connected, at)
		}
	}
	user := state.NewColumn(event.Username)
	return fleet.Each(ctx, func(client *state.History) {
		if len(client.Rows) > 0 {
			admit(byID[string(client.Client())], client.Rows[0].At())
		}
		var previous []byte
		for _, row := range client.Rows {
			if !bytes.Equal(row.IP(), previous) {
				previous = row.IP()
				admit(byAddress[string(previous)], row.At())
			}
			switch one := sieges[string(user(row))]; {
			case one == nil || row.IP() == nil:
			case row.At() < one.first || !row.IsConnect() && !client.ConnectAt(row.At()).Exists():
				one.usual[string(row.IP())] = true
			case row.IsConnect():
				own := login{string(client.Client()), row}
				if other, isKnown := one.logins[string(row.IP())]; !isKnown || own.compare(other) < 0 {
					one.logins[string(row.IP())] = own
				}
			}
		}
	})
}

// withoutGuesses leaves out of some refusals, whose first column is the client, the bad passwords of strangers for guessed users.
func (r *search) withoutGuesses(ctx context.Context) (func(rollup.Population) rollup.Population, error) {
	sieges, err := r.guessedUsers(ctx)
	if err != nil || len(sieges) == 0 {
		return func(all rollup.Population) rollup.Population { return all }, err
	}
	var users, known, unknown []string
	for _, one := range sieges {
		users = append(users, one.user)
		for id, own := range one.ids {
			if own.isStranger() {
				unknown = append(unknown, id)
			} else {
				known = append(known, id)
			}
		}
	}
	isStranger := filter.IsNot(event.ClientID, slices.Sorted(slices.Values(known))...)
	if len(known) > max(len(unknown), mostNamed) {
		isStranger = filter.Is(event.ClientID, slices.Sorted(slices.Values(unknown))...)
	}
	conditions := []filter.Condition{filter.Is(event.Username, slices.Sorted(slices.Values(users))...), filter.Is(event.Reason, badPassword)}
	if known != nil {
		conditions = append(conditions, isStranger)
	}
	return func(all rollup.Population) rollup.Population {
		rows := all.Rows
		all.Rows = func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			columns = append(slices.Clone(columns), sqlgen.OneIf(all.Reader.Where(conditions...)))
			return sqlgen.Format("SELECT refusals.*\nFROM %s\nWHERE c%s = 0", sqlgen.Subquery(rows(window, columns), "refusals"), sqlgen.Int(len(columns)))
		}
		return all
	}, nil
}
