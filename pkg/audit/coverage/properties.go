package coverage

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// lacksProperty says why a table's connects cannot give a property, or is blank.
func (c Coverage) lacksProperty(ctx context.Context, property event.Field) (string, error) {
	table, base := c.Reader.Table, property.Base()
	lead := string(property) + " is read from connects, and "
	if held, err := ProbeOf(c.Run).Recorded(ctx, event.Connected, event.Connected); err != nil || held == 0 {
		return lead + MissingEvents(table, event.Connected), err
	}
	if !table.StoredOn(base).Has(event.Connected) {
		return lead + MissingField(table, base, event.Connected), nil
	}
	if written, err := ProbeOf(c.Run).IsWritten(ctx, base); !written {
		return lead + NeverWritten(table, base), err
	}
	return "", nil
}

// checkProperties reports the rows whose properties are not known. A count has done so by itself.
func checkProperties(ctx context.Context, r *query.Run) error {
	properties := r.Properties()
	if len(properties) == 0 {
		return nil
	}
	if len(r.OnProperties) > 0 && !r.Question.CountsUnconnected && !r.View.Aggregates() && r.View != answer.Traits {
		rows := r.Joined(rollup.Selection(r.Reader, r.Where(), sqlgen.True))
		if r.Question.Population != nil {
			rows = r.Population()
		}
		groups, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rows}, r.Span)
		if err != nil {
			return err
		}
		r.NotifyOfUnknown(groups, rows.ListedPart())
	}
	connects := r.Reader.Of(event.Connected)
	for i, property := range properties {
		properties[i] = property.Base()
	}
	unreadable := connects.Unreadable(properties)
	if unreadable == sqlgen.False {
		return nil
	}
	broken, err := rollup.Count(ctx, r.Session, rollup.Spec{Population: rollup.Selection(connects, unreadable, sqlgen.True)}, r.Span.Widened(timegrid.Day, 0))
	count := broken.All().Numerator
	r.Notify(answer.Warn(answer.Unreadable, "Table %q has connects (%d) whose JSON details are broken or incomplete. Their clients lack those properties. "+
		"Check the rule that writes them.", connects.Name, count).If(count > 0))
	return err
}
