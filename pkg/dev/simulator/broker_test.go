package main

import (
	"errors"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/auth"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"
	"github.com/stretchr/testify/require"
)

// witness applies the local stack's logins and access rules, and counts what each client does.
type witness struct {
	mochi.HookBase
	server       *mochi.Server
	users, rules string

	mutex sync.Mutex
	seen  map[string]map[string]int
}

func stackFile(t *testing.T, name string) string {
	content, err := os.ReadFile(projectRoot + "/provisioning/emqx/" + name)
	require.NoError(t, err)
	return string(content)
}

func startBroker(t *testing.T) (address string, w *witness) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	w = &witness{
		server: mochi.New(&mochi.Options{Logger: slog.New(slog.DiscardHandler)}),
		users:  stackFile(t, "users.csv"), rules: stackFile(t, "acl.conf"), seen: map[string]map[string]int{},
	}
	require.NoError(t, errors.Join(w.server.AddHook(w, nil), w.server.AddListener(listeners.NewNet("test", listener)), w.server.Serve()))
	t.Cleanup(func() { require.NoError(t, w.server.Close()) })
	return listener.Addr().String(), w
}

func (w *witness) note(id, what string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.seen[what] == nil {
		w.seen[what] = map[string]int{}
	}
	w.seen[what][id]++
}

// who lists the clients that did something at least so many times.
func (w *witness) who(what string, times int) (ids []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for id, count := range w.seen[what] {
		if count >= times {
			ids = append(ids, id)
		}
	}
	return ids
}

func (*witness) ID() string { return "witness" }

func (*witness) Provides(hook byte) bool {
	switch hook {
	case mochi.OnConnectAuthenticate, mochi.OnACLCheck, mochi.OnDisconnect, mochi.OnPublished, mochi.OnPacketRead, mochi.OnPacketSent:
		return true
	}
	return false
}

func (w *witness) OnConnectAuthenticate(client *mochi.Client, packet packets.Packet) bool {
	known := strings.Contains(w.users, "\n"+string(packet.Connect.Username)+","+string(packet.Connect.Password)+",")
	if !known {
		w.note(client.ID, "refused")
	}
	return known
}

var allowRule = regexp.MustCompile(`\{allow, \{username, "(\w+)"\}, (\w+), \["(.+)"\]\}`)

func (w *witness) OnACLCheck(client *mochi.Client, topic string, write bool) bool {
	for _, rule := range allowRule.FindAllStringSubmatch(w.rules, -1) {
		_, matches := auth.MatchTopic(strings.ReplaceAll(rule[3], "${clientid}", client.ID), topic)
		if matches && rule[1] == string(client.Properties.Username) && write == (rule[2] == "publish") {
			return true
		}
	}
	w.note(client.ID, "denied")
	return false
}

func (w *witness) OnDisconnect(client *mochi.Client, err error, _ bool) {
	switch {
	case errors.Is(client.StopCause(), packets.ErrSessionTakenOver):
		w.note(client.ID, "replaced")
	case errors.Is(err, os.ErrDeadlineExceeded):
		w.note(client.ID, "timed out")
	case !errors.Is(client.StopCause(), packets.CodeDisconnect):
		w.note(client.ID, "vanished")
	}
}

func (w *witness) OnPublished(client *mochi.Client, packet packets.Packet) {
	w.note(client.ID, "published")
	subscribers := w.server.Topics.Subscribers(packet.TopicName).Subscriptions
	if len(subscribers) == 0 {
		w.note(client.ID, "unheard")
	}
	for id := range subscribers {
		if subscriber, ok := w.server.Clients.Get(id); ok && subscriber.Closed() && !subscriber.Properties.Clean {
			w.note(id, "missed")
		}
	}
}

func (w *witness) OnPacketSent(client *mochi.Client, packet packets.Packet, _ []byte) {
	if packet.FixedHeader.Type == packets.Publish && packet.FixedHeader.Qos > 0 {
		w.note(client.ID, "received")
	}
}

func (w *witness) OnPacketRead(client *mochi.Client, packet packets.Packet) (packets.Packet, error) {
	if packet.FixedHeader.Type == packets.Puback {
		w.note(client.ID, "acked")
	}
	return packet, nil
}
