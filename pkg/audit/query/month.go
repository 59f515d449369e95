package query

import (
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// MonthsBack is a step of every total. Grafana's own time shift moves by a month's length, which months do not share.
var MonthsBack = Option{
	Name: "monthsBack", Title: "Months back", Kind: "number", Default: "none", Views: []answer.View{answer.Totals},
	Meaning: "Answers for a whole calendar month in place of the time range. 1 is the month before the one in which the range starts, in the dashboard's time zone.",
}

const mostMonths = 120

// month follows the parsing of the zone.
func (p *parser) month() error {
	if !p.uses(MonthsBack.Name) || !p.keys.Has(MonthsBack.Name) || p.Zone == nil {
		return nil
	}
	back, err := p.saved.MonthsBack.Int(MonthsBack.Name, 0, mostMonths)
	year, month, _ := p.request.From.In(p.Zone).Date()
	start := func(later int) int64 {
		return time.Date(year, month+time.Month(later-back), 1, 0, 0, 0, 0, p.Zone).UnixMilli()
	}
	p.Span, p.IsOtherMonth = timegrid.Span{From: start(0), To: start(1)}, true
	return err
}
