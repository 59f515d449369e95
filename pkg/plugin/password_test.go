package plugin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"
)

// Each password is made of this word, so that a piece of one is found too.
const secretWord = "zqxj"

func generatedPassword(random *rand.Rand) string {
	signs := []string{"", "", "", "@", ":", "/", "?", "#", "&", "=", ";", ",", " ", "'", `"`, `\`, "%", "%40", "[", "é"}
	password := []string{"", "", "12"}[random.IntN(3)]
	for range 1 + random.IntN(3) {
		password += signs[random.IntN(len(signs))] + secretWord
	}
	return strings.TrimPrefix(password, "&") // After password=, that would be a clean string with no password.
}

// generatedString puts a password in one of the forms that drivers and tools have, well or badly written.
func generatedString(random *rand.Rand, password string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	host, port, user, database := pick("db", "db.example.com", "10.0.0.7", "[::1]"), pick("4003", "4003", ""), pick("audit", "audit", ""), pick("public", "public", "")
	password = pick(password, password, url.QueryEscape(password), "'"+password+"'")
	address, scheme := strings.TrimSuffix(host+":"+port, ":"), pick("postgresql://", "postgres://", "jdbc:postgresql://", "https://", "mysql://", "")
	key := pick("password", "password", "Password", "pwd")
	keywords := []string{"host=" + host, "port=" + port, "user=" + user, "dbname=" + database, key + "=" + password}
	random.Shuffle(len(keywords), func(i, j int) { keywords[i], keywords[j] = keywords[j], keywords[i] })
	text := pick(
		fmt.Sprintf("%s%s:%s@%s%s", scheme, user, password, address, pick("", "/"+database, "/"+database+"?sslmode=require")),
		fmt.Sprintf("%s%s%s%suser=%s%s%s=%s", scheme, address, pick("", "/"+database), pick("?", "?", ";", " ", "&"), user, pick("&", "&", ";", " "), key, password),
		strings.Join(keywords, pick(" ", " ", " ", ";", "; ", ",", "\n", "&")),
		strings.Join([]string{host, "4003", "public", "audit", password}, pick(":", ",", " ", "\t", "/", ";")),
		pick("P@", "audit:P@")+password,
		fmt.Sprintf("PGPASSWORD=%s psql -h %s -U %s", password, host, user),
	)
	return fmt.Sprintf(pick("%s", "%s", "%s", ` "%s" `, "'%s'", "psql %s", "DATABASE_URL=%s"), text)
}

func TestAPastedPasswordGoesNowhereButToItsSecureSetting(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(24, 6)), 0
	routes := New(backend.DataSourceInstanceSettings{}, Production).routes()
	for range 5000 {
		pasted := generatedString(random, generatedPassword(random))
		body, _ := json.Marshal(map[string]string{"text": pasted})
		response := httptest.NewRecorder()
		routes.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/connection/parse", bytes.NewReader(body)))
		var parts map[string]string
		require.NoError(t, json.Unmarshal(response.Body.Bytes(), &parts))
		if strings.Contains(parts["password"], secretWord) {
			accepted++
		}
		// The page saves the other parts in jsonData, and shows the message.
		delete(parts, "password")
		require.NotContains(t, fmt.Sprint(parts), secretWord, pasted)

		provisioned, _ := json.Marshal(map[string]string{"host": pasted})
		_, err := parse(string(provisioned))
		require.Error(t, err, pasted)
		require.NotContains(t, err.Error(), secretWord, pasted)
	}
	require.Greater(t, accepted, 100, "refusing every string would pass too")
}
