package setup

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
	"github.com/mqttaudit/emqx-audit/provisioning"
)

// brokerSetting is the last value that the broker's file gives a key. The file is built in, so it always has one.
func brokerSetting(key string) string {
	found := regexp.MustCompile(`(?m)^ +`+key+` = (?:"(.*)"|(\S+))`).FindAllStringSubmatch(provisioning.Broker, -1)
	last := found[len(found)-1]
	return last[1] + last[2]
}

// shippedTable is the table's name in both files.
const shippedTable = "emqx_full_link_events"

var ttlOption = regexp.MustCompile(`'ttl'='\w+'`)

func ttlOf(days int) string { return fmt.Sprintf("'ttl'='%dd'", days) }

func (c Choices) tableDefinition() string {
	definition := strings.Replace(provisioning.Table, shippedTable, c.Table, 1)
	return strings.TrimSpace(ttlOption.ReplaceAllLiteralString(definition, ttlOf(cmp.Or(c.RetentionDays, defaultRetentionDays))))
}

// definedColumn matches a line of the table's definition, but not that of its time index.
var definedColumn = regexp.MustCompile(`(?m)^  ("(\w+)" (?:STRING|BIGINT|BOOLEAN))`)

// alterations bring a table that exists in line with the definition, but for its key and indexes.
func (c Choices) alterations(table mapper.Table) (statements []string) {
	alter := func(change string) {
		statements = append(statements, fmt.Sprintf("ALTER TABLE %s %s;", c.Table, change))
	}
	for _, column := range definedColumn.FindAllStringSubmatch(provisioning.Table, -1) {
		if _, present := table.Columns[column[2]]; !present {
			alter("ADD COLUMN " + column[1])
		}
	}
	if c.RetentionDays > 0 && table.TTL != time.Duration(c.RetentionDays)*day {
		alter("SET " + ttlOf(c.RetentionDays))
	}
	if table.Overwrites {
		alter("SET 'append_mode'='true'")
	}
	return statements
}

// writeSyntax sends the event as a tag, unless the table keeps it as a field.
func (c Choices) writeSyntax(eventRole db.Role) string {
	start := c.Table + ",event=${event} "
	if eventRole == db.Field {
		start = c.Table + " event=${event},"
	}
	_, rest, _ := strings.Cut(brokerSetting("write_syntax"), " ")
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
		Replace(ruleText.FindStringSubmatch(provisioning.Broker)[1])
	if c.limitsTopics() {
		sql += "WHERE\n  " + aboutNoMessage + "\n  OR " + strings.Join(matches, " OR ")
	}
	return strings.TrimSpace(sql)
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
