package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/host"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

// process is a fresh plugin process with one data source. For it the data is live: its lateSeconds has the data's age
// added, so that the same slices are open as if the fleet were writing now.
type process struct {
	*host.Plugin
	source backend.PluginContext
	// age is how far the wall clock is ahead of the data's.
	age int64
}

const defaultLateSeconds = 360

func (b *bench) start(ctx context.Context, settings map[string]any) (*process, error) {
	running, err := host.Start(b.Binary)
	if err != nil {
		return nil, err
	}
	p := &process{Plugin: running, age: timegrid.RoundDown(time.Now().UnixMilli()-b.end, timegrid.Second)}
	all := map[string]any{"lateSeconds": defaultLateSeconds + p.age/timegrid.Second}
	if companionDays[b.name] > 0 {
		all["table"] = fullLink.Table.Name
	}
	maps.Copy(all, settings)
	p.source = backend.PluginContext{PluginID: plugin.ID, DataSourceInstanceSettings: new(b.database.Settings(all))}
	// The baseline's pool is open already.
	_, err = p.CheckHealth(ctx, &backend.CheckHealthRequest{PluginContext: p.source})
	return p, err
}

// now is the data's clock.
func (p *process) now() int64 { return time.Now().UnixMilli() - p.age }

var errTimedOut = errors.New("timed out")

func (p *process) ask(ctx context.Context, query string, span timegrid.Span, headers map[string]string) (numbers, error) {
	response, err := p.QueryData(ctx, &backend.QueryDataRequest{PluginContext: p.source, Headers: headers, Queries: []backend.DataQuery{{
		RefID: "A", JSON: []byte(query), MaxDataPoints: maxDataPoints,
		TimeRange: backend.TimeRange{From: time.UnixMilli(span.From), To: time.UnixMilli(span.To)},
	}}})
	if err != nil {
		return nil, err
	}
	got := response.Responses["A"]
	if got.Status == backend.StatusTimeout {
		return nil, errTimedOut
	}
	if got.Error != nil {
		return nil, got.Error
	}
	return numbersOf(got.Frames), nil
}

// try sends a request for each panel, as Grafana does. One that fails does not stop the others.
func (p *process) try(ctx context.Context, panels []panel, span timegrid.Span) load {
	before, errs := p.used(ctx), make([]error, len(panels))
	found, _ := loadAll(ctx, len(panels), func(ctx context.Context, i int) (answer numbers, _ error) {
		answer, errs[i] = p.ask(ctx, panels[i].query, panels[i].rangeOf(span), nil)
		return answer, nil
	})
	after := p.used(ctx)
	found.errs, found.usage = errs, usage{after.statements - before.statements, after.rows - before.rows, after.busy - before.busy}
	found.end = span.To
	return found
}

// load is try for panels that must all answer.
func (p *process) load(ctx context.Context, panels []panel, span timegrid.Span) (load, error) {
	found := p.try(ctx, panels, span)
	for i, err := range found.errs {
		if err != nil {
			return load{}, fmt.Errorf("%s: %w", panels[i].name, err)
		}
	}
	return found, nil
}

func numbersOf(frames data.Frames) numbers {
	found := numbers{}
	for _, frame := range frames {
		for row := range frame.Rows() {
			last := frame.Fields[len(frame.Fields)-1]
			key := slices.Collect(maps.Values(last.Labels))
			value, _ := last.ConcreteAt(row)
			number, isNumber := value.(float64)
			names := frame.Fields[:len(frame.Fields)-1]
			if frame.Meta.Type == data.FrameTypeTable {
				number, isNumber, names = 1, true, frame.Fields[:1]
			}
			for _, field := range names {
				name, _ := field.ConcreteAt(row)
				if at, isTime := name.(time.Time); isTime {
					name = at.UnixMilli()
				}
				key = append(key, fmt.Sprint(name))
			}
			if isNumber {
				found[strings.Join(key, " ")] += number
			}
		}
	}
	return found
}

// used reads the plugin's own metrics. A process that has died has no figures.
func (p *process) used(ctx context.Context) usage {
	metrics, err := p.DiagnosticsClient.CollectMetrics(ctx, &pluginv2.CollectMetricsRequest{})
	if err != nil {
		return usage{math.NaN(), math.NaN(), math.NaN()}
	}
	sum := func(name string) float64 {
		return sumOf(`(?m)^`+db.MetricPrefix+name+`(?:\{.*\})? (\S+)$`, metrics.GetMetrics().GetPrometheus())
	}
	return usage{
		statements: sum("statement_duration_seconds_count"), rows: sum("rows_read_total"),
		busy: sum("statement_duration_seconds_sum") - sum("pool_wait_seconds_sum"),
	}
}

func sumOf(pattern string, text []byte) (sum float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		value, _ := strconv.ParseFloat(string(match[1]), 64) // The patterns match numbers.
		sum += value
	}
	return sum
}

// peakMemory is the most that the process has had resident, which only Linux tells.
func (p *process) peakMemory() megabytes {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0
	}
	return megabytes(sumOf(`VmHWM:\s*(\d+) kB`, status) / 1024)
}
