package acceptance

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

type download struct {
	t      *testing.T
	status int
	body   []byte
}

// get calls afterChunk, which may be nil, with the number of each chunk that arrives.
func (s source) get(ctx context.Context, t *testing.T, route string, afterChunk func(int) error) download {
	got, chunks := download{t: t}, 0
	path, _, _ := strings.Cut(route, "?")
	require.NoError(t, s.CallResource(ctx, &backend.CallResourceRequest{Method: http.MethodGet, Path: path, URL: route},
		backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
			got.status, got.body = max(got.status, response.Status), append(got.body, response.Body...)
			if chunks++; afterChunk != nil {
				return afterChunk(chunks)
			}
			return nil
		})))
	return got
}

func exportRoute(q query, format string) string {
	q = q.withDefaults()
	return "export?" + url.Values{"query": {q.String()}, "from": {ms(q.from.UnixMilli())}, "to": {ms(q.to.UnixMilli())}, "format": {format}}.Encode()
}

func (s source) export(t *testing.T, q query, format string) download {
	return s.get(t.Context(), t, exportRoute(q, format), nil)
}

func (d download) archive() (*zip.Reader, error) {
	return zip.NewReader(bytes.NewReader(d.body), int64(len(d.body)))
}

func (d download) file(name string) io.Reader {
	d.t.Helper()
	require.Equal(d.t, http.StatusOK, d.status, "%.300s", d.body)
	archive, err := d.archive()
	require.NoError(d.t, err, "%q", d.body[max(len(d.body)-300, 0):])
	require.Equal(d.t, "manifest.json", archive.File[1].Name)
	file, err := archive.Open(name)
	require.NoError(d.t, err)
	return file
}

type stretch struct{ From, To time.Time }

type manifest struct {
	File, SHA256, Table, Database string
	Rows                          int
	Query                         query
	Scope                         []where
	Range                         stretch
	Notices                       []string
	EmptyStretches                []stretch
}

// manifest has been checked against the file of rows.
func (d download) manifest() (m manifest) {
	d.t.Helper()
	require.NoError(d.t, json.NewDecoder(d.file("manifest.json")).Decode(&m))
	digest := sha256.New()
	_, err := io.Copy(digest, d.file(m.File))
	require.NoError(d.t, err)
	require.Equal(d.t, fmt.Sprintf("%x", digest.Sum(nil)), m.SHA256)
	return m
}

// rows reads NDJSON as answer.rows reads a frame.
func (d download) rows() []fact {
	d.t.Helper()
	rows := []fact{}
	for lines := bufio.NewScanner(d.file("rows.ndjson")); lines.Scan(); {
		var cells map[string]any
		require.NoError(d.t, json.Unmarshal(lines.Bytes(), &cells))
		read := fact{}
		for name, cell := range cells {
			text := fmt.Sprint(cell)
			if at, err := time.Parse("2006-01-02T15:04:05.000Z", text); err == nil {
				read[name] = ms(at.UnixMilli())
			} else if cell != nil {
				read[name] = text
			}
		}
		rows = append(rows, sameNumbers(read))
	}
	require.Len(d.t, rows, d.manifest().Rows)
	return rows
}

func sameNumbers(cells fact) fact {
	for name, text := range cells {
		if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, "e+") {
			cells[name] = strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return cells
}

func (d download) requireRefused(mention string) {
	d.t.Helper()
	var refusal struct{ Message string }
	require.Equal(d.t, http.StatusBadRequest, d.status)
	require.NoError(d.t, json.Unmarshal(d.body, &refusal))
	require.Contains(d.t, refusal.Message, mention)
}

func (d download) requireNoZip() {
	d.t.Helper()
	require.NotEmpty(d.t, d.body)
	_, err := d.archive()
	require.ErrorIs(d.t, err, zip.ErrFormat)
}

// pagesOf makes an export read so many rows at a time.
func pagesOf(rows int) plugin.Environment {
	policy := timegrid.DefaultPolicy
	policy.MostRows = 5 * rows
	return clockAt(recorded.To.Add(time.Hour).UnixMilli(), policy)
}

// oldestFirst puts the rows of a view in an export's order.
func oldestFirst(t *testing.T, q query, rows []fact) []fact {
	for _, one := range rows {
		sameNumbers(one)
	}
	switch {
	case len(rows) == 0 || rows[0]["time"] == "":
		return rows
	case q.QueryType == "latency":
		slices.SortFunc(rows, func(a, b fact) int {
			return slices.Compare([]string{a["time"], a["msg_id"], a["subscriber"]}, []string{b["time"], b["msg_id"], b["subscriber"]})
		})
	case q.QueryType != "lifecycle":
		slices.Reverse(rows)
	}
	require.IsNonDecreasing(t, pick(rows, "time"), q)
	return rows
}

// The rows view is held to the model elsewhere.
func TestAnExportIsTheWholeRowsViewOfEveryQuestion(t *testing.T) {
	for _, table := range []testdb.Table{recorded.Recommended, recorded.Lifecycle, recorded.Traces} {
		t.Run(table.Name, func(t *testing.T) {
			t.Parallel()
			database := newDatabase(t, table)
			viewer := openIn(t, database.Settings(map[string]any{"payloadLength": shownPayload, "rowLimit": 100_000}), pagesOf(50_000))
			exporter := openIn(t, database.Settings(map[string]any{"payloadLength": shownPayload, "rowLimit": 3}), pagesOf(700))
			queries := []query{list("events").where("client.username", "=", "backend"), {QueryType: "latency", Stage: "broker"}, {QueryType: "trace", Expect: true, Filters: filters("topic", "prefix", "factory/q")}}
			for _, question := range plugin.NewCatalog().Questions {
				if question.Name != "sql" {
					queries = append(queries, query{QueryType: question.Name})
				}
			}
			exported := 0
			for _, q := range queries {
				q.Limit, q.Field, q.Every = 2, "clientid", 2
				got := exporter.export(t, q, "ndjson")
				q.View, q.Limit = "rows", 100_000
				view := viewer.send(t, q.dataQuery(), nil)
				require.NoError(t, view.Error)
				if slices.Contains(view.codes(), "notRecorded") {
					got.requireRefused("Not recorded")
					continue
				}
				rows := got.rows()
				require.Equal(t, oldestFirst(t, q, view.rows()), rows, q)
				require.ElementsMatch(t, view.codes(), got.manifest().Notices, q)
				exported += len(rows)
			}
			require.Greater(t, exported, len(table.Rows))
		})
	}
}

func TestAnExportIsTheSameWhereverItsPagesEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rows []testdb.Row
	for range 300 {
		// Many rows are alike in every column.
		rows = append(rows, row(at(time.Duration(random.IntN(4)*random.IntN(4))*20*time.Minute), delivered, "clientid", fmt.Sprint("c", random.IntN(5))))
	}
	var want []string
	for _, one := range rows {
		want = append(want, joinLabels([]string{ms(one[testdb.Time].(int64)), one["clientid"].(string)}))
	}
	slices.Sort(want)
	database, all := newDatabase(t, recording.FullLinkTable(rows...)), list("events").between(0, at(24*time.Hour))
	for _, page := range []int{1, 2, 7, 40, 300} {
		require.Equal(t, want, pick(openIn(t, database.Settings(nil), pagesOf(page)).export(t, all, "ndjson").rows(), "time", "clientid"), page)
	}
}

func TestTheManifestSaysWhatWasAskedAndWhenNothingWasRecorded(t *testing.T) {
	const year = 365 * 24 * time.Hour
	var rows []testdb.Row
	for _, offset := range []time.Duration{-year, 0, time.Minute, 2*time.Minute + time.Millisecond, 150 * time.Second} {
		rows = append(rows, row(at(offset), connected, "clientid", "a", "username", "mine"))
	}
	rows = append(rows, row(at(-time.Hour), connected, "clientid", "b", "username", "theirs"), row(at(0), disconnected, "clientid", "a", "username", "mine"))
	database, scope := newDatabase(t, recording.FullLinkTable(rows...)), filters("username", "=", "mine")
	s := openIn(t, database.Settings(map[string]any{"scope": scope}), clockAt(at(5*time.Minute), timegrid.DefaultPolicy))
	between := func(from, to int64) stretch { return stretch{time.UnixMilli(from).UTC(), time.UnixMilli(to).UTC()} }

	asked := query{QueryType: "disconnects", View: "series", GroupBy: []string{"reason"}, Baseline: "score"}
	got := s.export(t, asked.between(at(-2*year), at(4*time.Minute)), "CSV").manifest()
	require.Equal(t, manifest{
		File: "rows.csv", SHA256: got.SHA256, Rows: 1, Table: "emqx_full_link_events", Database: database.Name, Query: asked, Scope: scope,
		Range: between(at(-2*year), at(4*time.Minute)), Notices: got.Notices,
		EmptyStretches: []stretch{
			between(at(-2*year), at(-year)), between(at(-year)+1, at(0)), between(at(time.Minute)+1, at(2*time.Minute)+1), between(at(150*time.Second)+1, at(4*time.Minute)),
		},
	}, got)
	require.Contains(t, got.Notices, "stillArriving")

	require.Equal(t, []string{"a", "a", "a", "a", "a", "a"}, pick(s.export(t, list("events").between(0, at(time.Hour)), "ndjson").rows(), "clientid"))
	require.Equal(t, []stretch{between(at(0)+1, at(0)+9)}, s.export(t, list("events").between(at(0)+1, at(0)+9), "csv").manifest().EmptyStretches)
}

func TestCSVHoldsNoFormulaAndNDJSONIsExact(t *testing.T) {
	names := []string{`=HYPERLINK("x")`, "+1", "-1", "@a", "\tb", " =c", "＝d", "a=b", "two\nlines, \"quoted\"", "<&>", ""}
	var rows []testdb.Row
	for i, name := range names {
		rows = append(rows, row(at(0)+int64(i), delivered, "clientid", name, "payload", "secret"))
	}
	s := open(t, newDatabase(t, recording.FullLinkTable(rows...)), map[string]any{"payloadLength": 3})
	exact := s.export(t, list("events"), "ndjson")
	require.Equal(t, names, pick(exact.rows(), "clientid"))
	require.Equal(t, "sec", exact.rows()[0]["payload"])
	require.Contains(t, exact.manifest().Notices, "truncated")

	records, err := csv.NewReader(s.export(t, list("events"), "").file("rows.csv")).ReadAll()
	require.NoError(t, err)
	require.Len(t, records, len(names)+1)
	for i, name := range names {
		if i <= slices.Index(names, "＝d") {
			name = "'" + name
		}
		require.Equal(t, name, records[i+1][slices.Index(records[0], "clientid")])
	}
}

func TestRawSQLIsExportedOnlyWhereItIsAllowed(t *testing.T) {
	route := "export?from=2026-01-01T00:00:00Z&to=2026-01-02T00:00:00Z&format=ndjson&query=" +
		url.QueryEscape(`{"queryType": "sql", "limit": 1, "rawSql": "SELECT event FROM mqtt_audit_logs"}`)
	require.Len(t, open(t, public, map[string]any{"allowRawSql": true, "rowLimit": 1}).get(t.Context(), t, route, nil).rows(), len(recorded.Audit.Rows))
	open(t, public, nil).get(t.Context(), t, route, nil).requireRefused("raw SQL is off")
}

func TestABadExportIsRefusedBeforeItBegins(t *testing.T) {
	s, drops := open(t, public, nil), "&query="+url.QueryEscape(`{"queryType":"drops"}`)
	for parameters, mention := range map[string]string{
		"from=1&to=2":                     "not a JSON object",
		"from=now-1h&to=2" + drops:        `from is "now-1h"`,
		"from=1.5&to=2" + drops:           `from is "1.5"`,
		"from=1" + drops:                  `to is ""`,
		"from=2&to=1" + drops:             "ends before it starts",
		"from=1&to=2&format=xlsx" + drops: "ndjson",
		"from=1&to=2&query=%zz":           "--data-urlencode",
		"from=1&to=2&query=" + url.QueryEscape(list("events").where("payload", "contains", "x").String()): "payloads are private",
	} {
		s.get(t.Context(), t, "export?"+parameters, nil).requireRefused(mention)
	}
	// Only the subscribers of the newest messages are looked for.
	open(t, newDatabase(t, manyMessages(1100)), nil).export(t, query{QueryType: "trace", Expect: true}, "csv").requireRefused("too many")
}

func manyMessages(count int) testdb.Table {
	table := recording.RecommendedTable(row(at(0), connected, "clientid", "a", "clean_start", true, "expiry_interval", 0))
	for i := range count {
		table.Rows = append(table.Rows, row(at(0)+int64(i), delivered, "clientid", "a", "topic", "t", "qos", 0, "id", fmt.Sprintf("%016X%016X", at(0)*1000, i)))
	}
	return table
}

func TestATraceIsExportedPastTheIdsThatOneStatementTakes(t *testing.T) {
	t.Parallel()
	ids := pick(open(t, newDatabase(t, manyMessages(10_050)), nil).export(t, list("trace"), "ndjson").rows(), "msg_id")
	require.Len(t, ids, 10_050)
	require.IsIncreasing(t, ids)
}

func TestAnExportThatIsCutOffIsNoZip(t *testing.T) {
	all := exportRoute(list("events"), "ndjson")
	start := func() (testdb.Database, source) {
		database := newDatabase(t, recorded.FullLink)
		return database, openIn(t, database.Settings(map[string]any{"maxConnections": 1}), pagesOf(200))
	}
	database, s := start()
	whole := s.get(t.Context(), t, all, func(int) error {
		// Between pages it holds no connection, not even the only one.
		require.NoError(t, s.send(t, total("drops").dataQuery(), map[string]string{"FromAlert": "true"}).Error)
		return nil
	})
	require.Greater(t, whole.manifest().Rows, 1000)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, stopped := range []download{
		s.get(ctx, t, all, func(int) error { cancel(); return nil }),
		s.get(t.Context(), t, all, func(int) error { return errors.New("the browser has gone") }),
	} {
		stopped.requireNoZip()
		require.Less(t, len(stopped.body), len(whole.body)/2)
	}

	failed := s.get(t.Context(), t, all, func(int) error {
		return database.Exec(t.Context(), "DROP TABLE IF EXISTS "+sqlgen.Identifier(recorded.FullLink.Name))
	})
	failed.requireNoZip()
	require.Contains(t, string(failed.body), "The export failed")
}

func TestAnExportOfAMillionRowsEqualsTheTable(t *testing.T) {
	t.Parallel()
	const rows, crowdedFrom, crowded = 1_000_000, 450_000, 100_000
	table := testdb.Table{Name: "mqtt_audit_logs", TimeColumn: recorded.Audit.TimeColumn, Columns: recorded.Audit.Columns, Options: recorded.Audit.Options}
	// Each id stands in two rows that are alike.
	timeOf := func(i int) int64 { return at(0) + int64(min(i, crowdedFrom)+max(i-crowdedFrom-crowded+2, 0))/2 }
	idOf := func(i int) string { return fmt.Sprintf("%032X", i/2) }
	batch, cells := testdb.NewBatch(table), make([]string, len(table.Columns))
	column := func(name string) int {
		return slices.IndexFunc(table.Columns, func(c testdb.Column) bool { return c.Name == name })
	}
	cells[column("event")] = delivered
	for i := range rows {
		shuffled := i * 7919 % rows
		cells[column("msg_id")] = idOf(shuffled)
		batch.Add(timeOf(shuffled), cells)
	}
	database := newDatabase(t, table)
	require.NoError(t, errors.Join(database.BulkLoad(t.Context(), batch), database.Settle(t.Context(), table)))

	// Not through the journal, which would keep every row.
	s := source{plugin.New(database.Settings(nil), plugin.Production)}
	defer s.Dispose()
	got := s.export(t, list("events").between(at(0), at(time.Hour)), "csv")
	require.Equal(t, rows, got.manifest().Rows)
	records := csv.NewReader(got.file("rows.csv"))
	header, err := records.Read()
	require.NoError(t, err)
	id, inOneMillisecond := slices.Index(header, "msg_id"), 0
	for i := range rows {
		record, err := records.Read()
		if when := time.UnixMilli(timeOf(i)).UTC().Format("2006-01-02T15:04:05.000Z"); err != nil || record[0] != when || record[id] != idOf(i) {
			require.Failf(t, "wrong row", "row %d is %v (%v), not %s at %s", i, record, err, idOf(i), when)
		}
		if timeOf(i) == timeOf(crowdedFrom) {
			inOneMillisecond++
		}
	}
	_, err = records.Read()
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, crowded, inOneMillisecond)
}
