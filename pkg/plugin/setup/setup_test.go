package setup

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/layout"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/provisioning"
)

func steps(t *testing.T, typed url.Values, existing ...mapper.Table) []Step {
	choices, err := ParseChoices(typed)
	require.NoError(t, err)
	all, err := choices.Steps(Destination{Host: "::1", Tables: existing})
	require.NoError(t, err)
	return all
}

// mainSteps is the number of steps before the companion's.
const mainSteps = 4

func values(t *testing.T, typed url.Values, existing ...mapper.Table) map[string]string {
	return valuesOf(t, steps(t, typed, existing...)[:mainSteps])
}

func valuesOf(t *testing.T, some []Step) map[string]string {
	byLabel := map[string]string{}
	for _, step := range some {
		for _, entry := range step.Entries {
			require.NotEmpty(t, entry.Value+entry.Hint, entry.Label)
			byLabel[entry.Label] = entry.Value
		}
	}
	return byLabel
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTheDefaultsAreTheProvisionedFiles(t *testing.T) {
	got := values(t, url.Values{"broker": {"selfhosted"}})
	require.True(t, strings.HasPrefix(provisioning.Table, got["Table definition"]+"\n"))
	require.Contains(t, words(provisioning.Broker), `sql = """~ `+words(got["SQL Editor"])+` ~"""`)
	require.Contains(t, provisioning.Broker, `write_syntax = "`+got["Write Syntax"]+"\"\n")
	require.Subset(t, got, map[string]string{
		"Database": "public", "Server Host": "[::1]:4001", "Custom Timestamp Column Name": "timestamp", "Time Precision": "millisecond",
		"Max Batch Size": "100", "Request TTL": "5m", "Buffer Pool Size": "4", "Max Buffer Queue Size": "64MB", "Health Check Interval": "5s",
	})
}

func TestTheCloudsConnectorGetsItsOwnValuesAndSaysWhatItLoses(t *testing.T) {
	require.Subset(t, values(t, nil), map[string]string{"Max Batch Size": "1000", "Health Check Interval": "1s", "Buffer Pool Size": "4", "Max Buffer Queue Size": "64MB"})
	cloud, selfHosted := steps(t, nil), fmt.Sprint(steps(t, url.Values{"broker": {SelfHosted}}))
	require.Contains(t, cloud[1].Entries, Entry{Label: "Health Check Interval", Value: "1s", Hint: cloud[1].Entries[3].Hint})
	for _, said := range []string{"both read and write", "drops a batch that fails", "6.0.3, 6.1.2, 6.1.3, 6.2.1 and 6.2.2"} {
		require.Contains(t, fmt.Sprint(cloud), said)
	}
	require.NotContains(t, fmt.Sprint(cloud), "outlast")
	require.Contains(t, selfHosted, "outlast")
	require.Contains(t, selfHosted, "6.0.1 and later")
}

func TestTheStepsFitATableThatExists(t *testing.T) {
	article := db.Table{Name: "emqx_full_link_events", TimeColumn: "ts", Columns: map[string]db.ColumnType{}, Roles: map[string]db.Role{"event": db.Field}, Overwrites: true}
	for column := range strings.FieldsSeq(`event clientid username peername sockname node topic id from_clientid from_username qos payload reason reason_code
		action result authz_source keepalive clean_start expiry_interval connected_at disconnected_at publish_received_at client_attrs`) {
		article.Columns[column] = db.TextColumn
	}
	got := values(t, url.Values{"retentionDays": {"30 days"}}, mapper.Table{Table: article, Layout: layout.FullLink})
	require.True(t, strings.HasPrefix(got["Write Syntax"], "emqx_full_link_events event=${event},clientid="), got["Write Syntax"])
	require.Equal(t, "ts", got["Custom Timestamp Column Name"])
	require.Equal(t, `ADD COLUMN "retain" BOOLEAN; ADD COLUMN "dup" BOOLEAN; ADD COLUMN "proto_ver" BIGINT; ADD COLUMN "payload_size" BIGINT; ADD COLUMN "correlation_data" STRING; SET 'ttl'='30d'; SET 'append_mode'='true';`,
		words(strings.ReplaceAll(got["Changes to the table"], "ALTER TABLE emqx_full_link_events", "")))
	require.NotContains(t, values(t, nil, mapper.Table{Table: article, Layout: layout.FullLink})["Changes to the table"], "ttl", "no retention was chosen, so no row may be deleted")

	_, err := Choices{Table: article.Name}.Steps(Destination{Tables: []mapper.Table{{Table: article, Layout: layout.All[1]}}})
	require.Contains(t, lenient.Problems(err)["table"], "lifecycle layout")
	_, err = Choices{Table: "events"}.Steps(Destination{Tables: []mapper.Table{{Table: db.Table{Name: "Events"}, Layout: layout.FullLink}}})
	require.Contains(t, lenient.Problems(err)["table"], "capitals")
}

func TestChoicesAreWrittenIn(t *testing.T) {
	got := values(t, url.Values{"topics": {` "factory/+/temp", $app/#` + "\n\nfactory/+/temp"}, "retentionDays": {" 90d"}, "payloadBytes": {"256"}})
	require.True(t, strings.HasSuffix(got["Table definition"], `WITH ('append_mode'='true', 'ttl'='90d');`))
	rule := words(got["SQL Editor"])
	require.Contains(t, rule, "SELECT 256 AS payload_limit,")
	require.Contains(t, rule, `FROM "factory/+/temp", "$app/#", "$events/client/connected",`)
	require.True(t, strings.HasSuffix(rule, `"$events/message/#" WHERE (is_null(id) AND (event != 'client.check_authz_complete' OR action != 'publish' OR result != 'allow')) `+
		`OR topic =~ 'factory/+/temp' OR topic =~ '$app/#'`), rule)
	require.NotContains(t, values(t, url.Values{"topics": {"#, $app/#"}})["SQL Editor"], "WHERE")

	got = values(t, url.Values{"table": {` "My_Events"`}, "database": {" plant "}, "keepPayloads": {"true"}, "topics": {`"line 1/*, east", b`}})
	require.True(t, strings.HasPrefix(got["Table definition"], "CREATE TABLE IF NOT EXISTS my_events ("))
	require.True(t, strings.HasPrefix(got["Write Syntax"], "my_events,event=${event} clientid="))
	require.Equal(t, "plant", got["Database Name"])
	require.Contains(t, words(got["SQL Editor"]), "SELECT 256 AS payload_limit,")
	require.Contains(t, words(got["SQL Editor"]), `FROM "line 1/*, east", "b", "$events`)
}

func TestTheRetentionTakesAnyUnit(t *testing.T) {
	for typed, want := range map[string]int{"30": 30, "30 Days": 30, "2w": 14, "72h": 3, "36h": 2, "36500": 36_500} {
		choices, err := ParseChoices(url.Values{"retentionDays": {typed}})
		require.NoError(t, err, typed)
		require.Equal(t, want, choices.RetentionDays, typed)
	}
}

func TestAChoiceThatCannotBeFollowedSaysWhy(t *testing.T) {
	for typed, want := range map[string][2]string{
		"retentionDays=0":                  {"retentionDays", "from 1"},
		"retentionDays=6m":                 {"retentionDays", "from 1"},
		"retentionDays=d":                  {"retentionDays", "from 1"},
		"topics=factory/*":                 {"topics", "factory/#"},
		"topics=a/b c/d":                   {"topics", "commas"},
		"topics=a/b%3Bc/d":                 {"topics", "commas"},
		"keepPayloads=true&payloadBytes=0": {"payloadBytes", "turn Keep payloads off"},
		"table=my-events":                  {"table", "letters, digits and _"},
	} {
		parsed, err := url.ParseQuery(typed)
		require.NoError(t, err)
		_, err = ParseChoices(parsed)
		require.Contains(t, lenient.Problems(err)[want[0]], want[1], typed)
	}
}

func TestWrongChoicesAreMarked(t *testing.T) {
	for _, topic := range []string{"a/#/b", "a+", `a"b`, "it's", `a\`, "$share/g/a", "$events/#"} {
		_, err := ParseChoices(url.Values{"topics": {topic}, "retentionDays": {"a week"}, "payloadBytes": {"-1"}, "broker": {"serverless"}})
		require.Len(t, lenient.Problems(err), 4, topic)
	}
}

func TestTheAlertRulesAskThisDataSourceAlone(t *testing.T) {
	var file struct {
		Groups []struct {
			OrgID int `yaml:"orgId"`
			Rules []struct {
				Annotations map[string]string
				Data        []map[string]any
			}
		}
	}
	// YAML would take this uid for a number.
	require.NoError(t, yaml.Unmarshal([]byte(AlertRules("1e3", 7)), &file))
	require.Equal(t, 7, file.Groups[0].OrgID)
	require.Len(t, file.Groups[0].Rules, strings.Count(provisioning.AlertRules, "- uid: "))
	for _, rule := range file.Groups[0].Rules {
		require.Regexp(t, `orgId=7&var-datasource=1e3(&|$)`, rule.Annotations["dashboard_url"])
		require.Equal(t, "1e3", rule.Data[0]["datasourceUid"])
		for _, query := range rule.Data {
			require.Contains(t, []any{"1e3", "__expr__"}, query["datasourceUid"])
		}
	}
}
