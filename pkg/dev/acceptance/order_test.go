package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

func (d dice) version() string {
	text := d.pick("", "", "", "v", "-", "fw-", "--")
	for part := range 1 + d.IntN(3) {
		text += d.pick(".", ".", "-rc", "_")[:min(part, 1)] + d.pick("0", "00", "1", "2", "02", "9", "10", "19", "20", "99", "100", "109", "18446744073709551616")
	}
	return text + d.pick("", "", "", "b", ".", " 温")
}

// instant is near the turn of a month or a year. A bound has fewer spellings than a value.
func (d dice) instant(isBound bool) string {
	at := time.Date(2027, time.Month(1+2*d.IntN(2)), 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(d.IntN(9)-4) * []time.Duration{0, 250 * time.Microsecond, time.Second, 15 * time.Minute, 7 * time.Hour, 1000 * time.Hour}[d.IntN(6)])
	local := at.In(time.FixedZone("", 900*[]int{0, 4, -4, 23, -14, 56, -48}[d.IntN(7)]))
	spellings := []string{
		at.Format(time.DateOnly), at.Format("2006-01-02T15:04"), at.Format("2006-01-02 15:04:05.999999"), local.Format(time.RFC3339Nano), local.Format("2006-01-02T15:04Z07:00"),
	}
	if !isBound {
		spellings = append(spellings, local.Format("2006-01-02T15:04:05.000000-0700"), strings.ToLower(at.Format(time.RFC3339)), at.Format("2006-01-02 15:04:05 UTC"))
	}
	return d.pick(spellings...)
}

func (d dice) attributeValues() []string {
	values := []string{"", "nightly", "-", "2027"}
	for range 150 {
		values = append(values, d.version(), d.instant(false))
	}
	return values
}

func (d dice) comparisonOf(field string) where {
	return where{field, d.pick("<", "<=", ">", ">="), []string{d.pick(d.version(), d.version(), d.version(), d.instant(true))}}
}

func TestAttributesAreInTheOrderOfVersionsAndDates(t *testing.T) {
	random := roll(1)
	values := random.attributeValues()
	for range 200 {
		w := random.comparisonOf("attr.v")
		conditions, err := filter.Parse([]filter.Filter{{Field: "attr.v", Op: lenient.Text(w.Op), Values: []*lenient.Text{new(lenient.Text(w.Values[0]))}}}, event.All)
		require.NoError(t, err, w)
		require.Empty(t, keeping(values, func(value string) bool { return w.keeps(fact{w.Field: value}) != conditions[0].Keeps(value) }), w)
	}
}

func TestTheDatabasePutsAttributesInTheSameOrder(t *testing.T) {
	random := roll(2)
	rows := []testdb.Row{connect(0, "none", "10.0.0.1:1")}
	for n, value := range random.attributeValues() {
		rows = append(rows, connect(1, fmt.Sprint("c", n), "10.0.0.1:1", "client_attrs", fmt.Sprintf(`{"v":%q}`, value)))
	}
	table := sized(rows...)
	s, m := open(t, newDatabase(t, table), nil), model{facts: factsOf(table), now: time.Now()}
	cases := []where{{"attr.v", "<", []string{"2027-03-01"}}, {"attr.v", "not >=", []string{"2026-12-31T23:59:59.99975Z"}}, {"attr.v", ">", []string{"2.10", "2027-01-01T05:45+05:45"}}}
	for range 8 {
		cases = append(cases, where{"attr.v", random.pick("<", "<=", ">", "not >="), []string{random.version()}})
	}
	for _, w := range cases {
		require.True(t, compare(t, s, m, total("events", "attr.v").of("count").where(w.Field, w.Op, w.Values...)), w)
	}
}
