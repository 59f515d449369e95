package manual

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/plugin"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

func fields(p *page, catalog plugin.Catalog) {
	p.paragraph("# Fields")
	p.paragraph("Filters, groups and columns name these, whatever the table's layout.")
	p.table("Field", "Meaning")
	for _, field := range catalog.Fields {
		if !field.Property {
			p.row(code(field.Name), field.Meaning)
		}
	}
	p.paragraph("## Properties")
	p.paragraph("`client.P`, `publisher.P` and `subscriber.P` read a field from the connect that this client had [at the time](definitions.md#properties). P is one of %s.", code(event.PropertyBases...))
	p.paragraph("## Ops")
	p.table("`op`", "The field")
	for _, op := range catalog.Ops {
		p.row(code(op.Name), op.Meaning)
	}
	p.paragraph("## Columns that a question works out")
	p.table("Column", "Meaning")
	var listed []event.Field
	for _, question := range audit.Questions {
		for _, column := range question.Own {
			if !column.Common() && !slices.Contains(listed, column) {
				listed = append(listed, column)
				p.row(code(column), column.Definition().Meaning)
			}
		}
	}
	p.paragraph("Filters may name these too. In Grafana, each column of an answer carries its own description.")
	p.paragraph("## Classes of reason")
	p.paragraph("Rows show each reason's meaning beside it. A reason that is not known is shown as it is.")
	p.table("Reasons of", "`class`")
	var families []string
	classes := map[string][]string{}
	for _, reason := range catalog.Reasons {
		if classes[reason.Family] == nil {
			families = append(families, reason.Family)
		}
		if !slices.Contains(classes[reason.Family], reason.Class) {
			classes[reason.Family] = append(classes[reason.Family], reason.Class)
		}
	}
	for _, family := range families {
		p.row(family, code(classes[family]...))
	}
}

func findings(p *page, catalog plugin.Catalog) {
	p.paragraph("# Findings")
	p.paragraph("The question `diagnose` looks for these, worst first. Each comes with its evidence and advice. It looks for `massDisconnect` and `fleetQuiet` only if a filter names them.")
	p.table("`finding`", "At worst", "When")
	for _, finding := range catalog.Findings {
		p.row(code(finding.Name), string(finding.Severity), finding.Meaning)
	}
}

func notices(p *page, catalog plugin.Catalog) {
	p.paragraph("# Notices")
	p.paragraph("A notice says what an answer left out. Grafana shows it beside the panel's title, and a frame has the codes in `meta.custom.notices`. " +
		"An alert rule cannot read one, so it gets an error where its number may be wrong.")
	p.table("Code", "Meaning", "Fails an alert")
	for _, notice := range catalog.Notices {
		p.row(code(notice.Code), notice.Meaning, notice.FailsAlert)
	}
}
