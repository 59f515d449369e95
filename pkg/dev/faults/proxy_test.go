package faults

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

// The first byte of some of the server's messages.
const (
	dataRow         = 'D'
	commandComplete = 'C'
	emptyQuery      = 'I'
)

// fault stands between one message of the server's and the client. It reports whether later messages still pass.
type fault func(client net.Conn, message []byte) (goOn bool)

func pass(client net.Conn, message []byte) bool {
	_, err := client.Write(message)
	return err == nil
}

// silence loses the rest of a message and all that follows, and leaves the connection open.
func silence(client net.Conn, message []byte) bool {
	pass(client, message[:len(message)/2])
	return false
}

func hangUp(client net.Conn, _ []byte) bool {
	client.Close()
	return false
}

func reset(client net.Conn, message []byte) bool {
	silence(client, message)
	_ = client.(*net.TCPConn).SetLinger(0) // If that fails, the connection is gone already.
	return hangUp(client, message)
}

// when applies a fault to the messages that pass a test, and signals each time.
func when(test func(message []byte) bool, then fault) (fault, <-chan struct{}) {
	struck := make(chan struct{}, 1000)
	return func(client net.Conn, message []byte) bool {
		if !test(message) {
			return pass(client, message)
		}
		select {
		case struck <- struct{}{}:
		default:
		}
		return then(client, message)
	}, struck
}

func rowWith(text string) func([]byte) bool {
	return func(message []byte) bool { return message[0] == dataRow && bytes.Contains(message, []byte(text)) }
}

func nth(n int) func([]byte) bool {
	var seen atomic.Int64
	return func([]byte) bool { return seen.Add(1) == int64(n+1) }
}

// server hands each loopback connection to a function, and counts them.
type server struct {
	address      string
	opened, open atomic.Int64
	clients      sync.Map
}

func serve(t *testing.T, handle func(net.Conn)) *server {
	listener, err := net.Listen("tcp", net.JoinHostPort(testdb.Host, "0"))
	require.NoError(t, err)
	s := &server{address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		s.dropAll()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			s.opened.Add(1)
			s.open.Add(1)
			s.clients.Store(client, nil)
			go func() {
				defer s.open.Add(-1)
				defer s.clients.Delete(client)
				defer client.Close()
				handle(client)
			}()
		}
	}()
	return s
}

func (s *server) dropAll() {
	for client := range s.clients.Range {
		client.(net.Conn).Close()
	}
}

// proxy stands before a database that has no TLS.
type proxy struct {
	*server
	fault atomic.Pointer[fault]
}

func newProxy(t *testing.T, database testdb.Database) *proxy { return newTLSProxy(t, database, nil) }

// newTLSProxy speaks TLS to its clients, if it has a config for that.
func newTLSProxy(t *testing.T, database testdb.Database, config *tls.Config) *proxy {
	p := &proxy{}
	p.set(pass)
	p.server = serve(t, func(client net.Conn) {
		if config != nil {
			const requestLength = 8
			if _, err := io.ReadFull(client, make([]byte, requestLength)); err != nil || !pass(client, []byte("S")) {
				return
			}
			secure := tls.Server(client, config)
			if secure.Handshake() != nil {
				_, _ = io.Copy(io.Discard, client) // Closing now could lose the alert that says why.
				return
			}
			client = secure
		}
		upstream, err := net.Dial("tcp", database.Config().Address())
		if err != nil {
			return
		}
		defer upstream.Close()
		go p.relay(client, bufio.NewReader(upstream))
		_, _ = io.Copy(upstream, client)
	})
	return p
}

func (p *proxy) set(f fault) { p.fault.Store(&f) }

func (p *proxy) relay(client net.Conn, upstream *bufio.Reader) {
	for {
		head, err := upstream.Peek(5)
		if err != nil {
			break
		}
		message := make([]byte, 1+binary.BigEndian.Uint32(head[1:]))
		if _, err := io.ReadFull(upstream, message); err != nil {
			break
		}
		if !(*p.fault.Load())(client, message) {
			return
		}
	}
	client.Close()
}
