package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// design is a choice of key and indexes for the full-link table.
type design struct {
	name     string
	key      []string
	inverted []string
	skipping []string
}

var (
	eventKey       = []string{"event"}
	articleIndexes = []string{"clientid", "username", "peername"}
	messageIndexes = []string{"clientid", "username", "id", "from_clientid"}

	// articleDesign is the table of EMQX's article, and recommendedDesign that of table.sql.
	articleDesign     = design{name: "article", skipping: articleIndexes}
	recommendedDesign = design{name: "recommended", skipping: append([]string{"topic"}, messageIndexes...), key: eventKey}

	designs = []design{
		articleDesign,
		{name: "inverted", skipping: articleIndexes, inverted: []string{"event"}},
		{name: "messages", skipping: messageIndexes},
		{name: "key", skipping: articleIndexes, key: eventKey},
		{name: "key+inverted", skipping: articleIndexes, key: eventKey, inverted: []string{"event"}},
		{name: "key+messages", skipping: messageIndexes, key: eventKey},
		recommendedDesign,
		{name: "key+none", key: eventKey},
	}
)

// apply gives a layout's table the design's key and indexes.
func (d design) apply(layout fleet.Layout) fleet.Layout {
	layout.Table = layout.Table.WithIndexes(d.skipping...)
	layout.Table.Key = d.key
	for i, column := range layout.Table.Columns {
		if slices.Contains(d.inverted, column.Name) {
			layout.Table.Columns[i].Type += " INVERTED INDEX"
		}
	}
	return layout
}

// designReads are the kinds of reading that a key or an index could help or harm.
func designReads(span timegrid.Span) []panel {
	device := fleet.Device(19_000)
	return []panel{
		{name: "Disconnects", query: `{"queryType": "disconnects", "view": "totals", "groupBy": ["clientid"]}`},
		{name: "Drops", query: `{"queryType": "drops", "view": "totals", "groupBy": ["topic"]}`},
		{name: "All events", query: `{"queryType": "events", "view": "series", "groupBy": ["event"]}`},
		{name: "Ack ratio", query: `{"queryType": "ackRatio", "view": "totals"}`},
		{name: "Clients", query: `{"queryType": "clients", "view": "totals"}`},
		{name: "Newest rows", query: `{"queryType": "events", "limit": 100}`},
		{name: "One client", query: fmt.Sprintf(`{"queryType": "events", "filters": [{"field": "client", "values": [%q]}]}`, device)},
		{name: "One topic", query: fmt.Sprintf(`{"queryType": "events", "view": "totals", "filters": [{"field": "topic", "values": ["fleet/site-00/%s/telemetry"]}]}`, device)},
		{name: "One message", query: message(ackedAt((span.From + span.To) / 2)).query},
	}
}

// CompareDesigns writes the same rows to a table of each design, each on a GreptimeDB of its own, and times the writing
// and some questions with the cache off. It fails if the answers differ.
func CompareDesigns(ctx context.Context, options Options, out io.Writer) error {
	if options.Engine != greptimeDB || options.Port != 0 {
		return errors.New("keys and indexes are GreptimeDB's own, and each design needs a new server: set GREPTIME_BIN, and unset BENCH_PORT")
	}
	b := bench{Options: options, printer: printer{out: out}, end: time.Now().Truncate(time.Hour).UnixMilli() - timegrid.Hour}
	span := b.last(0.25, b.end)
	reads, titles := designReads(span), []string{"Design", "Writing", "On disk"}
	for _, read := range reads {
		titles = append(titles, read.name)
	}
	b.printHeader(titles...)
	var first *load
	for _, one := range designs {
		if !options.Only.MatchString(one.name) {
			continue
		}
		answers, err := b.measureDesign(ctx, one, span, reads)
		if first == nil {
			first = &answers
		}
		if err == nil {
			err = agree(reads, answers, *first)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", one.name, err)
		}
	}
	return nil
}

func (b *bench) measureDesign(ctx context.Context, one design, span timegrid.Span, reads []panel) (answers load, err error) {
	if b.database, err = b.openDatabase(ctx, ""); err != nil {
		return answers, err
	}
	defer b.database.stop()
	began := time.Now()
	if err := fleet.Article.Load(ctx, b.database.loader, one.apply(fullLink), span, io.Discard); err != nil {
		return answers, err
	}
	cells := []string{one.name, seconds(time.Since(began).Seconds()), ""}
	_, err = b.inFreshProcess(ctx, uncached, func(p *process) error {
		for _, read := range reads {
			runs := make([]pair, b.Runs)
			for i := range runs {
				if runs[i].ours, err = p.load(ctx, []panel{read}, span); err != nil {
					return err
				}
			}
			answers.answers, cells = append(answers.answers, runs[0].ours.answers...), append(cells, seconds(median(runs, ourSeconds)))
		}
		return nil
	})
	if err != nil {
		return answers, err
	}
	if cells[2], err = sizeOnDisk(ctx, b.database.Database); err == nil {
		b.printRow(cells...)
	}
	return answers, err
}

// sizeOnDisk leaves out the write-ahead log.
func sizeOnDisk(ctx context.Context, database testdb.Database) (size string, err error) {
	pool, err := db.Open(database.Config())
	if err != nil {
		return "", err
	}
	defer pool.Close()
	err = pool.Query(ctx, "SELECT CAST(sum(sst_size + index_size) AS BIGINT) FROM information_schema.region_statistics", func(row db.Row) {
		size = fmt.Sprintf("%.0f MB", float64(row.Int(0))/1e6)
	})
	return size, err
}
