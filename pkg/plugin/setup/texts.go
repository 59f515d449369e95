package setup

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/provisioning"
)

// The files' parts for the main table. The companion's texts are made from these too, and a test holds the rest of the files to them.
var (
	shippedDefinition = provisioning.Table[:strings.Index(provisioning.Table, ";")+1]
	shippedBroker     = strings.Split(provisioning.Broker, "# ---- ")[0]
)

// brokerSetting is the last value that the broker's file gives a key. The file is built in, so it always has one.
func brokerSetting(key string) string {
	found := regexp.MustCompile(`(?m)^ +`+key+` = (?:"(.*)"|(\S+))`).FindAllStringSubmatch(shippedBroker, -1)
	last := found[len(found)-1]
	return last[1] + last[2]
}

// shippedTable is the table's name in both files.
const shippedTable = "emqx_full_link_events"

var ttlOption = regexp.MustCompile(`'ttl'='\w+'`)

// forever stands for the days of a table that has no TTL.
const forever = math.MaxInt

func ttlOf(days int) string {
	if days == forever {
		return "'ttl'='forever'"
	}
	return fmt.Sprintf("'ttl'='%dd'", days)
}

// target is a table as the broker must write to it.
type target struct {
	name, timeColumn string
	// eventRole is blank for a new table.
	eventRole db.Role
	// namesTopics is set if its rows say which topics are recorded.
	namesTopics bool
}

const topicsColumn = string(event.RecordedTopics)

func (t target) definition(days int) string {
	changes := []string{shippedTable, t.name, strconv.Quote(brokerSetting("ts_column")), strconv.Quote(t.timeColumn)}
	if t.eventRole == db.Field {
		changes = append(changes, ",\n  PRIMARY KEY (\"event\")", "")
	}
	if t.namesTopics {
		changes = append(changes, `"correlation_data" STRING`, `"correlation_data" STRING,`+"\n  "+strconv.Quote(topicsColumn)+" STRING")
	}
	return ttlOption.ReplaceAllLiteralString(strings.NewReplacer(changes...).Replace(shippedDefinition), ttlOf(days))
}

// definedColumn matches a line of the table's definition, but not that of its time index.
var definedColumn = regexp.MustCompile(`(?m)^  ("(\w+)" (?:STRING|BIGINT|BOOLEAN))`)

// missingColumns gives the name and type of each column of the definition that a table lacks.
func (t target) missingColumns(table db.Table) (columns []string) {
	for _, column := range definedColumn.FindAllStringSubmatch(t.definition(forever), -1) {
		if _, present := table.Columns[column[2]]; !present {
			columns = append(columns, column[1])
		}
	}
	return columns
}

// alterations bring a table that exists in line with the definition, but for its key and indexes. At 0 days its TTL stays.
func (t target) alterations(table db.Table, days int) (statements []string) {
	alter := func(change string) {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s %s;", table.Name, change))
	}
	for _, column := range t.missingColumns(table) {
		alter("ADD COLUMN " + column)
	}
	if days > 0 && days != daysKept(table) {
		alter("SET " + ttlOf(days))
	}
	if table.Overwrites {
		alter("SET 'append_mode'='true'")
	}
	return statements
}

// daysKept rounds a table's TTL up.
func daysKept(table db.Table) int {
	if table.TTL == 0 {
		return forever
	}
	return int((table.TTL + day - 1) / day)
}

// writeSyntax sends the event as a tag, unless the table keeps it as a field.
func (t target) writeSyntax() string {
	start := t.name + ",event=${event} "
	if t.eventRole == db.Field {
		start = t.name + " event=${event},"
	}
	_, rest, _ := strings.Cut(brokerSetting("write_syntax"), " ")
	if t.namesTopics {
		rest = strings.Replace(rest, " ", ","+topicsColumn+"=${"+topicsColumn+"} ", 1)
	}
	return start + rest
}

var ruleText = regexp.MustCompile(`(?s)"""~(.*)~"""`)

// aboutNoMessage keeps the rows that are recorded whatever their topic, since FROM chooses the publishes alone. Every
// event about a message has an id, but for the check that allows its publish.
const aboutNoMessage = "(is_null(id) AND (event != 'client.check_authz_complete' OR action != 'publish' OR result != 'allow'))"

func (c Choices) ruleSQL() string {
	var quoted, matches []string
	for _, topic := range c.Topics {
		quoted, matches = append(quoted, `"`+topic+`"`), append(matches, "topic =~ '"+topic+"'")
	}
	sql := strings.NewReplacer("\n    ", "\n", "0 AS payload_limit", strconv.Itoa(c.PayloadBytes)+" AS payload_limit", `"#"`, strings.Join(quoted, ", ")).
		Replace(ruleText.FindStringSubmatch(shippedBroker)[1])
	if c.limitsTopics() {
		// No topic has a quote or a backslash, so this is JSON.
		sql = strings.Replace(sql, "\nFROM\n", ",\n  '["+strings.Join(quoted, ",")+"]' AS "+topicsColumn+"\nFROM\n", 1)
		sql += "WHERE\n  " + aboutNoMessage + "\n  OR " + strings.Join(matches, " OR ")
	}
	return strings.TrimSpace(sql)
}

// companionRuleSQL needs no WHERE: none of its events has an id, so aboutNoMessage keeps them all in the main table too.
func (c Choices) companionRuleSQL() string {
	c.Topics = []string{everyTopic}
	selected, _, _ := strings.Cut(c.ruleSQL(), "\nFROM\n")
	var topics []string
	for _, name := range slices.Sorted(slices.Values(event.StateChanges.Names())) {
		topics = append(topics, `"$events/`+strings.ReplaceAll(name, ".", "/")+`"`)
	}
	return selected + "\nFROM\n  " + strings.Join(topics, ", ")
}

func (c Choices) limitsTopics() bool { return !slices.Contains(c.Topics, everyTopic) }

// AlertRules is the file of alert rules, for the data source with this uid in this organisation.
func AlertRules(uid string, orgID int64) string {
	return strings.NewReplacer(
		"orgId: 1\n", fmt.Sprintf("orgId: %d\n", orgID),
		"datasourceUid: emqx-audit\n", "datasourceUid: "+strconv.Quote(uid)+"\n",
		"var-datasource=emqx-audit", fmt.Sprintf("orgId=%d&var-datasource=%s", orgID, uid),
	).Replace(provisioning.AlertRules)
}
