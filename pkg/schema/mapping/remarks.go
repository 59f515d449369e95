package mapping

import (
	"fmt"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

var unitNames = map[time.Duration]string{time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds", time.Nanosecond: "nanoseconds"}

// TimeReading says how a mapped table's time is read.
func TimeReading(table mapper.Table) string {
	if table.CountsTime() {
		return fmt.Sprintf("time from %s, in %s since 1970", table.TimeColumn, unitNames[table.TimeUnit])
	}
	return "time from " + table.TimeColumn
}

// Remarks say where a mapping that works does less than its user may expect. Each is the rest of a sentence that starts
// with the table's name.
func Remarks(table mapper.Table) (remarks []string) {
	if role := table.Roles[table.TimeColumn]; role != "" && role != db.TimeIndex {
		remarks = append(remarks, fmt.Sprintf("is read by %s, which is not its time index, so a short time range may read much of it.", table.TimeColumn))
	}
	for _, source := range table.Layout.Sources {
		remark := ""
		switch stored, isPresent := table.Columns[source.Column]; {
		case source.IsNamed && !isPresent:
			remark = fmt.Sprintf("has no column %s yet, so %s is not recorded. The broker adds it with the first event that has it.", source.Column, source.Usual)
		case isPresent && !mapper.CanHold(stored, source.Field):
			remark = fmt.Sprintf("has a column %s that holds %s, so it is not read as EMQX's. Have its mapping name another column for %s, or none.", source.Column, stored, source.Usual)
		}
		// A column may be the source of several fields.
		if remark != "" && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	return remarks
}
