package plugin

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// host is what the host setting says. Only a pasted URL has more than a name and a port.
type host struct {
	name           string
	port           uint16
	database, user string
	hasPassword    bool
}

var (
	hostName          = regexp.MustCompile(`^[\pL\pN._-]+$`)
	errUnreadableHost = errors.New("the host cannot be read: write it as name, name:port, [IPv6 address]:port or a URL")
)

// parseHost never repeats its input in an error, since a pasted URL may hold a password.
func parseHost(typed string) (host, error) {
	if typed == "" {
		return host{}, errors.New("the host is missing: copy it from Connection Info on the deployment's Overview page")
	}
	if address, err := netip.ParseAddr(typed); err == nil {
		return host{name: address.String(), port: tables.DefaultPort}, nil
	}
	// A URL cannot hold an IPv6 zone as people write it.
	if address, err := netip.ParseAddrPort(typed); err == nil && address.Port() != 0 {
		return host{name: address.Addr().String(), port: address.Port()}, nil
	}
	if !strings.Contains(typed, "://") {
		typed = "postgres://" + typed
	}
	link, err := url.Parse(strings.TrimPrefix(typed, "jdbc:"))
	if err != nil {
		return host{}, errUnreadableHost
	}
	parsed := host{name: strings.ToLower(link.Hostname()), port: tables.DefaultPort, user: link.User.Username()}
	if address, err := netip.ParseAddr(link.Hostname()); err == nil {
		parsed.name = address.String()
	} else if !hostName.MatchString(parsed.name) {
		return host{}, errUnreadableHost
	}
	_, parsed.hasPassword = link.User.Password()
	parsed.hasPassword = parsed.hasPassword || link.Query().Has("password")
	if strings.HasPrefix(link.Scheme, "postgres") {
		parsed.database = strings.Trim(link.Path, "/")
	}
	if link.Port() != "" {
		port, err := strconv.ParseUint(link.Port(), 10, 16)
		if err != nil || port == 0 {
			return host{}, fmt.Errorf("the host's port is not between 1 and 65535: EMQX Tables listens on %d", tables.DefaultPort)
		}
		parsed.port = uint16(port)
	}
	return parsed, nil
}
