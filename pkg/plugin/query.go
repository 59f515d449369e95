package plugin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/config"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/experimental/concurrent"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
	"github.com/mqttaudit/emqx-audit/pkg/question"
	"github.com/mqttaudit/emqx-audit/pkg/question/rawsql"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// queriesAtOnce is the SDK's maximum. The pool is what limits the load on the database.
const queriesAtOnce = 10

// QueryData answers each query by itself, so that one bad query does not fail the others.
func (d *Datasource) QueryData(ctx context.Context, request *backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	defer d.use()()
	// The SDK leaves this header out of those that it hands to each query.
	fromAlert := request.Headers["FromAlert"] == "true"
	if fromAlert {
		ctx = db.Urgent(ctx)
	}
	room := room{frameBytes: d.frameBytes, queries: len(request.Queries)}
	return concurrent.QueryData(ctx, request, func(ctx context.Context, query concurrent.Query) backend.DataResponse {
		name := questionOf(query.DataQuery)
		ctx, finish := observeQuestion(ctx, name, fromAlert)
		got, err := d.ask(ctx, name, query.DataQuery, room)
		if err == nil && fromAlert && got.doubt != "" {
			// Nobody reads an alert's notices, and "no data" is often set to mean that all is well.
			got.frames, err = data.Frames{data.NewFrame("").SetMeta(got.frames[0].Meta)}, errors.New(got.doubt)
		}
		if fromAlert && !strings.EqualFold(name, question.Alerts.Name) {
			d.recordAlert(request.Headers, name, query.DataQuery, err)
		}
		response := backend.DataResponse{Frames: got.frames, Error: err}
		if err != nil {
			response.Status, response.ErrorSource = classify(err)
		}
		finish(err)
		return response
	}, queriesAtOnce)
}

// questionOf is the name as it was typed. Broken JSON is left for the question to report.
func questionOf(query backend.DataQuery) string {
	var saved struct {
		QueryType lenient.Text `json:"queryType"`
	}
	_ = lenient.Unmarshal(query.JSON, &saved)
	return cmp.Or(saved.QueryType.Trimmed(), strings.TrimSpace(query.QueryType))
}

// framed has at least one frame, even beside an error.
type framed struct {
	frames data.Frames
	// doubt says why an alert must not act on the frames.
	doubt string
	// limitsFrames is set if the query's limit counts frames rather than rows, and isList if it bounds the rows that are read.
	limitsFrames, isList bool
}

func (d *Datasource) ask(ctx context.Context, name string, asked backend.DataQuery, room room) (framed, error) {
	raw := strings.EqualFold(name, rawsql.Question.Name)
	refusal := d.unusable
	if refusal == nil && raw {
		refusal = d.settings.refuseRawSQL()
	}
	if refusal != nil {
		return framed{frames: frames.Of(answer.Result{})}, refusal
	}

	request := query.Request{
		JSON: asked.JSON, QueryType: asked.QueryType, Interval: asked.Interval, MaxPoints: asked.MaxDataPoints,
		From: asked.TimeRange.From, To: asked.TimeRange.To, RowLimit: d.rowLimit(ctx), ForAlert: db.IsUrgent(ctx),
	}
	ask := d.askAuditor
	if raw {
		ask = d.askSQL
	}
	return d.share(ctx, fetch.KeyOf(request, room), func(ctx context.Context) (framed, error) { return room.fit(ctx, request, ask) })
}

// share lets viewers who ask the same take one turn. In turns of their own they would seldom be in time to share a statement.
func (d *Datasource) share(ctx context.Context, key fetch.Key, work func(context.Context) (framed, error)) (framed, error) {
	timeout := d.settings.connection.Timeout
	deadline := time.Now().Add(timeout)
	join := func(ctx context.Context) outcome {
		got, err := fetch.Share(ctx, d.db, &d.questions, string(key[:]), func(ctx context.Context) (got outcome, _ error) {
			ctx, cancel := context.WithDeadline(ctx, deadline)
			defer cancel()
			got.err = d.gate.Pass(ctx, func(ctx context.Context) (err error) {
				got.framed, err = work(ctx)
				return err
			})
			got.ranOut = got.err != nil && ctx.Err() != nil
			return got, nil
		})
		if got.frames == nil {
			got.frames, got.err = frames.Of(answer.Result{}), cmp.Or(err, got.err)
		}
		return got
	}
	got := join(ctx)
	// One who joined late goes on with the rest of its own time, if that is worth a statement.
	own, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for got.ranOut && own.Err() == nil && time.Until(deadline) > timeout/10 {
		again := join(own)
		if db.FaultOf(again.err) == db.TimedOut && !again.ranOut {
			break // It left before the end, so only the earlier error has the SQL and the progress.
		}
		got = again
	}
	return got.copied(), got.err
}

// outcome is what the askers of one question share.
type outcome struct {
	framed
	err error
	// ranOut is set if the time of the one who asked first did.
	ranOut bool
}

// copied has frames of its own, as the SDK writes each query's id into them.
func (f framed) copied() framed {
	f.frames = slices.Clone(f.frames)
	for i, frame := range f.frames {
		f.frames[i] = new(*frame)
	}
	return f
}

// inTurn gives a question its time, and its place among those that work at once.
func (d *Datasource) inTurn(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := d.withTimeout(ctx)
	defer cancel()
	return d.gate.Pass(ctx, work)
}

func (d *Datasource) askAuditor(ctx context.Context, request query.Request) (framed, error) {
	result, err := d.auditor.Ask(ctx, request)
	result.Problems = lenient.Problems(err)
	answered := framed{frames: frames.Of(result), doubt: result.Doubt(), limitsFrames: result.View == answer.Series || result.View == answer.Timeline}
	answered.isList = result.View == answer.Rows || result.View == answer.Logs
	frames.AddLinks(answered.frames, d.uid, d.name)
	return answered, err
}

func (d *Datasource) askSQL(ctx context.Context, request query.Request) (framed, error) {
	result, err := rawsql.Ask(ctx, d.db, request)
	return framed{frames: result.Frames, doubt: result.Doubt}, err
}

func (d *Datasource) rowLimit(ctx context.Context) int {
	if grafanas, _ := strconv.Atoi(config.GrafanaConfigFromContext(ctx).Get(config.SQLRowLimit)); grafanas > 0 {
		return min(d.settings.rowLimit, grafanas)
	}
	return d.settings.rowLimit
}

// classify blames the plugin only for a statement that it should never have written, and for a panic.
func classify(err error) (backend.Status, backend.ErrorSource) {
	if errors.Is(err, fetch.ErrPanic) {
		return backend.StatusInternal, backend.ErrorSourcePlugin
	}
	switch db.FaultOf(err) {
	case "":
		return backend.StatusBadRequest, backend.ErrorSourceDownstream
	case db.BadSyntax:
		return backend.StatusInternal, backend.ErrorSourcePlugin
	case db.TimedOut:
		return backend.StatusTimeout, backend.ErrorSourceDownstream
	default:
		return backend.StatusBadGateway, backend.ErrorSourceDownstream
	}
}
