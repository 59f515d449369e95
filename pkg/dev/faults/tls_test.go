package faults

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"maps"
	"net"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
)

type identity struct {
	tls.Certificate
	certificate, key string
}

// issue makes a certificate for a name or address. With no issuer, it makes an authority.
func issue(issuer *identity, name string) *identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: issuer == nil, BasicConstraintsValid: true,
		NotBefore: started.Add(-time.Hour), NotAfter: started.Add(24 * time.Hour),
	}
	if address := net.ParseIP(name); address != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{address}
	}
	parent, signer := template, any(key)
	if issuer != nil {
		parent, signer = issuer.Leaf, issuer.PrivateKey
	}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))})
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	return &identity{must(tls.X509KeyPair(certificate, private)), string(certificate), string(private)}
}

// serverConfig demands a client certificate if it is given an authority for them.
func (i *identity) serverConfig(clients *identity) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{i.Certificate}}
	if clients != nil {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(clients.Leaf)
	}
	return config
}

func TestTLS(t *testing.T) {
	authority, other := issue(nil, "ours"), issue(nil, "theirs")
	own, client, intruder := issue(authority, testdb.Host), issue(authority, "client"), issue(other, "client")
	plain := public.Config().Address()
	secure := newTLSProxy(t, public, own.serverConfig(nil)).address
	misnamed := newTLSProxy(t, public, issue(authority, "other.invalid").serverConfig(nil)).address
	mutual := newTLSProxy(t, public, own.serverConfig(authority)).address

	for name, c := range map[string]struct {
		host, mode      string
		trusted, client *identity
		refusal         string
	}{
		"disable":                         {host: plain, mode: "disable"},
		"require does not verify":         {host: misnamed, mode: "require"},
		"a private CA":                    {host: secure, mode: "verify-full", trusted: authority},
		"the default verifies":            {host: secure, refusal: "not trusted"},
		"another CA":                      {host: secure, mode: "verify-full", trusted: other, refusal: "not trusted"},
		"another name":                    {host: misnamed, mode: "verify-full", trusted: authority, refusal: "not trusted"},
		"a client certificate":            {host: mutual, mode: "verify-full", trusted: authority, client: client},
		"a client certificate in require": {host: mutual, mode: "require", client: client},
		"no client certificate":           {host: mutual, mode: "require", refusal: "client certificate"},
		"a stranger's client certificate": {host: mutual, mode: "require", client: intruder, refusal: "client certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := settingsOf(public, object{"host": c.host, "tlsMode": c.mode})
			if c.trusted != nil {
				settings.DecryptedSecureJSONData["tlsCACert"] = c.trusted.certificate
			}
			if c.client != nil {
				maps.Copy(settings.DecryptedSecureJSONData, map[string]string{"tlsClientCert": c.client.certificate, "tlsClientKey": c.client.key})
			}
			s := openIn(t, settings, environment())
			if c.refusal == "" {
				s.requireWorking(t)
				return
			}
			result := s.health(t)
			require.Equal(t, backend.HealthStatusError, result.Status)
			require.Contains(t, result.Message, c.refusal)
		})
	}
}

func TestNoModeFallsBackToPlainText(t *testing.T) {
	for _, mode := range []string{"verify-full", "require"} {
		heard := make(chan []byte, 10)
		refuser := serve(t, func(client net.Conn) {
			request := make([]byte, 8)
			_, _ = io.ReadFull(client, request) // Whatever came is checked.
			pass(client, []byte("N"))
			rest, _ := io.ReadAll(client)
			heard <- append(request, rest...)
		})
		require.Contains(t, open(t, public, object{"host": refuser.address, "tlsMode": mode}).health(t).Message, "refused TLS")
		for range refuser.opened.Load() {
			require.False(t, bytes.Contains(await(t, heard), []byte("user")), "a login was begun")
		}
	}
}
