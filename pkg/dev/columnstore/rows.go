package columnstore

import (
	"github.com/jackc/pgx/v5/pgtype"
	wire "github.com/jeroenrinzema/psql-wire"

	"github.com/mqttaudit/emqx-audit/pkg/dev/datafusion"
)

// rowsAtOnce are sent together. A write to the socket for each row would take longer than the statement does.
const rowsAtOnce = 512

// sender writes one result. It uses its cells again and again, since a string allocates when it is put in an interface.
type sender struct {
	writer wire.DataWriter
	rows   [rowsAtOnce][]any
	cells  [rowsAtOnce][]pgtype.Text
}

func (s *sender) send(batch datafusion.Batch) error {
	for first, all := 0, batch[0].Len(); first < all; first += rowsAtOnce {
		count := min(all-first, rowsAtOnce)
		for i := range count {
			if s.rows[i] == nil {
				s.rows[i], s.cells[i] = make([]any, len(batch)), make([]pgtype.Text, len(batch))
			}
			for j, column := range batch {
				if s.rows[i][j] = nil; column.IsValid(first + i) {
					s.cells[i][j] = pgtype.Text{String: column.Value(first + i), Valid: true}
					s.rows[i][j] = &s.cells[i][j]
				}
			}
		}
		if err := wire.WriteRows(s.writer, s.rows[:count]); err != nil {
			return err
		}
	}
	return nil
}
