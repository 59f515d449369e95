package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/connstring"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapping"
)

// savedSettings is the public format of jsonData.
type savedSettings struct {
	Host           lenient.Text    `json:"host"`
	Database       lenient.Text    `json:"database"`
	User           lenient.Text    `json:"user"`
	TLSMode        lenient.Text    `json:"tlsMode"`
	Table          lenient.Text    `json:"table"`
	Scope          json.RawMessage `json:"scope"`
	Columns        json.RawMessage `json:"columns"`
	TimeoutSeconds lenient.Text    `json:"timeoutSeconds"`
	MaxConnections lenient.Text    `json:"maxConnections"`
	RowLimit       lenient.Text    `json:"rowLimit"`
	PayloadLength  lenient.Text    `json:"payloadLength"`
	AllowRawSQL    lenient.Text    `json:"allowRawSql"`
	CacheMegabytes lenient.Text    `json:"cacheMegabytes"`
	StateMegabytes lenient.Text    `json:"stateMegabytes"`
	LateSeconds    lenient.Text    `json:"lateSeconds"`
	UseProxy       lenient.Text    `json:"enableSecureSocksProxy"`
	ProxyUser      lenient.Text    `json:"secureSocksProxyUsername"`
}

// settings are checked, and have their defaults.
type settings struct {
	connection    db.Config
	table         string
	rowLimit      int
	payloadLength int
	cacheBytes    int64
	stateBytes    int64
	late          time.Duration
	allowRawSQL   bool
	scope         []filter.Condition
	savedScope    json.RawMessage
	mappings      []mapping.Mapping
	useProxy      bool
	proxyUser     string
	// warnings are about settings that were understood but have no effect.
	warnings []string
}

const (
	defaultDatabase       = "public"
	defaultTimeoutSeconds = 60
	defaultMaxConnections = 4
	defaultRowLimit       = 10_000
	defaultCacheMegabytes = 128
	defaultStateMegabytes = 512
	defaultLateSeconds    = 360

	mostSeconds     = 86_400
	mostConnections = 100
	mostRows        = 1_000_000
	// mostPayload is MQTT's own limit.
	mostPayload = 256 << 20
)

// parseSettings gives the settings that are right beside the errors of the others, since Set-up needs only some.
func parseSettings(instance backend.DataSourceInstanceSettings) (settings, error) {
	var saved savedSettings
	if len(instance.JSONData) > 0 {
		if err := lenient.Unmarshal(instance.JSONData, &saved); err != nil {
			return settings{}, fmt.Errorf("the settings cannot be read (%w): correct jsonData", err)
		}
	}
	scope, scopeErr := parseScope(saved.Scope)
	mappings, mappingsErr := mapping.Parse(saved.Columns)
	host, hostErr := parseHost(saved.Host)
	tlsMode, tlsErr := lenient.ChooseName("tlsMode", saved.TLSMode, db.VerifyFull, db.Require, db.Disable)
	timeout, timeoutErr := saved.TimeoutSeconds.Seconds("timeoutSeconds", 0, mostSeconds)
	connections, connectionsErr := saved.MaxConnections.Positive("maxConnections", defaultMaxConnections, mostConnections)
	rowLimit, rowsErr := saved.RowLimit.Positive("rowLimit", defaultRowLimit, mostRows)
	payloadLength, payloadErr := saved.PayloadLength.Int("payloadLength", 0, mostPayload)
	rawSQL, rawErr := saved.AllowRawSQL.Bool("allowRawSql")
	useProxy, proxyErr := saved.UseProxy.Bool("enableSecureSocksProxy")
	cacheMegabytes, cacheErr := saved.CacheMegabytes.Int("cacheMegabytes", defaultCacheMegabytes, math.MaxInt32)
	stateMegabytes, stateErr := saved.StateMegabytes.Positive("stateMegabytes", defaultStateMegabytes, math.MaxInt32)
	lateSeconds, lateErr := saved.LateSeconds.Seconds("lateSeconds", defaultLateSeconds, math.MaxInt32)

	secrets := instance.DecryptedSecureJSONData
	parsed := settings{
		connection: db.Config{
			Host: host.Host, Port: host.Port, TLSMode: tlsMode,
			Database: cmp.Or(saved.Database.Trimmed(), host.Database, defaultDatabase),
			User:     cmp.Or(saved.User.Trimmed(), host.User),
			Password: secrets["password"],
			CACert:   strings.TrimSpace(secrets["tlsCACert"]), ClientCert: strings.TrimSpace(secrets["tlsClientCert"]), ClientKey: strings.TrimSpace(secrets["tlsClientKey"]),
			MaxConnections: connections, Timeout: time.Duration(cmp.Or(timeout, defaultTimeoutSeconds)) * time.Second,
		},
		table: saved.Table.Trimmed(), rowLimit: rowLimit, payloadLength: payloadLength,
		cacheBytes: int64(cacheMegabytes) << 20, stateBytes: int64(stateMegabytes) << 20, late: time.Duration(lateSeconds) * time.Second,
		allowRawSQL: rawSQL, scope: scope, mappings: mappings, useProxy: useProxy, proxyUser: saved.ProxyUser.Trimmed(),
	}
	if scope != nil {
		parsed.savedScope = saved.Scope
	}
	parsed.warnings = unusedParts(host, parsed.connection)
	if rawSQL && scope != nil {
		parsed.warnings = append(parsed.warnings, "Allow raw SQL has no effect, as raw SQL could read outside the scope.")
	}
	return parsed, errors.Join(scopeErr, mappingsErr, hostErr, tlsErr, timeoutErr, connectionsErr, rowsErr, payloadErr, rawErr, proxyErr, cacheErr, stateErr, lateErr)
}

// parseHost refuses a password, since Grafana shows jsonData to every viewer.
func parseHost(saved lenient.Text) (connstring.Parts, error) {
	host, err := connstring.Parse(string(saved))
	if host.Password != "" {
		return connstring.Parts{}, errors.New("the host holds a password, which every viewer can read: change that password in the database, " +
			"put the new one in Password (secureJsonData.password in a provisioning file), and leave only name:port as the host")
	}
	return host, err
}

// unusedParts is about a connection string that provisioning has given as the host. The other settings win over it.
func unusedParts(host connstring.Parts, used db.Config) (warnings []string) {
	for _, part := range []struct{ label, named, used string }{
		{"TLS mode", string(host.TLSMode), string(used.TLSMode)}, {"Database", host.Database, used.Database}, {"User", host.User, used.User},
	} {
		if part.named != "" && part.named != part.used {
			warnings = append(warnings, fmt.Sprintf("the connection string in Host says %q, but %s is %q, and that is what is used. Make them agree.", part.named, part.label, part.used))
		}
	}
	return warnings
}

// refuseRawSQL is nil where raw SQL may run.
func (s settings) refuseRawSQL() error {
	switch {
	case s.scope != nil:
		return errors.New("raw SQL is off in a data source with a scope: ask another question, or use a data source without one")
	case !s.allowRawSQL:
		return errors.New("raw SQL is off in this data source: ask another question, or turn on Allow raw SQL in its settings")
	}
	return nil
}
