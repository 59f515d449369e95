package connstring

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

// Parts are what the text says. The port has its default, and any other part that it does not name is blank.
type Parts struct {
	Host                     string
	Port                     uint16
	Database, User, Password string
	TLSMode                  db.TLSMode
}

// Address is the host and port.
func (p Parts) Address() string { return net.JoinHostPort(p.Host, strconv.Itoa(int(p.Port))) }

var (
	hostName = regexp.MustCompile(`^[\pL\pN._-]+$`)
	// plain has none of the signs that separate a connection string's parts. A part with one has taken in its neighbour.
	plain = regexp.MustCompile(`^[\pL\pN._$+-]*$`)
	// secretSetting matches a password under one of the names that other drivers give it.
	secretSetting = regexp.MustCompile(`(?i)(?:\bp|pass\w*|pwd?|secret|token)\s*=`)
	word          = regexp.MustCompile(`[\w.-]+`)

	errUnreadable = fmt.Errorf("the host cannot be read: write it as name:port with a port up to 65535, such as db.example.com:%[1]d, and give the login under User and Password. "+
		"A connection string must have the form postgresql://audit@db.example.com:%[1]d/public, or host=db.example.com user=audit", db.DefaultPort)
)

// Parse refuses text unless each part but the password is a plain name, since viewers can read those parts. It never
// repeats its input in an error.
func Parse(typed string) (Parts, error) {
	if typed = strings.TrimSpace(typed); typed == "" {
		return Parts{}, errors.New("the host is missing: copy it from Connection Info on the deployment's Overview page")
	}
	// A URL cannot hold a bare IPv6 address, or its zone as people write it.
	if address, err := netip.ParseAddr(typed); err == nil && plain.MatchString(address.Zone()) {
		return Parts{Host: address.String(), Port: db.DefaultPort}, nil
	}
	if address, err := netip.ParseAddrPort(typed); err == nil && address.Port() != 0 && plain.MatchString(address.Addr().Zone()) {
		return Parts{Host: address.Addr().String(), Port: address.Port()}, nil
	}
	text, isClear := forPgx(typed)
	config, err := parse(text)
	if !isClear || err != nil {
		return Parts{}, errUnreadable
	}
	if slices.ContainsFunc(config.Fallbacks, func(other *pgconn.FallbackConfig) bool { return other.Host != config.Host || other.Port != config.Port }) {
		return Parts{}, errors.New("the host names several servers: give one")
	}
	// pgx fills what the text leaves out from this process's environment, which is not the caller's to see. It does say
	// whether the text has a key, by refusing it.
	named := func(value string, keys ...string) string {
		if _, err := parse(text, keys...); err == nil {
			return ""
		}
		return value
	}
	parts := Parts{
		Host: named(config.Host, "host"), Port: config.Port, Database: strings.TrimSuffix(named(config.Database, "database", "dbname"), "/"),
		User: named(config.User, "user"), Password: named(config.Password, "password"), TLSMode: db.TLSMode(named(string(tlsModeOf(config)), "sslmode", "ssl")),
	}
	if named("port", "port") == "" {
		parts.Port = db.DefaultPort
	}
	if address, err := netip.ParseAddr(parts.Host); err == nil && plain.MatchString(address.Zone()) {
		parts.Host = address.String()
	} else if parts.Host = strings.ToLower(parts.Host); !hostName.MatchString(parts.Host) {
		return Parts{}, errUnreadable
	}
	// A user may be an e-mail address.
	if !plain.MatchString(parts.Database) || !plain.MatchString(strings.Replace(parts.User, "@", "", 1)) {
		return Parts{}, errUnreadable
	}
	for key, value := range config.RuntimeParams {
		// An @ here ends a login that was taken for a parameter.
		if named(key, key) != "" && (secretSetting.MatchString(key+"="+value) || strings.Contains(value, "@")) {
			return Parts{}, errUnreadable
		}
	}
	return parts, nil
}

// parse allows any key that is a word, but the refused ones. A service is read from a file, and sslpassword is a secret
// with no setting to go to.
func parse(text string, refused ...string) (*pgconn.Config, error) {
	keys := append(word.FindAllString(text, -1), "host", "port", "database", "user", "password")
	keys = slices.DeleteFunc(keys, func(key string) bool {
		return key == "service" || key == "sslpassword" || slices.Contains(refused, key)
	})
	return pgconn.ParseConfigWithOptions(text, pgconn.ParseConfigOptions{ConnStringAllowedKeys: keys})
}

// tlsModeOf is blank for prefer and allow, which would fall back to plain text. verify-ca becomes the stricter mode.
func tlsModeOf(config *pgconn.Config) db.TLSMode {
	switch {
	case len(config.Fallbacks) > 0:
		return ""
	case config.TLSConfig == nil:
		return db.Disable
	case config.TLSConfig.InsecureSkipVerify && config.TLSConfig.VerifyPeerCertificate == nil:
		return db.Require
	}
	return db.VerifyFull
}
