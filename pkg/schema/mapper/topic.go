package mapper

import (
	"regexp"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// notPlain matches what LIKE would have to escape, and a filter's wildcards. A # also stands for the slash before it.
var notPlain = regexp.MustCompile(`/?#|[+%_\\]`)

// MayMatch holds for at least the rows whose topic matches a valid MQTT filter. It tests only the filter's plain parts,
// which a column store does far quicker than it matches a regex.
func (r Reader) MayMatch(topicFilter string) sqlgen.Expr {
	topic := r.Value(event.Topic)
	if !strings.ContainsAny(topicFilter, "+#") {
		return sqlgen.In(topic, []sqlgen.Expr{sqlgen.Bind(topicFilter)})
	}
	parts, tests := notPlain.Split(topicFilter, -1), []sqlgen.Expr{topic + " IS NOT NULL"}
	for i, part := range parts {
		if strings.Trim(part, "/") == "" {
			continue
		}
		if i > 0 {
			part = "%" + part
		}
		if i < len(parts)-1 {
			part += "%"
		}
		tests = append(tests, topic+" LIKE "+sqlgen.Bind(part))
	}
	return sqlgen.And(tests...)
}
