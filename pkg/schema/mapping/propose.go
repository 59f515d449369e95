package mapping

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// proposal is a mapping that is being worked out.
type proposal struct {
	Mapping
	table db.Table
	// free are the columns that no key has yet, and values some of each one's.
	free   []string
	values map[string][]string
}

// Propose suggests a mapping from a table's names and values. Of those values it gives away only event names. A scope
// cannot be applied before the columns are known, so under one those go by their names alone.
func Propose(ctx context.Context, send db.Sender, table db.Table, engine db.Engine, scope []filter.Condition) (Mapping, error) {
	p := proposal{
		Mapping: Mapping{Table: table.Name, Columns: map[string]string{}, Events: map[string]string{}}, table: table, values: map[string][]string{},
		free: slices.DeleteFunc(columnNames(table), func(column string) bool { return !sqlgen.Quotable(column) }),
	}
	if !sqlgen.Quotable(table.Name) {
		return p.Mapping, nil
	}
	if len(scope) == 0 {
		if err := p.readValues(ctx, send); err != nil {
			return Mapping{}, err
		}
	}
	p.chooseEventColumn()
	p.chooseColumns()
	if p.Columns[EventKey] == "" {
		p.chooseOnlyEvent()
		return p.Mapping, nil
	}
	fitted, _ := p.Fit(table, engine) // Its problems are for the review of the proposal.
	names, err := EventNames(ctx, send, fitted.Scoped(scope))
	p.chooseEvents(names)
	return p.Mapping, err
}

// mostSampled is how many of a table's columns have their values looked at.
const mostSampled = 100

func (p *proposal) readValues(ctx context.Context, send db.Sender) error {
	columns := slices.DeleteFunc(slices.Clone(p.free), func(column string) bool {
		return mayBePayload(column) || p.table.Columns[column] == db.TimestampColumn || p.table.Columns[column] == db.OtherColumn
	})
	if columns = columns[:min(len(columns), mostSampled)]; len(columns) == 0 {
		return nil
	}
	starts := sqlgen.Each(columns, func(column string) sqlgen.Expr {
		return sqlgen.Format("substr(%s, 1, %s)", mapper.Table{Table: p.table}.Text(column), sqlgen.Int(longestValue))
	})
	statement := sqlgen.Format("SELECT %s FROM %s LIMIT %s", sqlgen.List(sqlgen.Named(starts, "start_of_column")...), sqlgen.Identifier(p.table.Name), sqlgen.Int(sampled))
	return send(ctx, statement, func(row db.Row) {
		for i, column := range columns {
			if value := string(row[i]); !slices.Contains(placeholders, value) {
				p.values[column] = append(p.values[column], value)
			}
		}
	})
}

// share is that of a column's values which pass a test. It is 0 if there are none.
func (p *proposal) share(column string, test func(string) bool) float64 {
	others := slices.DeleteFunc(slices.Clone(p.values[column]), test)
	return float64(len(p.values[column])-len(others)) / float64(max(len(p.values[column]), 1))
}

// most is the share of a column's values that shows what it holds.
const most = 0.5

func (p *proposal) take(key, column string) {
	p.Columns[key], p.free = column, slices.DeleteFunc(p.free, func(other string) bool { return other == column })
}

// named lists the free columns whose name and type suit a key, the likeliest first.
func (p *proposal) named(key Key) []string {
	columns := slices.DeleteFunc(slices.Clone(p.free), func(column string) bool {
		return likeness(key.Name, column) < 0 || !mapper.CanHold(p.table.Columns[column], key.field)
	})
	slices.SortStableFunc(columns, func(a, b string) int { return cmp.Compare(likeness(key.Name, a), likeness(key.Name, b)) })
	return columns
}

// chooseEventColumn goes by values first: a message's own type or status is no event of the broker's.
func (p *proposal) chooseEventColumn() {
	named := p.named(Key{Name: EventKey, field: event.Event})
	isOfMessages := slices.ContainsFunc(p.free, func(column string) bool { return likeness("topic", column) >= 0 || mayBePayload(column) })
	for _, isFit := range []func(column string) bool{
		func(column string) bool {
			isLikely := func(value string) bool { return LikelyKind(column, value) != 0 }
			return p.share(column, isLikely) > most && (p.table.Columns[column] == db.TextColumn || !isOfMessages && p.share(column, isLikely) == 1)
		},
		func(column string) bool {
			return slices.Contains(named, column) && (strings.HasPrefix(plain(column), EventKey) || !isOfMessages || p.values[column] == nil && p.table.Columns[column] == db.TextColumn)
		},
	} {
		columns := slices.Concat(named, p.free)
		if i := slices.IndexFunc(columns, isFit); i >= 0 {
			p.take(EventKey, columns[i])
			return
		}
	}
}

// chooseColumns gives each key a column by its name or, failing that, by its values.
func (p *proposal) chooseColumns() {
	if p.table.Roles[p.table.TimeColumn] == db.TimeIndex {
		p.take(TimeKey, p.table.TimeColumn)
	}
	if publishers, subscribers := p.named(endKeys[0]), p.named(endKeys[1]); len(publishers) > 0 && len(subscribers) > 0 {
		p.take(publisherKey, publishers[0])
		p.take(subscriberKey, subscribers[0])
	}
	unchosen := func(key Key) bool {
		return p.Columns[key.Name] == "" && key.Name != EventKey && p.Columns[map[string]string{ipKey: peernameKey, fromClientKey: publisherKey}[key.Name]] == ""
	}
	for _, key := range columnKeys {
		if named := slices.DeleteFunc(p.named(key), func(column string) bool { return p.belies(key, column) }); unchosen(key) && len(named) > 0 {
			p.take(key.Name, named[0])
		}
	}
	if p.Columns[TimeKey] == "" && p.table.TimeColumn != "" {
		p.take(TimeKey, p.table.TimeColumn)
	}
	for _, key := range columnKeys {
		i := slices.IndexFunc(p.free, func(column string) bool {
			return shapes[key.Name].isTelling && mapper.CanHold(p.table.Columns[column], key.field) && p.share(column, shapes[key.Name].fits) > most
		})
		if unchosen(key) && i >= 0 {
			p.take(key.Name, p.free[i])
		}
	}
	// What is left under one of our names, such as a serial id, is something else.
	for _, key := range columnKeys {
		if p.Columns[key.Name] == "" && key.Name != TimeKey && key.Name != ipKey && Alike(key.Name, p.free) != nil {
			p.Columns[key.Name] = ""
		}
	}
}

// belies reports whether a column's values show that it is not what its name suggests.
func (p *proposal) belies(key Key, column string) bool {
	values, isText := p.values[column], p.table.Columns[column] == db.TextColumn
	switch shape := shapes[key.Name]; {
	case key.Name == TimeKey && isText:
		return true
	case values == nil:
		// With nothing to show a port, a column such as ip is taken to have none.
		return key.Name == peernameKey && likeness(ipKey, column) >= 0
	case key.field.Definition().Type == event.Instant:
		return p.share(column, isCount) <= most
	default:
		return shape.isNeeded && p.share(column, shape.fits) <= most
	}
}

// chooseOnlyEvent leaves it to the user if the columns fit several events.
func (p *proposal) chooseOnlyEvent() {
	has := func(key string) bool { return p.Columns[key] != "" }
	switch {
	case has("result"):
		p.Events[EveryOther] = event.Authorized.String()
	case has("reason") && !has("topic"):
		p.Events[EveryOther] = event.Disconnected.String()
	case !has("reason") && !has("reason_code") && !has(fromClientKey) && !has(subscriberKey) && !has("connected_at") && !has("keepalive"):
		p.Events[EveryOther] = event.Published.String()
	}
}

func (p *proposal) chooseEvents(names []string) {
	var kinds event.Kinds
	for _, name := range names {
		kind := LikelyKind(p.Columns[EventKey], name)
		if kinds |= kind; kind != 0 && event.KindOf(name) == event.Unknown {
			p.Events[name] = kind.String()
		}
	}
	// On a delivery, EMQX's clientid is the subscriber.
	if client := p.Columns["clientid"]; kinds&event.AboutSubscriber != 0 && p.Columns[fromClientKey] == "" && likeness(publisherKey, client) >= 0 {
		p.Columns["clientid"], p.Columns[fromClientKey] = "", client
	}
	// One column may hold the reasons of logins too.
	if reason := p.Columns["reason"]; kinds&event.Logins != 0 && p.Columns["reason_code"] == "" && slices.ContainsFunc(p.values[reason], isAmong(event.AcceptedCodes())) {
		p.Columns["reason_code"] = reason
	}
}
