package main

import (
	"context"
	"errors"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// seconds are those of the script. A test makes them shorter.
type seconds int

const forever seconds = 1e9

type login struct{ user, password string }

// actor connects, acts, leaves, pauses, and starts again.
type actor struct {
	id           string
	login        login
	keepalive    seconds
	keepsSession bool
	subscribes   string
	ackAfter     seconds
	// act is nil for an actor that is meant to be refused.
	act func(*connection)
	// vanishes closes the socket without a DISCONNECT.
	vanishes bool
	pause    seconds
}

type stage struct {
	broker string
	second time.Duration
	logf   func(format string, args ...any)
}

func (s stage) lasting(duration seconds) time.Duration { return time.Duration(duration) * s.second }

// sleep reports whether the whole time passed.
func (s stage) sleep(ctx context.Context, duration seconds) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(s.lasting(duration)):
		return true
	}
}

// play returns when the context has ended and every actor has left.
func (s stage) play(ctx context.Context, cast []actor) {
	var playing sync.WaitGroup
	for _, a := range cast {
		playing.Go(func() {
			for again := true; again; again = s.sleep(ctx, max(a.pause, 2)) {
				if err := s.appear(ctx, a); err != nil && a.act != nil && ctx.Err() == nil {
					s.logf("%s will try again: %v", a.id, err)
				}
			}
		})
	}
	playing.Wait()
}

type connection struct {
	id     string
	client mqtt.Client
	socket *socket
	// wait reports false as soon as the connection has ended or the play is over.
	wait func(seconds) bool
}

type socket struct {
	net.Conn
	muted atomic.Bool
}

func (s *socket) Write(packet []byte) (int, error) {
	if s.muted.Load() {
		return len(packet), nil
	}
	return s.Conn.Write(packet)
}

const (
	mqtt311 = 4
	// patience bounds each exchange with the broker.
	patience = 10 * time.Second
)

func (s stage) appear(ctx context.Context, a actor) error {
	raw, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", s.broker)
	if err != nil {
		return err
	}
	defer raw.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()

	c := &connection{id: a.id, socket: &socket{Conn: raw}, wait: func(duration seconds) bool { return s.sleep(ctx, duration) }}
	options := mqtt.NewClientOptions().AddBroker(s.broker).SetProtocolVersion(mqtt311).SetConnectTimeout(patience).
		SetClientID(a.id).SetUsername(a.login.user).SetPassword(a.login.password).SetCleanSession(!a.keepsSession).
		SetCustomOpenConnectionFn(func(*url.URL, mqtt.ClientOptions) (net.Conn, error) { return c.socket, nil }).
		SetAutoReconnect(false).SetConnectionLostHandler(func(mqtt.Client, error) { end() }).
		SetAutoAckDisabled(true).SetOrderMatters(false).
		SetDefaultPublishHandler(func(_ mqtt.Client, message mqtt.Message) {
			if c.wait(a.ackAfter) {
				message.Ack()
			}
		})
	if a.keepalive > 0 {
		// MQTT counts in whole seconds. The broker, not the client, must be the one to give up.
		options.SetKeepAlive(max(s.lasting(a.keepalive), time.Second)).SetPingTimeout(time.Hour)
	}
	c.client = mqtt.NewClient(options)
	if err := finished(c.client.Connect()); err != nil {
		return err
	}
	if !a.vanishes {
		defer c.client.Disconnect(uint(patience.Milliseconds()))
	}
	if a.subscribes != "" {
		if err := finished(c.client.Subscribe(a.subscribes, 1, nil)); err != nil {
			return err
		}
	}
	if a.act != nil {
		a.act(c)
	}
	return nil
}

func finished(token mqtt.Token) error {
	if !token.WaitTimeout(patience) {
		return errors.New("the broker did not answer")
	}
	return token.Error()
}
