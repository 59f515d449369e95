package columnstore

import (
	"bytes"
	"net"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
)

// psql-wire ignores its Version option and always announces PostgreSQL 15. So that one message is replaced on its way
// out, by a version of the shape that GreptimeDB announces, whatever its product name.
var fixedVersion, ownVersion = versionMessage("150000"), versionMessage("16.3-DataFusion-" + datafusion.Version)

func versionMessage(version string) []byte {
	message, _ := (&pgproto3.ParameterStatus{Name: "server_version", Value: version}).Encode(nil) // Only a huge one fails.
	return message
}

type announcingListener struct{ net.Listener }

func (l announcingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return announcingConn{conn}, err
}

type announcingConn struct{ net.Conn }

func (c announcingConn) Write(message []byte) (int, error) {
	if !bytes.Equal(message, fixedVersion) {
		return c.Conn.Write(message)
	}
	_, err := c.Conn.Write(ownVersion)
	return len(message), err
}
