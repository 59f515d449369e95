package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

// A query at a limit is answered or refused within these.
const (
	mostHeap    = 1 << 30
	mostSeconds = 60
)

type keys = map[string]any

// extreme is a query of one hour of the table that extremes writes.
type extreme struct {
	hour  int64
	query keys
}

// The hours of that table.
const (
	fleetHour = iota
	broadcastHour
	payloadHour
	topicHour
)

func deviceID(i int) string { return fmt.Sprintf("device-%06d", i) }

// extremes writes, at a scale of 10: 100,000 devices that each have a session, a subscription and a message; 260,000
// deliveries in one millisecond; and 1,000 messages each with payloads of 100 kB and with topics of 65 kB.
func extremes(start int64, scale int) *testdb.Batch {
	batch := testdb.NewBatch(recording.FullLinkTable())
	add := func(at int64, name string, pairs ...string) {
		cells := make([]string, len(batch.Table.Columns))
		for pair := range slices.Chunk(append(pairs, "event", name, "node", "emqx@one"), 2) {
			cells[slices.IndexFunc(batch.Table.Columns, func(c testdb.Column) bool { return c.Name == pair[0] })] = pair[1]
		}
		batch.Add(at, cells)
	}
	send := func(at int64, serial int, to, topic, payload string) {
		message := []string{"id", fmt.Sprintf("%016X%016X", at*1000, serial), "clientid", to, "from_clientid", "backend", "topic", topic, "qos", "1", "publish_received_at", fmt.Sprint(at)}
		add(at, "message.delivered", append(message, "payload", payload)...)
		if serial%10 != 0 {
			add(at+int64(serial%500), "message.acked", message...)
		}
	}
	for i := range 10_000 * scale {
		at, id := start+int64(i*300/scale), deviceID(i)
		client := []string{"clientid", id, "username", id, "peername", fmt.Sprintf("10.%d.%d.%d:5000", i>>16, i>>8&255, i&255)}
		add(at, "client.connected", append(client, "keepalive", "60", "clean_start", "true", "expiry_interval", "0", "connected_at", fmt.Sprint(at))...)
		add(at, "client.connack", append(client, "reason_code", []string{"success", "banned"}[i%2])...)
		add(at+1, "session.subscribed", append(client, "topic", "cmd/"+id, "qos", "1")...)
		send(at+2, i, id, "cmd/"+id, "")
	}
	for i := range 26_000 * scale {
		send(start+broadcastHour*timegrid.Hour+1000, 0, deviceID(i), "all", "")
	}
	for i := range 100 * scale {
		send(start+payloadHour*timegrid.Hour+int64(i)*100, i, deviceID(i), "image", strings.Repeat("x", 100_000))
		send(start+topicHour*timegrid.Hour+int64(i)*100, i, deviceID(i), deviceID(i)+strings.Repeat("t", 65_000), "")
	}
	return batch
}

func extremeQueries(scale int) map[string]extreme {
	each := func(count int, format string) (values []string) {
		for i := range count * scale {
			values = append(values, fmt.Sprintf(format, i))
		}
		return values
	}
	filtered := func(field, op string, values []string) keys {
		return keys{"filters": []keys{{"field": field, "op": op, "values": values}}}
	}
	all := map[string]extreme{}
	add := func(name string, hour int64, questions, view string, more keys) {
		for question := range strings.FieldsSeq(questions) {
			query := keys{"queryType": question, "view": view}
			maps.Copy(query, more)
			all[question+"/"+view+"/"+name] = extreme{hour, query}
		}
	}
	const counted, listed = "events loginFailures ackRatio latency", "events loginFailures ackRatio latency trace subscriptions values"
	ids := filtered("client", "=", each(1000, "device-%06d"))
	add("ids", fleetHour, listed, "rows", ids)
	add("ids", fleetHour, counted, "series", ids)
	add("prefixes", fleetHour, "events", "totals", filtered("clientid", "prefix", each(1000, "device-%05d")))
	add("parts", fleetHour, "events", "totals", filtered("clientid", "contains", each(1000, "ice-%05d")))
	add("numbers", fleetHour, "events", "totals", filtered("keepalive", "=", each(1000, "%d")))
	add("topics", fleetHour, "events subscriptions", "totals", filtered("topic", "topic", each(1000, "+/device-%06d")))
	add("counts", fleetHour, "events", "totals", filtered("clientid", "=~", each(1, "d%d.{1,1000}")))
	add("groups", fleetHour, counted+" subscriptions", "totals", keys{"groupBy": []string{"clientid", "username"}})
	add("groups", fleetHour, counted, "series", keys{"groupBy": "clientid", "limit": 100_000 * scale})
	add("points", fleetHour, counted, "series", keys{"groupBy": "clientid", "limit": 138 * scale, "intervalMs": 1000})
	add("rows", fleetHour, listed, "rows", keys{"limit": 100_000 * scale})
	add("rows", fleetHour, "events", "logs", keys{"limit": 100_000 * scale})
	add("rows", fleetHour, "trace", "trace", keys{"limit": 100_000 * scale})
	add("rows", fleetHour, "trace", "evidence", keys{"limit": 100_000 * scale})
	add("sorted", fleetHour, "events ackRatio latency trace subscriptions", "rows", keys{"limit": 10, "sortBy": "topic"})
	add("broadcast", broadcastHour, "events ackRatio trace", "rows", keys{"limit": 10})
	add("payloads", payloadHour, "events", "rows", nil)
	add("payloads", payloadHour, "events", "logs", nil)
	add("payloads", payloadHour, "values", "rows", keys{"field": "payload"})
	add("long topics", topicHour, "events latency trace", "rows", nil)
	add("long topics", topicHour, "values", "rows", keys{"field": "topic"})
	add("long topics", topicHour, "events", "totals", keys{"groupBy": "topic"})
	const from = ` FROM emqx_full_link_events WHERE $__timeFilter("timestamp")`
	add("rows", fleetHour, "sql", "rows", keys{"rawSql": "SELECT *" + from})
	add("payloads", payloadHour, "sql", "rows", keys{"rawSql": "SELECT payload" + from})
	add("ids", fleetHour, "sql", "rows", keys{"rawSql": "SELECT count(*) AS n" + from + " AND clientid IN (" + strings.Join(each(1500, "'device-%06d'"), ",") + ")"})
	return all
}

// peakHeap runs some work, and stops it if the heap passes mostHeap.
func peakHeap(ctx context.Context, work func(context.Context)) (peak uint64) {
	runtime.GC()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	for sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}; ; {
		metrics.Read(sample)
		if peak = max(peak, sample[0].Value.Uint64()); peak > mostHeap {
			stop()
		}
		select {
		case <-done:
			return peak
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// BenchmarkLimits asks on DataFusion at a tenth of the limits, and at them. The heap holds the stand-in server's too.
func BenchmarkLimits(b *testing.B) {
	log.DefaultLogger = log.NewNullLogger()
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("tenths=", scale), func(b *testing.B) {
			start := timegrid.RoundDown(time.Now().UnixMilli(), timegrid.Hour) - 6*timegrid.Hour
			store, err := startColumnStore(b.Context(), "")
			require.NoError(b, err)
			defer store.stop()
			require.NoError(b, store.loader.BulkLoad(b.Context(), extremes(start, scale)))
			settings := store.Settings(keys{"rowLimit": 100_000 * scale, "payloadLength": 100_000, "allowRawSql": true, "timeoutSeconds": mostSeconds})
			all := extremeQueries(scale)
			for _, name := range slices.Sorted(maps.Keys(all)) {
				saved, _ := json.Marshal(all[name].query)
				from := time.UnixMilli(start + all[name].hour*timegrid.Hour)
				request := &backend.QueryDataRequest{Queries: []backend.DataQuery{{RefID: "A", JSON: saved, TimeRange: backend.TimeRange{From: from, To: from.Add(time.Hour)}}}}
				b.Run(name, func(b *testing.B) {
					var got backend.DataResponse
					var peak uint64
					for b.Loop() {
						source := testdb.OpenDatasource(settings, plugin.Production)
						peak = peakHeap(b.Context(), func(ctx context.Context) {
							if response, err := source.QueryData(ctx, request); err == nil {
								got = response.Responses["A"]
							}
						})
						source.Dispose()
					}
					b.ReportMetric(float64(peak>>20), "heap-MB")
					b.ReportMetric(float64(frames.Size(got.Frames)>>10), "answer-kB")
					if require.Less(b, peak, uint64(mostHeap)); got.Error != nil {
						require.Equal(b, backend.StatusBadRequest, got.Status, got.Error)
						b.Logf("refused: %.120s", got.Error)
					}
				})
			}
		})
	}
}
