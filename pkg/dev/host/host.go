// Package host starts the built plugin and talks to it over gRPC, as Grafana does.
package host

import (
	"fmt"
	"os/exec"

	"github.com/grafana/grafana-plugin-sdk-go/backend/grpcplugin"
	"github.com/grafana/grafana-plugin-sdk-go/experimental/datasourcetest"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
)

// Plugin is a running plugin process.
type Plugin struct {
	datasourcetest.TestPluginClient
	process *plugin.Client
}

// Start runs the binary.
func Start(binary string) (*Plugin, error) {
	process := plugin.NewClient(&plugin.ClientConfig{
		Cmd: exec.Command(binary),
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion: grpcplugin.ProtocolVersion, MagicCookieKey: grpcplugin.MagicCookieKey, MagicCookieValue: grpcplugin.MagicCookieValue,
		},
		VersionedPlugins: map[int]plugin.PluginSet{grpcplugin.ProtocolVersion: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		Logger:           hclog.NewNullLogger(),
	})
	client, err := process.Client()
	if err != nil {
		process.Kill()
		return nil, fmt.Errorf("cannot start the plugin %s: %w", binary, err)
	}
	conn := client.(*plugin.GRPCClient).Conn
	return &Plugin{process: process, TestPluginClient: datasourcetest.TestPluginClient{
		DataClient: pluginv2.NewDataClient(conn), DiagnosticsClient: pluginv2.NewDiagnosticsClient(conn), ResourceClient: pluginv2.NewResourceClient(conn),
	}}, nil
}

// PID is the process's id.
func (p *Plugin) PID() int { return p.process.ReattachConfig().Pid }

// Stop ends the process.
func (p *Plugin) Stop() { p.process.Kill() }
