package manual

import (
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/dev/dashboards"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
)

func shipped(p *page, _ plugin.Catalog) {
	p.paragraph("# Shipped dashboards and alert rules")
	p.paragraph("## Dashboards")
	p.paragraph("Each also has the variables `datasource`, `table` and `filters`, and those with lists have `show`. Another tool can link to `/d/emqx-audit-client?var-client=<percent-encoded id>`.")
	p.table("Dashboard", "uid", "Answers", "Variables")
	for _, board := range dashboards.BoardSummaries() {
		p.row(board.Title, code(board.UID), board.Answers, code(board.Variables...))
	}
	p.paragraph("## Alert rules")
	p.paragraph("Each runs once a minute, and fires when its condition has held for the pending time. Age is the seconds since the table's newest row. The groups become the alert's labels.")
	p.table("Rule", "Reads", "Condition", "Pending")
	for _, rule := range dashboards.RuleSummaries() {
		if rule.IsPaused {
			rule.Title += " (paused)"
		}
		p.row(rule.Title, strings.Join(rule.Reads, ". "), code(rule.Condition), rule.Pending)
	}
}
