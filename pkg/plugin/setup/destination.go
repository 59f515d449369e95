package setup

import (
	"context"
	"slices"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/health"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// Destination is what is known of the database.
type Destination struct {
	Host string
	// IsSurveyed is set if its Tables could be read.
	IsSurveyed bool
	Tables     []mapper.Table
	// IsWritten is set if the chosen table has had rows in the last day, and IsCopied if its companion keeps up with it.
	IsWritten, IsCopied bool
}

// Survey fills in what the database shows. What cannot be read counts as not done, and the checklist shows the error.
func (d *Destination) Survey(ctx context.Context, auditor *audit.Auditor, chosen string, now time.Time) {
	survey, err := auditor.Survey(ctx)
	d.IsSurveyed, d.Tables = err == nil, survey.Tables
	table := d.table(chosen)
	if table == nil {
		return
	}
	rows, err := auditor.Arrivals(ctx, table.Unscoped())
	// Rows that name no event, or have a wrong date, come from an action that needs mending.
	d.IsWritten = err == nil && rows.Newest != nil && now.Sub(*rows.Newest).Abs() < day && rows.NewestUnnamed == nil
	copies, err := health.CheckCompanion(ctx, auditor, *table)
	d.IsCopied = err == nil && copies.Newest != nil && copies.Fault == ""
}

func (d *Destination) table(name string) *mapper.Table {
	if i := slices.IndexFunc(d.Tables, func(t mapper.Table) bool { return t.Name == name }); i >= 0 {
		return &d.Tables[i]
	}
	return nil
}
