package rollup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/cache"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// Properties are not in the table. So the database tallies by client, and the plugin puts each client's properties in
// its place. Few clients change within one slice, and only their rows are read again, by the millisecond.

const (
	// mostChanging is how many such clients a statement names.
	mostChanging = 2000
	// longestJoined keeps the rows of one statement within bounds, as it has one for each client and slice.
	longestJoined = timegrid.Hour
)

// ReadsProperties reports whether the spec needs its Join. The database then cannot rank its groups.
func (s Spec) ReadsProperties() bool {
	return len(s.Join.Conditions) > 0 || s.Statistic.Field.IsProperty() || slices.ContainsFunc(s.GroupBy, event.Field.IsProperty)
}

// joining reads a spec's tallies with their properties.
type joining struct {
	*state.Joiner
	// byClient is the spec without them. labels are the spec's groups, and then the field of a distinct count.
	byClient Spec
	labels   []event.Field
}

func (s Spec) joining() joining {
	j := joining{byClient: Spec{Population: s.Population, Statistic: s.Statistic}, labels: s.GroupBy}
	switch s.Statistic.kind {
	case distinctValues:
		j.labels, j.byClient.Statistic = append(slices.Clone(s.GroupBy), s.Statistic.Field), Statistic{}
	case samplePercentile:
		j.byClient = j.byClient.byValue()
	default:
	}
	var properties []event.Field
	for _, field := range j.labels {
		if field.IsProperty() {
			properties = append(properties, field)
		} else {
			j.byClient.GroupBy = append(j.byClient.GroupBy, field)
		}
	}
	j.Joiner = s.Join.For(s.Reader.Events, properties...)
	j.byClient.joined = j.Columns
	return j
}

// JoinedRow is the tally of some rows that have the same clients, with the same properties, in one slice.
type JoinedRow struct {
	*state.Resolved
	Tally
	start int64
	// plain are the labels that are no properties. sample is nil unless a percentile is counted.
	plain  db.Row
	sample []byte
}

// each hands over the rows of a grid. After an error, those so far are not all.
func (j joining) each(ctx context.Context, grid timegrid.Grid, send db.Sender, take func(JoinedRow)) error {
	resolver, err := j.OpenInShared(ctx, grid.Span)
	if err != nil {
		return err
	}
	plain, changing := len(j.byClient.GroupBy), map[string]bool{}
	read := func(spec Spec, resolve func(cells db.Row, slice timegrid.Span) *state.Resolved) error {
		labels := len(spec.labels(spec.Reader))
		return spec.sliced().Each(ctx, grid, send, func(start int64, row db.Row) {
			cells, tally := spec.splitRow(row, labels)
			if found := resolve(cells[plain:labels], grid.SliceAt(max(start, grid.From)).Within(grid.Span)); found != nil {
				one := JoinedRow{Resolved: found, Tally: tally, start: start, plain: cells[:plain]}
				if len(cells) > labels {
					one.sample = cells[labels]
				}
				take(one)
			}
		})
	}
	err = read(j.byClient, func(cells db.Row, slice timegrid.Span) *state.Resolved {
		found, certain := resolver.During(cells, slice)
		if certain {
			return found
		}
		if len(changing) <= mostChanging {
			changing[string(found.Changing)] = true
		}
		return nil
	})
	if err != nil || len(changing) == 0 {
		return err
	}
	exact := j.byClient
	if exact.joined = j.ExactColumns; len(changing) <= mostChanging {
		clients := sqlgen.Each(slices.Sorted(maps.Keys(changing)), sqlgen.Bind)
		columns := sqlgen.Columns(plain + len(j.Owners()))[plain:]
		exact.only = sqlgen.Or(sqlgen.Each(columns, func(column sqlgen.Expr) sqlgen.Expr { return sqlgen.In(column, clients) })...)
	}
	return read(exact, func(cells db.Row, slice timegrid.Span) *state.Resolved {
		if _, certain := resolver.During(cells, slice); certain {
			return nil
		}
		return resolver.At(cells)
	})
}

// joinedOutput is the rows that are cached of a joined count.
type joinedOutput struct {
	db.Output
	labels                                             db.Cells
	unknown, kept, counted, others, flagged, statistic int
}

// The labels end with the value of a histogram, if the statistic needs one.
func newJoinedOutput(labels int) *joinedOutput {
	o := &joinedOutput{}
	o.unknown, o.kept, o.labels = o.Add("unknown"), o.Add("kept"), o.AddAll(sqlgen.Columns(labels)...)
	o.counted, o.others, o.flagged, o.statistic = o.Add("counted"), o.Add("others"), o.Add("flagged"), o.Add("statistic")
	return o
}

func number(n int64) []byte { return strconv.AppendInt(nil, n, 10) }

// reduce adds up a grid's rows by slice and by their labels, as a joinedOutput has them.
func (j joining) reduce(ctx context.Context, grid timegrid.Grid, send db.Sender) (cache.Parts, error) {
	type sum struct {
		start int64
		cells db.Row
		Tally
	}
	sums := map[string]*sum{}
	var key []byte
	var cells db.Row
	digits := [...][]byte{{'0'}, {'1'}, {'2'}, {'3'}, {'4'}, {'5'}, {'6'}, {'7'}}
	err := j.each(ctx, grid, send, func(row JoinedRow) {
		if !row.Kept && row.Unknown == 0 {
			return
		}
		cells = j.appendLabels(append(cells[:0], digits[row.Unknown], digits[1]), row)
		if !row.Kept {
			clear(cells[1:])
		}
		key = AppendKey(append(strconv.AppendInt(key[:0], row.start, 10), ' '), cells)
		found := sums[string(key)]
		if found == nil {
			found = &sum{start: row.start, cells: cells.Clone()}
			sums[string(key)] = found
		}
		found.Tally = j.byClient.Statistic.Add(found.Tally, row.Tally)
	})
	parts := cache.Parts{}
	for _, one := range sums {
		parts.Append(one.start, append(one.cells, number(one.Numerator), number(one.Remainder), number(one.NoticeCount), number(one.Statistic)))
	}
	return parts, err
}

func (j joining) appendLabels(cells db.Row, row JoinedRow) db.Row {
	plain, properties := row.plain, row.Values
	for _, field := range j.labels {
		if field.IsProperty() {
			cells, properties = append(cells, properties[0]), properties[1:]
		} else {
			cells, plain = append(cells, plain[0]), plain[1:]
		}
	}
	if j.byClient.Statistic.kind == histogram {
		return append(cells, row.sample)
	}
	return cells
}

func countJoined(ctx context.Context, session *fetch.Session, p planner) (*Groups, error) {
	groups, j := NewGroups(p.Spec, p.span), p.joining()
	groups.most = 0
	version, err := p.Join.Version(ctx, p.span)
	if err != nil {
		return groups, err
	}
	read := j.byClient.sliced()
	read.Reduce, read.ReduceKey = j.reduce, fmt.Sprintf("%s %s %q", version, j.Key(), j.labels)
	read.ReduceChanges = p.Join.Changes()
	read.InHalves, read.Longest = true, min(cmp.Or(read.Longest, longestJoined), max(longestJoined, p.Margin.Before, p.Margin.After))
	labels, hasBars := len(p.GroupBy), !p.Statistic.addsUp()
	out := newJoinedOutput(labels)
	if hasBars {
		out = newJoinedOutput(labels + 1)
	}
	grid := p.grid(cmp.Or(p.Step, p.span.Length()/slicesPerTotal), p.Margin)
	err = session.ReadSlices(ctx, read, []timegrid.Grid{grid}, func(start int64, row db.Row) error {
		cells, tally := out.labels.Of(row), Tally{row.Int(out.counted), row.Int(out.others), row.Int(out.flagged), row.Int(out.statistic)}
		groups.AddUnknown(int(row.Int(out.unknown)), tally)
		if row[out.kept] == nil {
			return nil
		} else if hasBars {
			return groups.addHistogramRow(start, cells, tally)
		}
		return groups.addRow(start, cells, tally, true, p.Step > 0)
	})
	groups.Finish()
	return groups, err
}

// AddUnknown takes a state.Resolved's Unknown.
func (g *Groups) AddUnknown(owners int, part Tally) {
	for i, owner := range event.Owners {
		if owners&(1<<i) != 0 {
			g.Unknown[owner] = Statistic{}.Add(g.Unknown[owner], part)
		}
	}
}

// EachJoined hands over a population's rows with some properties. Nothing is cached, and the same rows may come twice.
func EachJoined(ctx context.Context, session *fetch.Session, p Population, properties []event.Field, span timegrid.Span, take func(JoinedRow)) error {
	if _, err := p.Join.Version(ctx, span); err != nil {
		return err
	}
	j := Spec{Population: p, GroupBy: properties}.joining()
	for _, chunk := range timegrid.Aligned(span, longestJoined).Chunks(longestJoined) {
		err := fetch.InParts(chunk.Span, func(part timegrid.Span) error { return j.each(ctx, timegrid.Whole(part), session.SendToReduce, take) })
		if err != nil {
			return err
		}
	}
	return nil
}
