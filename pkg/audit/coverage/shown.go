package coverage

import (
	"context"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// withShown keeps the further columns that the table records. The rows are right without the others, which would pass for
// values that nobody has if they were shown empty.
func (c Coverage) withShown(ctx context.Context, shown []event.Field) (Coverage, error) {
	for _, field := range shown {
		missing, err := "", error(nil)
		if field.IsProperty() {
			missing, err = c.lacksProperty(ctx, field)
		}
		written := false
		if missing == "" && err == nil {
			written, err = ProbeOf(c.Run).IsWritten(ctx, field)
		}
		if err != nil {
			return c, err
		}
		with := c.withField(field, written)
		if missing == "" && !with.Unrecorded {
			c, c.Show = with, append(c.Show, field)
			continue
		} else if missing == "" {
			missing = strings.TrimPrefix(with.Notices[0].Text, notRecorded)
		}
		c.Notices = append(c.Notices, answer.Warn(answer.NotRecorded, "The column %s is not recorded, and is left out: %s", field, missing))
	}
	return c, nil
}
