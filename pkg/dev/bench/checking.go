package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// checking measures what it costs the database to look for late rows, in the fleet's memory and in ever more cached time.
// It needs a clock that can be moved, so it does without the built plugin.
func (b *bench) checking(ctx context.Context) error {
	catalog, err := b.sql.db.Catalog(ctx)
	if err != nil {
		return err
	}
	table := mapper.Recognise(catalog)[0]
	if table.Companion != nil {
		table.Companion.FirstRow = b.fleet.Start
	}
	b.printHeader("Time in use", "CPU, first count", "CPU, each round", "Share of a core")
	for _, length := range []int64{timegrid.Hour, b.Day.Milliseconds(), b.end - b.fleet.Start} {
		now := b.end - int64(b.Runs)*fetch.RoundLength
		fetcher := fetch.New(b.sql.db, fetch.Settings{CacheBytes: 1, Late: defaultLateSeconds * time.Second, Slicing: timegrid.DefaultPolicy, Now: func() time.Time { return time.UnixMilli(now) }})
		used := []float64{databaseSeconds()}
		for ; now <= b.end; now += fetch.RoundLength {
			if _, err := fetcher.Open().Changes(ctx, table, event.All, timegrid.Span{From: now - length, To: now}); err != nil {
				return err
			}
			if _, err := fetcher.Open().Changes(ctx, table, event.StateChanges, timegrid.Span{To: now}); err != nil {
				return err
			}
			used = append(used, databaseSeconds())
		}
		each := (used[len(used)-1] - used[1]) / float64(b.Runs)
		b.printRow(fmt.Sprint(length/timegrid.Hour, " h"), seconds(used[1]-used[0]), seconds(each), fmt.Sprintf("%.1f%%", 100*each*float64(timegrid.Second)/float64(fetch.RoundLength)))
	}
	return nil
}

// databaseSeconds is the CPU time of this process's children, which DataFusion's workers are. Only Linux tells.
func databaseSeconds() (sum float64) {
	const parent, user, system, ticksPerSecond = 1, 11, 12, 100
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is valid.
	for _, path := range paths {
		content, _ := os.ReadFile(path) // A process may have ended since.
		fields := strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:]))
		if len(fields) > system && fields[parent] == strconv.Itoa(os.Getpid()) {
			sum += sumOf(`(\d+)`, []byte(fields[user]+" "+fields[system])) / ticksPerSecond
		}
	}
	return sum
}
