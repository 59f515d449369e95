package setup

import (
	"maps"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/provisioning"
)

const (
	shippedCompanion = shippedTable + mapper.CompanionSuffix
	fourEvents       = `"$events/client/connected", "$events/client/disconnected", "$events/session/subscribed", "$events/session/unsubscribed"`
)

func companionValues(t *testing.T, typed url.Values, existing ...mapper.Table) map[string]string {
	return valuesOf(t, steps(t, typed, existing...)[mainSteps:])
}

// defined is a table as Set-up makes it.
func defined(name string, ttl time.Duration) mapper.Table {
	table := db.Table{Name: name, Identity: "1", TimeColumn: "timestamp", TTL: ttl, Columns: map[string]db.ColumnType{}, Roles: map[string]db.Role{"event": db.Tag}}
	for _, column := range definedColumn.FindAllStringSubmatch(provisioning.Table, -1) {
		table.Columns[column[2]] = db.TextColumn
	}
	return mapper.Table{Table: table, Layout: layout.FullLink}
}

func TestTheFilesHoldTheCompanionThatSetUpMakes(t *testing.T) {
	typed := url.Values{"broker": {SelfHosted}}
	main, companion := values(t, typed), companionValues(t, typed)
	statements := regexp.MustCompile(`(?m)^--.*\n`).ReplaceAllString(provisioning.Table, "")
	require.Equal(t, main["Table definition"]+"\n\n"+companion["Table definition"]+"\n", statements)
	require.Contains(t, companion["Table definition"], `WITH ('append_mode'='true', 'ttl'='400d');`)

	block := func(key string) string {
		return words(regexp.MustCompile(`(?ms)^` + key + ` \{(.*?)^\}`).FindStringSubmatch(provisioning.Broker)[1])
	}
	require.Equal(t, strings.Replace(block("actions.greptimedb.audit"), main["Write Syntax"], companion["Write Syntax"], 1),
		block("actions.greptimedb.audit_connections"))
	require.Equal(t, `actions = ["greptimedb:audit_connections"] sql = """~ `+words(companion["SQL Editor"])+` ~"""`, block("rule_engine.rules.audit_connections"))
}

func TestTheCompanionGetsTheMainRulesRowsOfFourEvents(t *testing.T) {
	for _, typed := range []url.Values{nil, {"topics": {"factory/#"}, "keepPayloads": {"true"}, "table": {"mine"}, "broker": {SelfHosted}}} {
		// The companion's four events are recorded whatever the topics.
		everyTopic := maps.Clone(typed)
		delete(everyTopic, "topics")
		main, companion := values(t, everyTopic), companionValues(t, typed)
		selected, _, _ := strings.Cut(main["SQL Editor"], "FROM")
		require.Equal(t, words(selected+"FROM "+fourEvents), words(companion["SQL Editor"]))
		require.Equal(t, strings.Replace(main["Write Syntax"], ",", "_connections,", 1), companion["Write Syntax"])
		require.Equal(t, strings.NewReplacer(" (\n", "_connections (\n", "'7d'", "'400d'").Replace(main["Table definition"]), companion["Table definition"])
		require.Equal(t, main["Max Batch Size"], companion["Max Batch Size"])
	}
}

func TestTheCompanionKeepsRowsNoShorterThanItsTable(t *testing.T) {
	unseen := defined(shippedTable, 0)
	unseen.Identity = ""
	for name, c := range map[string]struct {
		days     string
		existing []mapper.Table
		want     string
	}{
		"chosen":            {"1000", nil, "1000d"},
		"existing":          {"", []mapper.Table{defined(shippedTable, 500*day+time.Hour)}, "501d"},
		"to be shortened":   {"30", []mapper.Table{defined(shippedTable, 500*day)}, "400d"},
		"without a TTL":     {"", []mapper.Table{defined(shippedTable, 0)}, "forever"},
		"of an unknown TTL": {"", []mapper.Table{unseen}, "400d"},
	} {
		require.Contains(t, companionValues(t, url.Values{"retentionDays": {c.days}}, c.existing...)["Table definition"], "'ttl'='"+c.want+"'", name)
	}

	changes := func(days string, kept time.Duration) string {
		return companionValues(t, url.Values{"retentionDays": {days}}, defined(shippedTable, 7*day), defined(shippedCompanion, kept))["Changes to the table"]
	}
	require.Equal(t, "ALTER TABLE "+shippedCompanion+" SET 'ttl'='500d';", changes("500", 400*day))
	require.Empty(t, changes("30", 90*day)+changes("", 900*day)+changes("500", 0), "a companion that outlasts its table is left alone")
}

func TestTheCompanionFitsTheTablesThatExist(t *testing.T) {
	article := defined(shippedTable, 7*day)
	article.TimeColumn, article.Roles["event"] = "ts", db.Field
	got := companionValues(t, nil, article)
	require.Contains(t, got["Table definition"], `"ts" TIMESTAMP TIME INDEX`)
	require.Contains(t, got["Table definition"], "\"correlation_data\" STRING\n) WITH")
	require.True(t, strings.HasPrefix(got["Write Syntax"], shippedCompanion+" event=${event},clientid="), got["Write Syntax"])

	made := defined(shippedCompanion, 0)
	require.Contains(t, steps(t, nil, article, made)[mainSteps].Where, "the connector names ts for both tables")
	made.TimeColumn, made.Overwrites = "ts", true
	delete(made.Columns, "qos")
	got = companionValues(t, nil, article, made)
	require.True(t, strings.HasPrefix(got["Write Syntax"], shippedCompanion+",event=${event} "), got["Write Syntax"])
	require.Equal(t, `ADD COLUMN "qos" BIGINT; SET 'append_mode'='true';`,
		words(strings.ReplaceAll(got["Changes to the table"], "ALTER TABLE "+shippedCompanion, "")))

	made.Layout = layout.All[1]
	require.Empty(t, companionValues(t, nil, article, made), "nothing may be written to a table of another layout")

	made.Layout, made.IsCompanion = layout.FullLink, true
	_, err := Choices{Table: made.Name}.Steps(Destination{Tables: []mapper.Table{article, made}})
	require.Contains(t, lenient.Problems(err)["table"], "is a companion")
}

func TestOnlyWhatIsMissingIsLeftToDo(t *testing.T) {
	left := func(typed url.Values, to Destination) (numbers []int) {
		choices, err := ParseChoices(typed)
		require.NoError(t, err)
		all, err := choices.Steps(to)
		require.NoError(t, err)
		for i, step := range all {
			if !step.IsDone {
				numbers = append(numbers, i+1)
			}
		}
		return numbers
	}
	both := []mapper.Table{defined(shippedTable, 7*day), defined(shippedCompanion, 400*day)}
	require.Equal(t, []int{1, 2, 3, 4, 5, 6, 7}, left(nil, Destination{}))
	require.Equal(t, []int{2, 3, 4, 6, 7}, left(nil, Destination{Tables: both}))
	require.Equal(t, []int{5, 6, 7}, left(nil, Destination{Tables: both[:1], IsWritten: true}))
	complete := Destination{Tables: both, IsWritten: true, IsCopied: true}
	require.Empty(t, left(nil, complete))
	require.Equal(t, []int{1, 3}, left(url.Values{"topics": {"#, $app/#"}, "retentionDays": {"30"}}, complete))
	delete(both[0].Columns, "retain")
	require.Equal(t, []int{1, 3, 4}, left(nil, complete))
}
