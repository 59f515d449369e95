package mapping

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// fitting is a mapping on its way to being a layout.
type fitting struct {
	Mapping
	table db.Table
	// mayGrow is set where the broker adds a column with the first row that has it.
	mayGrow bool
	layout  layout.Layout
	// named has the column for each key that the mapping has, and typed that key as it was typed.
	named, typed map[string]string
	problems     []error
}

// Fit sets a mapping against its table's columns. Each problem is marked with its key, by lenient.At. A table with any
// must not be read, but shows what it would hold. Inspect then checks the rows.
func (m Mapping) Fit(table db.Table, engine db.Engine) (_ Fitted, problems error) {
	f := fitting{
		Mapping: m, table: table, mayGrow: engine.Dialect == sqlgen.GreptimeDB, layout: *layout.FullLink,
		named: map[string]string{}, typed: map[string]string{}, problems: []error{m.unreadable},
	}
	if !sqlgen.Quotable(table.Name) {
		f.fail(TableKey, "a table with a quote or a backslash in its name cannot be read: rename it")
	}
	// The events say what the name of a field stands for, and the columns which own names there can be.
	holds := event.All
	if f.isOfOneKind() {
		holds = f.kindOf(EveryOther)
	}
	for _, typed := range slices.Sorted(maps.Keys(m.Columns)) {
		f.nameColumn(typed, holds)
	}
	f.placeSources()
	f.placeTime()
	f.nameEvents(holds)
	f.layout.Name = "mapped"
	f.layout.Mapping = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", f.layout)))
	return Fitted{mapper.Table{Table: f.table, Layout: &f.layout}, f.typed}, errors.Join(f.problems...)
}

// Fitted is a table with its mapping's layout.
type Fitted struct {
	mapper.Table
	typed map[string]string
}

// typedKey is the key that a source comes from, as the mapping spells it.
func (f Fitted) typedKey(source layout.Source) string {
	if typed, isNamed := f.typed[keyName(source)]; isNamed {
		return typed
	}
	return source.Usual
}

func keyName(source layout.Source) string {
	if source.NoPort {
		return ipKey
	}
	return source.Usual
}

func (f *fitting) fail(key, format string, args ...any) {
	f.problems = append(f.problems, lenient.At(key, fmt.Errorf(format, args...)))
}

func columnNames(table db.Table) []string { return slices.Sorted(maps.Keys(table.Columns)) }

// isOfOneKind reports whether the mapping gives every row's event, and no column is left that could.
func (f *fitting) isOfOneKind() bool {
	hasColumn := len(Alike(EventKey, columnNames(f.table))) == 1
	for typed, column := range f.Columns {
		if lenient.Fold(unquoted(typed)) == EventKey {
			hasColumn = unquoted(column) != ""
			break
		}
		hasColumn = hasColumn && !strings.EqualFold(unquoted(column), EventKey)
	}
	return !hasColumn && f.kindOf(EveryOther) != event.Unknown
}

func (f *fitting) kindOf(own string) event.Kinds {
	return event.KindOf(strings.ToLower(unquoted(f.Events[own])))
}

func (f *fitting) nameColumn(typed string, holds event.Kinds) {
	key, err := keyOf(typed, holds)
	switch end, isEnd := endOf(typed); {
	case isEnd && f.namesBothEnds():
		key = end
	case isEnd && unquoted(f.Columns[typed]) == "":
		return
	case err != nil:
		f.problems = append(f.problems, lenient.At(typed, err))
		return
	}
	column := unquoted(f.Columns[typed])
	if alike := Alike(f.Columns[typed], columnNames(f.table)); len(alike) == 1 {
		column = alike[0]
	} else if len(alike) > 1 {
		f.fail(typed, "%s is %q, which could be any of the columns %s: give its exact name", typed, column, strings.Join(alike, ", "))
		return
	}
	if earlier, isTwice := f.named[key.Name]; isTwice && earlier != column {
		f.fail(typed, "%s and %s are the same key, with different columns: remove one", f.typed[key.Name], typed)
		return
	}
	f.named[key.Name], f.typed[key.Name] = column, typed
	switch stored, isPresent := f.table.Columns[column]; {
	case column == "":
	case !sqlgen.Quotable(column):
		f.named[key.Name] = ""
		f.fail(typed, "%s is %q, and a column with a quote or a backslash in its name cannot be read: rename it", typed, column)
	case !isPresent && (!f.mayGrow || key.Name == TimeKey || key.Name == EventKey || lenient.Meant(column, columnNames(f.table)) != ""):
		f.problems = append(f.problems, noSuchColumn(typed, column, f.table))
	case isPresent && key.Name != TimeKey && !mapper.CanHold(stored, key.field):
		f.fail(typed, "%s is %q, which holds %s and so cannot be EMQX's %s: choose another column, or none", typed, column, stored, key.Name)
	}
}

func noSuchColumn(key, column string, table db.Table) error {
	names := columnNames(table)
	advice := "choose one of " + strings.Join(names, ", ")
	if meant := lenient.Meant(column, names); meant != "" {
		advice = "the nearest is " + meant
	}
	return lenient.At(key, fmt.Errorf("%s is %q, and the table has no such column: %s", key, column, advice))
}

// placeSources leaves a key its own name, unless the column of that name is another key's.
func (f *fitting) placeSources() {
	if f.named[ipKey] != "" && f.named[peernameKey] != "" {
		f.fail(f.typed[ipKey], "%s and %s both name the client's address: keep the one whose column has the port", f.typed[peernameKey], f.typed[ipKey])
	}
	taken := slices.Collect(maps.Values(f.named))
	if f.layout.Sources = slices.Clone(f.layout.Sources); f.namesBothEnds() {
		if f.layout.Sources = withEnds(f.layout.Sources); f.named[fromClientKey] != "" {
			f.fail(f.typed[fromClientKey], "%s is not read beside publisher and subscriber: remove it, or those two", f.typed[fromClientKey])
		}
	}
	for i := range f.layout.Sources {
		source := &f.layout.Sources[i]
		source.Usual, source.NoPort = source.Column, source.Column == peernameKey && f.named[ipKey] != ""
		if alike := Alike(source.Usual, columnNames(f.table)); len(alike) == 1 {
			source.Column = alike[0]
		}
		if column, isNamed := f.named[keyName(*source)]; isNamed {
			source.Column, source.IsNamed = column, column != ""
		} else if slices.Contains(taken, source.Column) {
			source.Column = ""
		}
	}
}

func (f *fitting) placeTime() {
	column, key := f.named[TimeKey], f.typed[TimeKey]
	switch stored, isPresent := f.table.Columns[column]; {
	case column == "" && !sqlgen.Quotable(f.table.TimeColumn):
		f.fail(TimeKey, "the table has no column of timestamps that can be read: have time name the one that holds each event's time")
	case !isPresent:
	case stored == db.TimestampColumn || stored.IsNumeric():
		// Inspect finds a number's unit.
		f.table.TimeColumn, f.table.TimeUnit = column, f.table.TimeUnits[column]
	default:
		f.fail(key, "%s is %q, which holds %s: choose a column of timestamps, or of whole seconds or milliseconds since 1970, or have the rule write ${timestamp} to one", key, column, stored)
	}
}

func (f *fitting) nameEvents(holds event.Kinds) {
	source := f.layout.Sources[slices.IndexFunc(f.layout.Sources, func(s layout.Source) bool { return s.Field == event.Event })]
	stored, hasColumn := f.table.Columns[source.Column]
	switch {
	case holds != event.All, source.IsNamed:
	case !hasColumn && f.Events[EveryOther] == "":
		f.fail(EventKey, `no column names the event: have event name one or, if every row is of one kind, give that kind, as in "events": {"*": "message.publish"}`)
	case !mapper.CanHold(stored, event.Event):
		f.fail(EventKey, "the column %s holds %s, which name no events: have event name another, or none", source.Column, stored)
	}
	for _, own := range slices.Sorted(maps.Keys(f.Events)) {
		f.nameEvent(own, holds, stored)
	}
	switch renamed := f.layout.Renamed(); {
	case holds != event.All:
		// A rule for messages names their topics.
		f.layout.Holds, f.layout.Optional, f.layout.ChosenTopics = holds, 0, holds == event.Published
	case renamed != 0:
		// A rule with names of its own is not known to write any other event, until the table has such a row.
		f.layout.Optional |= event.All &^ event.Incidental &^ renamed
	case hasColumn && stored != db.TextColumn && stored != db.OtherColumn && len(f.Events) == 0:
		f.fail(EventsKey, `the event's column holds %s: give EMQX's name for each value, as in "events": {"1": "client.connected"}`, stored)
	}
}

func (f *fitting) nameEvent(own string, holds event.Kinds, stored db.ColumnType) {
	kind := f.kindOf(own)
	name, isPossible := storedForm(own, stored)
	switch earlier := f.layout.OwnNames[name]; {
	case kind == event.Unknown:
		f.fail(NameKey(own), "events gives %q for %q, which is no event of EMQX's: choose one of %s", f.Events[own], own, event.All)
	case own == EveryOther:
		f.layout.Otherwise = kind
	case holds != event.All:
		f.fail(NameKey(own), "events lists %q, but no column names the event: have event name one, or remove this name", own)
	case !isPossible:
		f.fail(NameKey(own), "events lists %q, which the event's column cannot hold, as it holds %s: give the value as it is stored", own, stored)
	case earlier != 0 && earlier != kind:
		f.fail(NameKey(own), "events lists the value %s twice, as different events: remove one", name)
	case f.layout.OwnNames == nil:
		f.layout.OwnNames = map[string]event.Kinds{name: kind}
	default:
		f.layout.OwnNames[name] = kind
	}
}

// storedForm is an own name as mapper.Table.Text gives it. Text is taken as it is: there, case and spaces count.
func storedForm(own string, stored db.ColumnType) (name string, isPossible bool) {
	switch clean := strings.ToLower(unquoted(own)); {
	case stored == db.BooleanColumn:
		truth, err := strconv.ParseBool(clean)
		return strconv.FormatBool(truth), err == nil
	case stored.IsNumeric():
		number, err := strconv.ParseFloat(clean, 64)
		return strconv.FormatFloat(number, 'f', -1, 64), err == nil
	}
	return own, !strings.ContainsRune(own, 0)
}
