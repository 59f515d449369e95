package faults

import (
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	socks "github.com/grafana/grafana-plugin-sdk-go/backend/proxy"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// privateName is known only at the proxy's far end.
const privateName = "tables.private.invalid"

// acceptSOCKS reads a SOCKS 5 greeting, login and request for a name. What a client fails to send is read as zeros.
func acceptSOCKS(client net.Conn) (login, target string) {
	read := func(n int) []byte {
		got := make([]byte, n)
		_, _ = io.ReadFull(client, got)
		return got
	}
	counted := func() []byte { return read(int(read(1)[0])) }
	read(1)
	counted()
	pass(client, []byte{5, 2})
	read(1)
	login = fmt.Sprintf("%s:%s", counted(), counted())
	pass(client, []byte{1, 0})
	read(4)
	return login, fmt.Sprintf("%s:%d", counted(), binary.BigEndian.Uint16(read(2)))
}

// secureSOCKS lets one login reach privateName, which it takes to mean the address. It gives Grafana's settings for it.
func secureSOCKS(t *testing.T, authority *identity, address string) *config.GrafanaCfg {
	secure, grafana := issue(authority, "proxy.invalid").serverConfig(authority), issue(authority, "grafana")
	proxy := serve(t, func(client net.Conn) {
		client = tls.Server(client, secure)
		const succeeded, notAllowed = 0, 2
		reply := func(code byte) { pass(client, []byte{5, code, 0, 1, 0, 0, 0, 0, 0, 0}) }
		if login, target := acceptSOCKS(client); login != "public:proxy-password" || target != privateName+":4003" {
			reply(notAllowed)
			return
		}
		upstream, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer upstream.Close()
		reply(succeeded)
		go func() {
			defer client.Close()
			_, _ = io.Copy(client, upstream)
		}()
		_, _ = io.Copy(upstream, client)
	})
	return config.NewGrafanaCfg(map[string]string{
		socks.PluginSecureSocksProxyEnabled: "true", socks.PluginSecureSocksProxyProxyAddress: proxy.address,
		socks.PluginSecureSocksProxyServerName: "proxy.invalid", socks.PluginSecureSocksProxyRootCAsContents: authority.certificate,
		socks.PluginSecureSocksProxyClientCertContents: grafana.certificate, socks.PluginSecureSocksProxyClientKeyContents: grafana.key,
	})
}

func TestTheSecureSOCKSProxy(t *testing.T) {
	authority := issue(nil, "ours")
	database := newTLSProxy(t, public, issue(authority, privateName).serverConfig(nil))
	grafana := config.WithGrafanaConfig(t.Context(), secureSOCKS(t, authority, database.address))
	through := func(host string, enabled any) source {
		settings := settingsOf(public, object{"host": host, "tlsMode": "verify-full", "enableSecureSocksProxy": enabled, "timeoutSeconds": 120})
		settings.DecryptedSecureJSONData["tlsCACert"] = authority.certificate
		settings.DecryptedSecureJSONData["secureSocksProxyPassword"] = "proxy-password"
		opened := must(plugin.NewInstance(grafana, settings)).(*plugin.Datasource)
		t.Cleanup(opened.Dispose)
		return source{opened}
	}
	through(privateName, true).requireWorking(t)

	// Provisioning writes a string. Stopping a statement takes a second connection, which must find the same way.
	_, cancel := through(privateName, "true").start(t, endless("far_away"))
	awaitRunning(t, "far_away", 1)
	cancel()
	awaitRunning(t, "far_away", 0)

	refused := through(net.JoinHostPort(privateName, "1"), true).health(t)
	require.Equal(t, backend.HealthStatusError, refused.Status)
	require.Contains(t, refused.Message, "through the secure SOCKS proxy")
	require.NotContains(t, refused.Message, "proxy-password")
}

func TestTheProxySwitchWarnsWhereGrafanaHasNone(t *testing.T) {
	result := open(t, public, object{"enableSecureSocksProxy": true}).health(t)
	require.Equal(t, backend.HealthStatusOk, result.Status)
	require.Contains(t, result.Message, "The connection is direct")
}
