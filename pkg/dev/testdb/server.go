// Package testdb runs a throw-away database on loopback for the demo and the tests: GreptimeDB if GREPTIME_BIN names
// its binary, and PostgreSQL otherwise.
package testdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Host is the only address on which a server listens.
const Host = "127.0.0.1"

const (
	user      = "audit"
	startTime = 90 * time.Second
)

// Server is a running database server.
type Server struct {
	Dialect sqlgen.Dialect
	Port    int
	// CACert is the PEM certificate that the server signed itself, if it was started with TLS.
	CACert string

	password string
	folder   string
	httpPort int
	// command makes the server's process, on each start.
	command func() *exec.Cmd
	// home is the database that exists from the start.
	home    string
	process *exec.Cmd
	exited  chan struct{}
}

// Start runs a server without TLS.
func Start(ctx context.Context) (*Server, error) { return start(ctx, false) }

// StartTLS runs a server that accepts encrypted connections only.
func StartTLS(ctx context.Context) (*Server, error) { return start(ctx, true) }

func start(ctx context.Context, withTLS bool) (_ *Server, err error) {
	s := &Server{password: rand.Text()}
	if s.folder, err = os.MkdirTemp("", "emqx-audit-db-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if s.Port, err = FreePort(); err != nil {
		return nil, err
	}
	if withTLS {
		if err := s.writeCertificate(); err != nil {
			return nil, err
		}
	}
	if binary := os.Getenv("GREPTIME_BIN"); binary != "" {
		err = s.prepareGreptimeDB(binary)
	} else {
		err = s.preparePostgreSQL(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s, s.launch(ctx)
}

func (s *Server) path(name string) string { return filepath.Join(s.folder, name) }

func (s *Server) launch(ctx context.Context) error {
	log, err := os.Create(s.path("server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process, exited := s.command(), make(chan struct{})
	process.Stdout, process.Stderr, process.Dir = log, log, s.folder
	endWithParent(process)
	if err := process.Start(); err != nil {
		return fmt.Errorf("cannot start the database: %w", err)
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // Its log says why it ended.
		close(exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for {
		err := s.Database(s.home).Exec(ctx, "SELECT 1")
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-exited:
		case <-ctx.Done():
		}
		output, readErr := os.ReadFile(log.Name())
		return fmt.Errorf("the database did not start: %w\n%s", errors.Join(err, readErr), output)
	}
}

// Restart ends the server's process and starts it again, with the same data and port.
func (s *Server) Restart(ctx context.Context) error {
	s.halt()
	return s.launch(ctx)
}

// Stop ends the server and deletes its data.
func (s *Server) Stop() {
	s.halt()
	_ = os.RemoveAll(s.folder) // It is a temporary folder.
}

func (s *Server) halt() {
	if s.process == nil {
		return
	}
	if s.process.Process.Signal(os.Interrupt) == nil {
		select {
		case <-s.exited:
		case <-time.After(10 * time.Second):
		}
	}
	_ = s.process.Process.Kill() // It has usually ended by now.
	<-s.exited
	s.process = nil
}

// FreePort finds a loopback port on which nothing listens.
func FreePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(Host)})
	if err != nil {
		return 0, err
	}
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), listener.Close()
}
