package bench

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// exports times an export of every event, and one of ten times as many, each in a process of its own.
func (b *bench) exports(ctx context.Context) error {
	for _, format := range []string{"csv", "ndjson"} {
		for _, length := range []int64{4 * timegrid.Minute, 40 * timegrid.Minute} {
			span := timegrid.Span{From: b.end - length, To: b.end}
			var zipped []byte
			var took time.Duration
			memory, err := b.inFreshProcess(ctx, nil, func(p *process) (err error) {
				began := time.Now()
				zipped, err = p.export(ctx, format, span)
				took = time.Since(began)
				return err
			})
			if err != nil {
				return err
			}
			rows, err := b.checkExport(ctx, zipped, span)
			if err != nil {
				return err
			}
			b.printHeader("Export", "Rows", "Time", "Zip", "Peak memory")
			b.printRow(answer.InWords(length)+" as "+format, fmt.Sprint(rows), seconds(took.Seconds()), (megabytes(len(zipped)) / (1 << 20)).String(), memory.String())
		}
	}
	return nil
}

func (p *process) export(ctx context.Context, format string, span timegrid.Span) (zipped []byte, err error) {
	parameters := url.Values{"query": {`{"queryType": "events"}`}, "from": {fmt.Sprint(span.From)}, "to": {fmt.Sprint(span.To)}, "format": {format}}
	request := &backend.CallResourceRequest{PluginContext: p.source, Method: http.MethodGet, Path: "export", URL: "export?" + parameters.Encode()}
	err = p.CallResource(ctx, request, backend.CallResourceResponseSenderFunc(func(response *backend.CallResourceResponse) error {
		zipped = append(zipped, response.Body...)
		return nil
	}))
	return zipped, err
}

// checkExport compares the manifest's count with the table's.
func (b *bench) checkExport(ctx context.Context, zipped []byte, span timegrid.Span) (int64, error) {
	archive, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		return 0, fmt.Errorf("%w, and ends %q", err, zipped[max(len(zipped)-300, 0):])
	}
	file, err := archive.Open("manifest.json")
	if err != nil {
		return 0, err
	}
	var manifest struct{ Rows int64 }
	if err := json.NewDecoder(file).Decode(&manifest); err != nil {
		return 0, err
	}
	var held int64
	count := sqlgen.Format(`SELECT count("timestamp") AS held FROM %s WHERE "timestamp" >= %s AND "timestamp" < %s AND "event" <> 'client.ping'`,
		table, sqlgen.Timestamp(answer.Instant(span.From)), sqlgen.Timestamp(answer.Instant(span.To)))
	if err = b.sql.db.Query(ctx, count, func(row db.Row) { held = row.Int(0) }); err == nil && held != manifest.Rows {
		err = fmt.Errorf("the export has %d rows, and the table %d", manifest.Rows, held)
	}
	return held, err
}
