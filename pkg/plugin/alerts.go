package plugin

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/alerting"
)

// recordAlert keeps how a rule's query ended. Where Grafana does not name the rule, the query's own text tells it apart.
func (d *Datasource) recordAlert(headers map[string]string, question string, asked backend.DataQuery, err error) {
	name, _ := url.QueryUnescape(headers["http_X-Rule-Name"])
	uid := headers["http_X-Rule-Uid"]
	key := cmp.Or(uid, fmt.Sprintf("%x", sha256.Sum256(asked.JSON))) + " " + asked.RefID
	d.failures.Record(key, alerting.Failure{Rule: cmp.Or(name, question), At: d.now(), MayBePreview: uid == ""}, err)
}
