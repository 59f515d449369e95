package rollup

import (
	"fmt"
	"iter"
	"maps"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// maxCells bounds the groups, and the buckets of each, that are held until they can be ranked.
const maxCells = 1_000_000

// Groups is partial results added up by group.
type Groups struct {
	Statistic
	GroupBy []event.Field
	Span    timegrid.Span
	// Buckets is the zero value for totals.
	Buckets timegrid.Buckets
	// FillBuckets is set where the groups are too many to have a series each. It is called with those that are shown,
	// and with the group that sums the rest, or nil.
	FillBuckets func(shown []*Group, rest *Group) error

	// Unknown tallies, for each of event.Owners, the rows whose client's properties are not known, whether or not they were kept.
	Unknown map[event.Field]Tally

	byLabels map[string]*Group
	// key is where a row's labels are put together.
	key []byte
	// numbers stand for the values of a distinct count in its histogram.
	numbers          map[string]int64
	points, barCount int
	// most is 0 for no bound but maxCells.
	most int
	// ranked is set if the database sent only the worst groups.
	ranked *ranked
	// tallies, unless it is nil, has the totals in place of byLabels.
	tallies *Tallies
	// wanted, unless it is nil, has the keys of the only groups that are kept.
	wanted map[string]bool
}

// Group is the rows that agree in the fields that are grouped by.
type Group struct {
	Labels []string
	Total  Tally
	// buckets and bars are by a series' bucket number, and lack the empty ones.
	buckets map[int]Tally
	bars    map[int][]bar
	// Fill, unless it is nil, adds to the buckets just before they are read. Only one group's are then held at a time.
	Fill func() error
}

// NewGroups has no group yet. It needs no population.
func NewGroups(spec Spec, span timegrid.Span) *Groups {
	return &Groups{
		Statistic: spec.Statistic, GroupBy: spec.GroupBy, Span: span, Buckets: spec.buckets(span),
		byLabels: map[string]*Group{}, Unknown: map[event.Field]Tally{}, numbers: map[string]int64{}, most: spec.MostGroups, wanted: spec.wanted,
	}
}

func (g *Groups) isSeries() bool { return g.Buckets.Step > 0 }

// Each visits the groups in no order.
func (g *Groups) Each() iter.Seq[*Group] { return maps.Values(g.byLabels) }

// KeyOf tells a group from all others.
func KeyOf(labels []string) string {
	var key []byte
	for _, label := range labels {
		key = appendLabel(key, []byte(label))
	}
	return string(key)
}

// Of finds or makes the group with these labels.
func (g *Groups) Of(labels ...string) *Group {
	key := KeyOf(labels)
	if g.byLabels[key] == nil {
		g.byLabels[key] = &Group{Labels: labels}
	}
	return g.byLabels[key]
}

// Find gives the group of a row's cells, or nil.
func (g *Groups) Find(cells db.Row) *Group {
	g.key = AppendKey(g.key[:0], cells)
	return g.byLabels[string(g.key)]
}

// ofCells is Of for a row's cells.
func (g *Groups) ofCells(cells db.Row) *Group {
	if group := g.Find(cells); group != nil {
		return group
	}
	return g.Of(answer.Labels(cells)...)
}

func (g *Groups) wants(labels db.Row) bool {
	if g.wanted == nil {
		return true
	}
	g.key = AppendKey(g.key[:0], labels)
	return g.wanted[string(g.key)]
}

func (g *Groups) addRow(start int64, labels db.Row, counts Tally, intoTotals, intoBuckets bool) error {
	if counts == (Tally{}) || !g.wants(labels) {
		return nil
	}
	group := g.ofCells(labels)
	if intoTotals {
		group.Total = g.Add(group.Total, counts)
	}
	if held := len(group.buckets); intoBuckets {
		g.AddToBucket(group, g.Buckets.Index(start), counts)
		g.points += len(group.buckets) - held
	}
	if g.most > 0 && len(g.byLabels) > g.most {
		return TooManyGroups(g.most)
	}
	if len(g.byLabels)+g.points > maxCells {
		return fmt.Errorf("%w (over %d numbers to rank): add a filter, group by fewer fields, or raise a series' interval", fetch.ErrTooManyRows, maxCells)
	}
	return nil
}

// TooManyGroups is a fetch.ErrTooManyRows.
func TooManyGroups(most int) error {
	return fmt.Errorf("%w (over %d groups): add a filter, or group by fewer fields", fetch.ErrTooManyRows, most)
}

// AddToBucket adds to one point of a group's series.
func (g *Groups) AddToBucket(group *Group, bucket int, part Tally) {
	if group.buckets == nil {
		group.buckets = map[int]Tally{}
	}
	group.buckets[bucket] = g.Add(group.buckets[bucket], part)
}

// AddBuckets adds another group's series to one's.
func (g *Groups) AddBuckets(into, other *Group) {
	for bucket, part := range other.buckets {
		g.AddToBucket(into, bucket, part)
	}
}

func (g *Groups) absorb(into, other *Group) {
	into.Total = g.Add(into.Total, other.Total)
	g.AddBuckets(into, other)
}

// All is the tally of every group together.
func (g *Groups) All() (sum Tally) {
	if g.ranked != nil {
		return g.ranked.all
	}
	for group := range g.Each() {
		sum = g.Add(sum, group.Total)
	}
	return sum
}
