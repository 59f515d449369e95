package acceptance

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

var (
	// A statement's filters take a line each.
	whereClause = regexp.MustCompile(`WHERE (.*)`)
	quotedName  = regexp.MustCompile(`'([a-z_.]+)'`)
	inBrackets  = regexp.MustCompile(`\([^()]*\)`)
)

// ors gives the arms of each OR in a condition, at any depth.
func ors(condition string) (all [][]string) {
	unbracket := strings.NewReplacer("(", "[", ")", "]", " OR ", " or ")
	for text := "(" + condition + ")"; inBrackets.MatchString(text); {
		text = inBrackets.ReplaceAllStringFunc(text, func(group string) string {
			if arms := strings.Split(group, " OR "); len(arms) > 1 {
				all = append(all, arms)
			}
			return unbracket.Replace(group)
		})
	}
	return all
}

// isForeignSpelling knows that the recording's lifecycle table has an underscore for each dot of EMQX's own names.
func isForeignSpelling(name string, onLifecycle bool) bool {
	held := event.KindOf(name).String()
	if onLifecycle {
		held = strings.Replace(held, ".", "_", 1)
	}
	return event.KindOf(name) != event.Unknown && name != held
}

// unskippable says why GreptimeDB would read rows for a statement that it could have skipped.
func unskippable(statement string) (faults []string) {
	// A search for one row may read any time, so it tries every spelling.
	isSearch := strings.Contains(statement, " LIMIT 1;")
	for _, clause := range whereClause.FindAllStringSubmatch(statement, -1) {
		for _, name := range quotedName.FindAllStringSubmatch(clause[1], -1) {
			if !isSearch && isForeignSpelling(name[1], strings.Contains(statement, recorded.Lifecycle.Name)) {
				faults = append(faults, "it asks for "+name[0])
			}
		}
		for _, arms := range ors(clause[1]) {
			armsWith := func(text string) (count int) {
				for _, arm := range arms {
					count += min(strings.Count(arm, text), 1)
				}
				return count
			}
			if armsWith(`"timestamp" >=`) > 1 {
				faults = append(faults, "it has an OR across spans of time")
			}
			if publishers := armsWith(`"from_clientid"`); publishers > 0 && publishers < len(arms) && armsWith(`"clientid"`) > 0 {
				faults = append(faults, "it has an OR across clientid and from_clientid")
			}
		}
	}
	return faults
}

// ofTheFleet finds the statements of the fleet's memory. They ask for every spelling, since to search the whole table for
// those that it holds would cost more than they do.
var ofTheFleet = regexp.MustCompile(`AS (stamp_ms|seen_ms)|AS slice_ms, .* AS all_rows`)

func TestThePinnedStatementsLetGreptimeDBSkipRows(t *testing.T) {
	for filter, fault := range map[string]string{
		`"event" IN ('client.connected', 'client_connected')`:                                    "'client_connected'",
		`"qos" = 1 AND ("clientid" = $1 OR "event" IN ('a', 'b') AND "from_clientid" = $2)`:      "across clientid",
		`("timestamp" >= '1' AND "timestamp" < '2' OR "timestamp" >= '3' AND "timestamp" < '4')`: "across spans",
	} {
		require.Contains(t, strings.Join(unskippable(`SELECT 1 FROM "t" WHERE `+filter), ""), fault, "the rule can fail")
	}

	files, err := filepath.Glob("testdata/sql/*")
	require.NoError(t, err)
	pinned := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		// What Edit as SQL gives is saved, and must suit whatever the table comes to hold.
		sent, _, _ := strings.Cut(string(content), "-- Edit as SQL")
		pinned[filepath.Base(file)] = sent
		for statement := range strings.SplitSeq(sent, "\n\n") {
			faults := unskippable(statement)
			if ofTheFleet.MatchString(statement) {
				faults = slices.DeleteFunc(faults, func(fault string) bool { return strings.HasPrefix(fault, "it asks for") })
			}
			if !strings.HasPrefix(statement, "-- Not sent") {
				require.Empty(t, faults, "%s\n%s", file, statement)
			}
		}
	}
	for _, name := range []string{"one-client.sql", "one-client-by-property.sql"} {
		require.Contains(t, pinned[name], "\n) scans", "%s is pinned for its union", name)
	}
}

func TestEverySpellingCountsWheneverItArrives(t *testing.T) {
	now := at(time.Hour)
	ended := func(ago time.Duration, name string) testdb.Row {
		return row(now-ago.Milliseconds(), name, "clientid", name, "reason", "normal")
	}
	table := recording.FullLinkTable(ended(3*time.Hour, "client_disconnected"), ended(30*time.Minute, disconnected))
	database := newDatabase(t, table)
	ask := asker(t, connectTo(t, database.Config()), cached(1<<20, &now))
	since := func(ago time.Duration) answer {
		return ask(list("disconnects").between(now-ago.Milliseconds(), now)).valid(ago.String())
	}
	insert := func(one testdb.Row) {
		table.Rows = []testdb.Row{one}
		require.NoError(t, database.Insert(t.Context(), table))
	}

	answered, _, _ := strings.Cut(since(time.Hour).sql(), "AS sampled")
	require.NotContains(t, answered, "client_disconnected")
	insert(ended(time.Second, "client_disconnected"))
	require.Len(t, since(time.Hour).rows(), 2, "a new row shows at once")
	require.Equal(t, []string{disconnected, disconnected, disconnected}, since(4*time.Hour).column("event"))

	drops := list("drops").between(now-timegrid.Hour, now)
	require.Empty(t, ask(drops).rows())
	insert(row(now-40*timegrid.Minute, "message.delivery_dropped", "clientid", "a", "reason", "queue_full"))
	now += timegrid.Minute
	require.Len(t, ask(drops).rows(), 1, "a back-fill shows within a minute")
}

func TestACountIsNotCachedByASearchFromBeforeABackFill(t *testing.T) {
	now := at(time.Hour)
	table := recording.FullLinkTable(row(now-30*timegrid.Minute, disconnected, "clientid", "a"), row(now-timegrid.Second, connected, "clientid", "a"))
	database := newDatabase(t, table)
	ask, ended := asker(t, connectTo(t, database.Config()), cached(1<<20, &now)), total("disconnects", "clientid").between(now-timegrid.Hour, now)
	require.Len(t, ask(list("disconnects").between(now-timegrid.Hour, now)).rows(), 1)
	table.Rows = []testdb.Row{row(now-40*timegrid.Minute, "client_disconnected", "clientid", "a")}
	require.NoError(t, database.Insert(t.Context(), table))
	require.Equal(t, map[string]any{"a": 2.0}, ask(ended).totals())
}

func TestAScopeHidesAnEventInEverySpellingAndInNone(t *testing.T) {
	table := recording.FullLinkTable(row(second(1), connected, "clientid", "a"), row(second(2), "client_disconnected", "clientid", "a"),
		testdb.Row{testdb.Time: second(3), "clientid": "a"})
	s := open(t, newDatabase(t, table), map[string]any{"scope": filters("event", "!=", disconnected)})
	require.Equal(t, []string{connected}, s.ask(t, list("events")).column("event"))
}

// searchCounter counts the searches for spellings.
type searchCounter struct {
	*db.DB
	searches *int
}

func (database searchCounter) Query(ctx context.Context, statement sqlgen.Expr, read func(db.Row)) error {
	*database.searches += strings.Count(string(statement), " AS spelling ")
	return database.DB.Query(ctx, statement, read)
}

func TestClosedTimeIsSearchedForSpellingsOnceAMinute(t *testing.T) {
	now, searches := at(time.Hour), 0
	ask := asker(t, searchCounter{connectTo(t, public.Config()), &searches}, cached(1<<20, &now))
	ask(list("drops")).valid("drops")
	require.Positive(t, searches)
	searches = 0
	ask(list("disconnects")).valid("disconnects")
	require.Zero(t, searches)
}

func TestAClientThatIsBothEndsOfAMessageCountsOnce(t *testing.T) {
	sent := func(offset float64, from, to string) testdb.Row {
		return row(second(offset), "message.delivered", "from_clientid", from, "clientid", to)
	}
	s := open(t, newDatabase(t, recording.FullLinkTable(sent(1, "a", "a"), sent(2, "a", "b"), sent(3, "b", "a"), sent(4, "b", "b"))), nil)
	require.Equal(t, 3.0, s.ask(t, total("events").where("client", "=", "a")).value())
	require.Equal(t, 2.0, s.ask(t, total("events").where("client", "=", "a").where("client", "prefix", "b")).value())
	require.Equal(t, 1.0, s.ask(t, total("events").where("client", "!=", "a")).value())
}
