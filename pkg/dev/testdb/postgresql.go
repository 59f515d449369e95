package testdb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

func (s *Server) preparePostgreSQL(ctx context.Context) error {
	binaries := findPostgreSQL()
	if binaries == "" {
		return fmt.Errorf("PostgreSQL is not installed: run `%s`", installHint())
	}
	connections := "host"
	if s.CACert != "" {
		connections = "hostssl"
	}
	for name, content := range map[string]string{"password": s.password, "hba.conf": connections + " all all " + Host + "/32 password\n"} {
		if err := os.WriteFile(s.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	asOwner, err := leaveRoot(s.folder)
	if err != nil {
		return err
	}

	initdb := exec.CommandContext(ctx, filepath.Join(binaries, "initdb"), "--pgdata", s.path("data"), "--username", user,
		"--pwfile", s.path("password"), "--auth", "password", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	initdb.Dir = s.folder
	if output, err := asOwner(initdb).CombinedOutput(); err != nil {
		return fmt.Errorf("initdb failed: %w\n%s", err, output)
	}

	// The zone is not UTC, so that a time literal without one would show.
	args := []string{
		"-D", s.path("data"), "-h", Host, "-p", strconv.Itoa(s.Port), "-k", "",
		"-c", "hba_file=" + s.path("hba.conf"), "-c", "timezone=Asia/Kolkata",
		// The tables are small and soon dropped, so these only cost time.
		"-c", "fsync=off", "-c", "full_page_writes=off", "-c", "jit=off", "-c", "autovacuum=off", "-c", "max_parallel_workers_per_gather=0",
	}
	if s.CACert != "" {
		args = append(args, "-c", "ssl=on", "-c", "ssl_cert_file="+s.path(certificateFile), "-c", "ssl_key_file="+s.path(keyFile))
	}
	s.Dialect, s.home = sqlgen.PostgreSQL, "postgres"
	s.command = func() *exec.Cmd { return asOwner(exec.Command(filepath.Join(binaries, "postgres"), args...)) }
	return nil
}
