package faults

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

// stubborn stands in for GreptimeDB. It ignores cancel requests and closed sockets, so a statement with the word "slow"
// runs until it is killed or finish is closed.
type stubborn struct {
	*server
	isReadOnly, listsProcesses bool
	finish                     chan struct{}
	// slow has the channel that kills each such statement, by its process.
	slow              sync.Map
	sessions, started atomic.Int64
}

func (s *stubborn) handle(client net.Conn) {
	wire, id := pgproto3.NewBackend(client, client), fmt.Sprint("frontend/", s.sessions.Add(1))
	if first, _ := wire.ReceiveStartupMessage(); fmt.Sprintf("%T", first) != "*pgproto3.StartupMessage" {
		return
	}
	reply := func(messages ...pgproto3.BackendMessage) {
		for _, message := range append(messages, &pgproto3.ReadyForQuery{TxStatus: 'I'}) {
			wire.Send(message)
		}
		_ = wire.Flush() // A client that has left is not noticed.
	}
	done := &pgproto3.CommandComplete{CommandTag: []byte("SELECT")}
	row := func(cells ...string) {
		columns, values := &pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, len(cells))}, &pgproto3.DataRow{}
		for _, cell := range cells {
			values.Values = append(values.Values, []byte(cell))
		}
		reply(columns, values, done)
	}
	reply(&pgproto3.AuthenticationOk{}, &pgproto3.ParameterStatus{Name: "server_version", Value: "16.3-GreptimeDB-1.0.2"})
	var sql, sought string
	for {
		message, _ := wire.Receive()
		switch message := message.(type) {
		case nil, *pgproto3.Terminate:
			return
		case *pgproto3.Query:
			if s.isReadOnly {
				reply(&pgproto3.ErrorResponse{Severity: "ERROR", Code: "42501"})
				continue
			}
			if kill, found := s.slow.LoadAndDelete(strings.Trim(strings.TrimPrefix(message.String, "KILL "), "'")); found {
				close(kill.(chan struct{}))
			}
			reply(done)
		case *pgproto3.Parse:
			sql = message.Query
		case *pgproto3.Bind:
			if len(message.Parameters) > 0 {
				sought = string(message.Parameters[0])
			}
		case *pgproto3.Sync:
			_, isRunning := s.slow.Load(sought)
			switch isList := strings.Contains(sql, "process_list"); {
			case isList && !s.listsProcesses:
				reply(&pgproto3.ErrorResponse{Severity: "ERROR", Code: "42501"})
			case isList && sought != "" && !isRunning:
				reply(done)
			case strings.Contains(sql, "slow"):
				s.run(id)
				fallthrough
			default:
				row(id, client.RemoteAddr().String())
			}
		}
	}
}

func (s *stubborn) run(id string) {
	kill := make(chan struct{})
	s.slow.Store(id, kill)
	defer s.slow.Delete(id)
	s.started.Add(1)
	select {
	case <-kill:
	case <-s.finish:
	}
}

func (s *stubborn) open(t *testing.T) *db.DB {
	s.finish = make(chan struct{})
	s.server = serve(t, s.handle)
	address := must(net.ResolveTCPAddr("tcp", s.address)).AddrPort()
	database := must(db.Open(db.Config{Host: address.Addr().String(), Port: address.Port(), TLSMode: db.Disable, MaxConnections: 3, Timeout: patience}))
	t.Cleanup(database.Close)
	return database
}

// giveUpOn sends a slow statement, and leaves once it has begun or has had a fair chance to.
func (s *stubborn) giveUpOn(ctx context.Context, database *db.DB, chance time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, chance)
	defer cancel()
	before := s.started.Load()
	go func() {
		for s.started.Load() == before && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	_ = database.Query(ctx, "SELECT 'slow'", func(db.Row) {})
}

func TestStatementsThatCannotBeKilledDoNotPileUp(t *testing.T) {
	for name, c := range map[string]struct{ listsProcesses, isCutOff bool }{
		"listed": {true, false}, "not listed": {false, false}, "a proxy hangs up meanwhile": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &stubborn{isReadOnly: true, listsProcesses: c.listsProcesses}
			database, ctx := s.open(t), t.Context()
			s.giveUpOn(ctx, database, patience)
			s.giveUpOn(ctx, database, patience)
			for i := range 10 {
				if s.giveUpOn(ctx, database, 100*time.Millisecond); c.isCutOff && i == 5 {
					s.dropAll()
				}
			}
			require.EqualValues(t, 2, s.started.Load(), "panels have two of the three connections")
			require.NoError(t, database.Query(db.Urgent(ctx), "SELECT 1", func(db.Row) {}), "alerts keep theirs")

			close(s.finish)
			require.NoError(t, database.Query(ctx, "SELECT 1", func(db.Row) {}), "the places are free once the statements have ended")
		})
	}
}

func TestAStatementThatIsKilledFreesItsPlace(t *testing.T) {
	s := &stubborn{listsProcesses: true}
	database := s.open(t)
	for range 5 {
		s.giveUpOn(t.Context(), database, patience)
	}
	require.EqualValues(t, 5, s.started.Load())
	require.Eventually(t, func() (isIdle bool) {
		for range s.slow.Range {
			return false
		}
		return true
	}, patience, tick)
}
