package db

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"
)

// neighbours are the ports that stand beside the right one in EMQX's console and documentation.
var neighbours = map[uint16]string{443: "HTTPS", 4000: "HTTP", 4001: "gRPC", 4002: "MySQL", 1883: "MQTT", 8883: "MQTT"}

// PortWarning is blank unless the port is one that people give by mistake.
func PortWarning(port uint16) string {
	if protocol, ok := neighbours[port]; ok {
		return fmt.Sprintf("Port %d is usually for %s; use the PostgreSQL port, %d", port, protocol, DefaultPort)
	}
	return ""
}

func (c Config) portAdvice() string {
	return cmp.Or(PortWarning(c.Port), fmt.Sprintf("EMQX Tables listens on port %d", DefaultPort))
}

// identifyTime ends well before the timeout does, which would hide the cause.
func (c Config) identifyTime() time.Duration { return min(time.Second, c.Timeout/4) }

// identifyProtocol names what the configured port speaks, if it is one of the database's other protocols. An HTTP
// request draws a telling reply from all of them, and carries no secret.
func (c Config) identifyProtocol(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, c.identifyTime())
	defer cancel()
	addresses, _ := c.lookup()(ctx, c.Host) // Without an address there is nothing to identify.
	for _, address := range addresses {
		conn, err := c.dial(ctx, "tcp", net.JoinHostPort(address, strconv.Itoa(int(c.Port))))
		if err == nil {
			return protocolOf(c.firstReply(conn))
		}
	}
	return ""
}

// firstReply is short if the server sent less, or nothing.
func (c Config) firstReply(conn net.Conn) []byte {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(c.identifyTime()))
	_, _ = io.WriteString(conn, "HEAD /health HTTP/1.0\r\nConnection: close\r\n\r\n")
	reply, _ := io.ReadAll(io.LimitReader(conn, 5))
	return reply
}

func protocolOf(reply []byte) string {
	const http2Settings, http2GoAway, mysqlVersion, tlsAlert = 4, 7, 10, 0x15
	switch {
	case len(reply) < 5:
		return ""
	case bytes.HasPrefix(reply, []byte("HTTP/")):
		return "HTTP"
	case reply[0] == 0 && (reply[3] == http2Settings || reply[3] == http2GoAway):
		return "gRPC"
	case reply[3] == 0 && reply[4] == mysqlVersion:
		return "MySQL"
	case reply[0] == tlsAlert && reply[1] == 3:
		return "HTTPS or gRPC over TLS"
	}
	return ""
}
