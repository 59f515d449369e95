package plugin

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"golang.org/x/net/proxy"
)

// connectThroughProxy sends every connection through Grafana's secure SOCKS proxy, if Grafana has one.
func (s *settings) connectThroughProxy(instance backend.DataSourceInstanceSettings, grafana *config.GrafanaCfg) error {
	// The SDK reads these two keys itself, but only as a boolean and a string.
	keys := map[string]any{"enableSecureSocksProxy": true}
	if s.proxyUser != "" {
		keys["secureSocksProxyUsername"] = s.proxyUser
	}
	instance.JSONData, _ = json.Marshal(keys) // Booleans and strings always encode.

	const advice = "the secure SOCKS proxy cannot be used (%w): correct secure_socks_datasource_proxy in Grafana's configuration"
	client, err := instance.ProxyClient(config.WithGrafanaConfig(context.Background(), grafana))
	if err != nil {
		return fmt.Errorf(advice, err)
	}
	if !client.SecureSocksProxyEnabled() {
		s.warnings = append(s.warnings, "enableSecureSocksProxy has no effect, as Grafana has no such proxy. The connection is direct.")
		return nil
	}
	dialer, err := client.NewSecureSocksProxyContextDialer()
	if err != nil {
		return fmt.Errorf(advice, err)
	}
	s.connection.Proxy = dialer.(proxy.ContextDialer).DialContext
	return nil
}
