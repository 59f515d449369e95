package counting

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var (
	bytesMeasure = rollup.Measure{Name: "bytes", Title: "Bytes", Meaning: "The size of their payloads together.", Unit: event.Bytes, Statistic: rollup.Sum(event.PayloadSize)}
	maxBytes     = rollup.Measure{Name: "maxBytes", Title: "Largest payload", Meaning: "The size of the largest payload.", Unit: event.Bytes, Statistic: rollup.SampleMax.Of(event.PayloadSize)}
	meanBytes    = rollup.Measure{
		Name: "meanBytes", Title: "Mean payload", Meaning: "The mean size of their payloads.", Unit: event.Bytes, Statistic: rollup.SampleSum.Of(event.PayloadSize), Per: rollup.PerNumerator,
	}
)

// sizedRows counts for a notice the messages whose size was not written, as before the column was added.
func sizedRows(reader mapper.Reader, where sqlgen.Expr, measure rollup.Measure) rollup.Population {
	size := reader.Value(event.PayloadSize)
	unsized, counts, outcome := sqlgen.And(reader.Is(event.Messages), size+" IS NULL"), size+" IS NOT NULL", "are left out"
	if measure == bytesMeasure {
		counts, outcome = sqlgen.True, "count as empty"
	}
	return rollup.Population{
		Reader: reader, Listed: rollup.InNumerator,
		Rows: func(window mapper.Window, columns []sqlgen.Expr) sqlgen.Expr {
			return reader.Select(window, where, reader.Projection(columns...), sqlgen.As(size, rollup.Sample), rollup.Flags(counts, sqlgen.False, unsized))
		},
		Caveats: func(all rollup.Tally) []answer.Notice {
			return []answer.Notice{answer.Warn(answer.PartlyRecorded, "Some messages (%d) have no recorded size, and %s.", all.NoticeCount, outcome).If(all.NoticeCount > 0)}
		},
	}
}
