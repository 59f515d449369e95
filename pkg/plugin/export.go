package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/export"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

const (
	// mostUnsent is how much of the zip a page may make. It is sent between pages, so that a slow download holds no
	// connection and no place among the questions.
	mostUnsent = 8 << 20
	// chunkBytes is well below gRPC's usual limit for a message.
	chunkBytes = 1 << 20
)

// download is one export.
type download struct {
	format  export.Format
	request query.Request
	origin  export.Origin
	writer  http.ResponseWriter
	unsent  bytes.Buffer
	began   bool
}

func (d *Datasource) serveExport(w http.ResponseWriter, request *http.Request) {
	out := &download{writer: w}
	err := out.parse(request)
	if err == nil {
		err = d.export(request.Context(), out)
	}
	switch {
	case err == nil:
	case !out.began:
		status, _ := classify(err)
		reply(w, int(status), message{answer.Sentence(err)})
	case request.Context().Err() == nil:
		// The status has been sent. The zip stays unfinished, and ends with the reason.
		log.DefaultLogger.FromContext(request.Context()).Warn("An export failed", "error", err)
		_, _ = fmt.Fprintf(w, "\n\nThe export failed, and this file is not whole. %s\n", answer.Sentence(err))
	}
}

// parse takes the parameters from the address or, as a long list of ids does not fit there, from a posted form.
func (out *download) parse(request *http.Request) error {
	if err := request.ParseForm(); err != nil {
		return fmt.Errorf("the export's parameters cannot be read (%w): encode its query, as curl's --data-urlencode does, and keep it under 1 MB", err)
	}
	parameters := request.Form
	saved := json.RawMessage(parameters.Get("query"))
	var keys map[string]json.RawMessage
	var queryErr error
	if json.Unmarshal(saved, &keys) != nil || keys == nil {
		queryErr = errors.New(`the export's query is not a JSON object: give one such as {"queryType": "drops"}, encoded for a URL`)
	}
	from, fromErr := exportTime("from", parameters)
	to, toErr := exportTime("to", parameters)
	format, formatErr := lenient.ChooseName("format", lenient.Text(parameters.Get("format")), export.CSV, export.NDJSON)
	if err := errors.Join(queryErr, fromErr, toErr, formatErr); err != nil {
		return err
	}
	out.format, out.request = format, query.Request{JSON: saved, From: from, To: to, RowLimit: mostRows, ForExport: true}
	out.origin = export.Origin{Query: saved}
	return nil
}

func exportTime(name string, parameters url.Values) (time.Time, error) {
	typed := strings.TrimSpace(parameters.Get(name))
	millis, err := lenient.ParseInstant(typed)
	if err != nil || millis != math.Trunc(millis) || millis < 0 || millis >= float64(timegrid.AllTime.To) {
		return time.Time{}, fmt.Errorf("the export's %s is %q: give milliseconds since 1970, or a time such as 2026-01-31T12:00:00Z", name, typed)
	}
	return time.UnixMilli(int64(millis)), nil
}

// export has no deadline of its own. Each statement has the data source's timeout.
func (d *Datasource) export(ctx context.Context, out *download) error {
	var rows exportedRows
	var archive *export.Archive
	var more bool
	readPage := func(ctx context.Context) (err error) {
		var writeErr error
		more, err = rows.next(ctx, func(cells []any) bool {
			writeErr = cmp.Or(writeErr, archive.Add(cells))
			return out.unsent.Len() < mostUnsent
		})
		return cmp.Or(err, writeErr)
	}
	err := d.gate.Pass(ctx, func(ctx context.Context) (err error) {
		if rows, err = d.exportedRows(ctx, questionOf(backend.DataQuery{JSON: out.request.JSON}), out.request); err != nil {
			return err
		}
		out.origin.Range = rows.span
		if archive, err = export.Begin(&out.unsent, out.format, rows.columns, d.now()); err != nil {
			return err
		}
		return readPage(ctx)
	})
	for err == nil && more {
		out.send()
		err = readPage(ctx)
	}
	if err != nil {
		return err
	}
	out.origin.Database, out.origin.Scope = d.settings.connection.Database, d.settings.savedScope
	if err := d.gate.Pass(ctx, func(ctx context.Context) error { return rows.describe(ctx, &out.origin) }); err != nil {
		return err
	}
	if err = archive.Finish(out.origin); err == nil {
		out.send()
	}
	return err
}

// send passes on what has been written of the zip.
func (out *download) send() {
	if !out.began && out.unsent.Len() > 0 {
		const stamp = "20060102T150405Z"
		header := out.writer.Header()
		header.Set("Content-Type", "application/zip")
		header.Set("Content-Disposition", fmt.Sprintf(`attachment; filename="emqx-audit-%s-%s.zip"`, answer.Instant(out.origin.Range.From).Format(stamp), answer.Instant(out.origin.Range.To).Format(stamp)))
		header.Set("Cache-Control", "no-store")
		out.began = true
	}
	for chunk := range slices.Chunk(out.unsent.Bytes(), chunkBytes) {
		// Neither can fail. A download that has ended cancels the context.
		_, _ = out.writer.Write(chunk)
		_ = http.NewResponseController(out.writer).Flush()
	}
	out.unsent.Reset()
}
