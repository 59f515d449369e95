package faults

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"
)

// traffic is the first byte of each message that the server sends while a new data source answers.
func traffic(t *testing.T, e exam) []byte {
	var mutex sync.Mutex
	var kinds []byte
	between := newProxy(t, public)
	between.set(func(client net.Conn, message []byte) bool {
		mutex.Lock()
		defer mutex.Unlock()
		kinds = append(kinds, message[0])
		return pass(client, message)
	})
	open(t, public, object{"host": between.address, "maxConnections": 1}).requireRight(t, e)
	mutex.Lock()
	defer mutex.Unlock()
	return slices.Clone(kinds)
}

func TestBrokenConnections(t *testing.T) {
	random, failures := rand.New(rand.NewPCG(1, 2)), 0
	for _, e := range examsOf(t, public) {
		t.Run(fmt.Sprint(e.query["queryType"], " ", e.query["view"]), func(t *testing.T) {
			kinds := traffic(t, e)
			lastRow := bytes.LastIndexByte(kinds, dataRow)
			for _, c := range []struct {
				at    int
				fault fault
			}{
				{lastRow, reset},
				{lastRow, hangUp},
				{bytes.LastIndexByte(kinds, commandComplete), hangUp},
				{random.IntN(len(kinds)), reset},
				{lastRow, silence},
				{random.IntN(len(kinds)), silence},
			} {
				if !askThrough(t, e, c.at, c.fault) {
					failures++
				}
			}
		})
	}
	require.Positive(t, failures)
}

// askThrough has a fault strike one message. Then it asks again, on the pool's only place and with the same cache.
func askThrough(t *testing.T, e exam, at int, f fault) (answered bool) {
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address, "maxConnections": 1})
	defer s.Dispose()
	defer between.dropAll()
	struck := make(chan net.Conn, 1)
	armed, _ := when(nth(at), func(client net.Conn, message []byte) bool {
		defer func() { struck <- client }()
		return f(client, message)
	})
	between.set(armed)

	answers, cancel := s.start(t, e.query)
	stricken := await(t, struck)
	if _, err := stricken.Write(nil); err == nil {
		cancel() // The connection is silent, and the viewer gives up.
	}
	got := await(t, answers)
	require.True(t, e.assertRightOrFailed(t, got), "message %d", at)
	if got.Error != nil {
		require.Equal(t, backend.ErrorSourceDownstream, got.ErrorSource, got.Error)
	}
	stricken.Close()
	s.requireRight(t, e)
	return got.Error == nil
}

func TestSlowBytes(t *testing.T) {
	exams, between := examsOf(t, public), newProxy(t, public)
	trickle := func(size int, pause time.Duration) fault {
		return func(client net.Conn, message []byte) bool {
			for piece := range slices.Chunk(message, size) {
				time.Sleep(pause)
				if !pass(client, piece) {
					return false
				}
			}
			return true
		}
	}
	between.set(trickle(7, 0))
	open(t, public, object{"host": between.address}).requireRight(t, exams...)

	// Bytes that keep coming do not put the deadline off.
	s := open(t, public, object{"host": between.address})
	defer between.dropAll()
	s.requireWorking(t)
	between.set(trickle(1, 5*time.Millisecond))
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	got := s.ask(ctx, object{"queryType": "events"})
	require.Equal(t, failed, got.shown())
	require.Equal(t, backend.StatusTimeout, got.Status)
	between.set(pass)
	s.requireRight(t, exams...)
}

func TestADeadConnectionIsRetriedOnce(t *testing.T) {
	between := newProxy(t, public)
	s := open(t, public, object{"host": between.address})
	s.requireWorking(t)
	between.dropAll()
	require.Equal(t, [][]any{{"again"}}, s.ask(t.Context(), raw("SELECT 'again' AS a")).cells(t))

	always, struck := when(rowWith("doomed"), reset)
	between.set(always)
	require.ErrorContains(t, s.ask(t.Context(), raw("SELECT 'doomed' AS a")).Error, "broke")
	require.Len(t, struck, 2)
}
