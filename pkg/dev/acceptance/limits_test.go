package acceptance

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	queries "github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/dev/recording"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
)

const restlessDevices = 1000

var fromAnAlert = map[string]string{"FromAlert": "true"}

func restlessID(i int) string { return fmt.Sprintf("device-%04d", i) }

// restless has each device drop off once, in order, a tenth of a second apart. Device 0 does so twice.
func restless(t *testing.T) testdb.Database {
	rows := times(restlessDevices, func(i float64) []testdb.Row {
		return []testdb.Row{disconnect(1+i/10, restlessID(int(i)), "10.0.0.1:1", "tcp_closed")}
	})
	return newDatabase(t, recording.FullLinkTable(append(rows, disconnect(0, restlessID(0), "10.0.0.1:1", "tcp_closed"))...))
}

func TestARequestsFramesAreCutToTheirLimitAndSaySo(t *testing.T) {
	const limit = 200 << 10
	environment := plugin.Production
	environment.FrameBytes = limit
	s := openIn(t, restless(t).Settings(map[string]any{"allowRawSql": true}), environment)
	oldestFirst, series := list("disconnects"), query{QueryType: "disconnects", GroupBy: []string{"clientid"}, Limit: restlessDevices}
	oldestFirst.Order = "asc"
	request := &backend.QueryDataRequest{Queries: []backend.DataQuery{
		list("disconnects").dataQuery(), oldestFirst.dataQuery(), series.dataQuery(), total("disconnects").dataQuery(),
		rawQuery(`{"queryType": "sql", "rawSql": "SELECT clientid, reason FROM emqx_full_link_events ORDER BY clientid DESC"}`),
	}}
	for i := range request.Queries {
		request.Queries[i].RefID = fmt.Sprint(i)
	}
	response, err := s.QueryData(t.Context(), request)
	require.NoError(t, err)
	var got []answer
	for _, asked := range request.Queries {
		got = append(got, answer{response.Responses[asked.RefID], t}.valid(asked.RefID))
		encoded, err := response.Responses[asked.RefID].Frames[0].MarshalArrow()
		require.NoError(t, err)
		require.Less(t, len(encoded), limit/5)
	}
	for _, cut := range []answer{got[0], got[1], got[2], got[4]} {
		require.Contains(t, cut.codes(), "truncated")
		require.Contains(t, cut.noticeText(), "may hold 0.195 MB, in equal parts for its 5 queries")
	}
	newest, kept := restlessID(restlessDevices-1), got[1].column("clientid")
	require.Equal(t, newest, got[0].column("clientid")[0])
	require.Equal(t, []string{restlessID(restlessDevices - len(kept)), newest}, []string{kept[0], kept[len(kept)-1]})
	require.Equal(t, newest, got[4].column("clientid")[0])
	require.Greater(t, len(kept), 50)

	var sum float64
	for _, frame := range got[2].Frames {
		for i := range frame.Rows() {
			sum += number(frame.Fields[1], i).(float64)
		}
	}
	require.Less(t, len(got[2].Frames), restlessDevices/10)
	require.Equal(t, restlessDevices+1.0, sum, "the groups that were cut are in (other)")
	require.Equal(t, restlessDevices+1.0, got[3].value())
	require.NotContains(t, got[3].codes(), "truncated")

	require.ErrorContains(t, s.send(t, series.dataQuery(), fromAnAlert).Error, "The limit was lowered")
	series.step = time.Second
	tooLong := series.between(at(-3*time.Hour), at(time.Hour)).dataQuery()
	tooLong.MaxDataPoints, tooLong.JSON = 20_000, []byte(`{"queryType": "disconnects"}`)
	failed := s.send(t, tooLong, nil)
	require.ErrorContains(t, failed.Error, "even one row or series is too large")
	require.True(t, failed.empty())
}

func TestATimeoutsFrameSaysHowMuchHasBeenRead(t *testing.T) {
	db, now, end := slow(t), at(time.Hour), timegrid.RoundUp(at(10*time.Minute), 15*timegrid.Minute)
	// Its twelve statements take a second each, two at a time. At first the catalog and the checkpoint take three more.
	acked := total("ackRatio").of("acked").on(recorded.FullLink).between(end-12*timegrid.Hour, end)
	want := asker(t, db.DB, cached(0, &now))(acked).value()

	synctest.Test(t, func(t *testing.T) {
		round := func(auditor *audit.Auditor, timeout time.Duration) (got answer, progress map[string]any) {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			result, err := auditor.Ask(ctx, queries.Request{JSON: []byte(acked.String()), From: acked.from, To: acked.to, RowLimit: 10})
			got = answer{backend.DataResponse{Frames: frames.Of(result), Error: err}, t}
			require.Equal(t, err != nil, got.empty(), "an error comes with no number")
			encoded, _ := json.Marshal(got.Frames[0].Meta.Custom)
			var custom struct{ Progress map[string]any }
			require.NoError(t, json.Unmarshal(encoded, &custom))
			return got, custom.Progress
		}
		auditor := audit.New(db, cached(64<<20, &now))
		_, first := round(auditor, 4500*time.Millisecond)
		require.Equal(t, []any{2.0 * float64(timegrid.Hour), 12.0 * float64(timegrid.Hour)}, []any{first["readMs"], first["totalMs"]})
		_, second := round(auditor, 2500*time.Millisecond)
		require.Equal(t, map[string]any{"step": first["step"], "readMs": 6.0 * float64(timegrid.Hour), "totalMs": first["totalMs"]}, second)

		stuck, none := round(auditor, 500*time.Millisecond)
		require.Nil(t, none)
		require.NotContains(t, stuck.Error.Error(), "get further")
		_, none = round(audit.New(db, cached(0, &now)), 4500*time.Millisecond)
		require.Nil(t, none)

		got, none := round(auditor, time.Minute)
		require.Nil(t, none)
		require.Equal(t, want, got.value())
	})
}

func TestNoAnswerDependsOnWaitingForATurn(t *testing.T) {
	roomy, tight := open(t, public, nil), open(t, public, map[string]any{"maxConnections": 1})
	var asked []query
	for _, question := range audit.Questions {
		for _, view := range question.Views {
			// The rest need a filter or a field, or tell the time.
			if !slices.Contains([]string{"trace", "values", "pipeline"}, question.Name) {
				asked = append(asked, query{QueryType: question.Name, View: string(view)})
			}
		}
	}
	got := make([]answer, len(asked))
	var viewers sync.WaitGroup
	for i, q := range asked {
		viewers.Go(func() { got[i] = tight.send(t, q.dataQuery(), nil) })
	}
	viewers.Wait()
	for i, q := range asked {
		want := roomy.send(t, q.dataQuery(), nil)
		require.Equal(t, want.Error, got[i].Error, "%s", q)
		want.Frames[0].Meta.ExecutedQueryString, got[i].Frames[0].Meta.ExecutedQueryString = "", ""
		require.Equal(t, want.Frames, got[i].Frames, "%s", q)
	}
}
