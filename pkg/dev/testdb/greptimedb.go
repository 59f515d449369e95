package testdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

const greptimeConfigFile = "config.toml"

// The zone is not UTC, so that a time literal without one would show.
const greptimeConfig = `enable_telemetry = false
default_timezone = "Asia/Kolkata"
user_provider = "static_user_provider:cmd:%[2]s=%[3]s"
[http]
addr = "%[1]s:%[4]d"
[grpc]
bind_addr = "%[1]s:%[5]d"
[mysql]
enable = false
[postgres]
addr = "%[1]s:%[6]d"
[storage]
data_home = %[7]q
[logging]
dir = %[8]q
`

const greptimeTLSConfig = `[postgres.tls]
mode = "require"
cert_path = %q
key_path = %q
`

func (s *Server) prepareGreptimeDB(binary string) error {
	binary, err := exec.LookPath(binary)
	if err != nil {
		return fmt.Errorf("GREPTIME_BIN does not name a program (%w): point it at the greptime binary, or unset it to use PostgreSQL", err)
	}
	binary, pathErr := filepath.Abs(binary)
	httpPort, httpErr := FreePort()
	grpcPort, grpcErr := FreePort()
	if err := errors.Join(pathErr, httpErr, grpcErr); err != nil {
		return err
	}
	config := fmt.Sprintf(greptimeConfig, Host, user, s.password, httpPort, grpcPort, s.Port, s.path("data"), s.path("logs"))
	if s.CACert != "" {
		config += fmt.Sprintf(greptimeTLSConfig, s.path(certificateFile), s.path(keyFile))
	}
	s.Dialect, s.home, s.httpPort = sqlgen.GreptimeDB, "public", httpPort
	s.command = func() *exec.Cmd {
		return exec.Command(binary, "standalone", "start", "--config-file", s.path(greptimeConfigFile))
	}
	return os.WriteFile(s.path(greptimeConfigFile), []byte(config), 0o600)
}

// Reconfigure restarts GreptimeDB with an edited configuration file, which holds its logins and its memory limits.
func (s *Server) Reconfigure(ctx context.Context, edit func(config string) string) error {
	config, err := os.ReadFile(s.path(greptimeConfigFile))
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.path(greptimeConfigFile), []byte(edit(string(config))), 0o600); err != nil {
		return err
	}
	return s.Restart(ctx)
}
