package fleet

import (
	"context"
	"io"

	"github.com/mqttaudit/emqx-audit/pkg/dev/testdb"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// CreateWeek adds the database "simulated", of the demo and the preview. Its roll-out began three hours before the end.
// It is a database of its own, so that no question about the recording is answered from it. It has an eighth day, so that
// the last one has a week before it.
func CreateWeek(ctx context.Context, server *testdb.Server, end int64) (testdb.Database, timegrid.Span, error) {
	end = timegrid.RoundDown(end, timegrid.Minute)
	week := timegrid.Span{From: end - 8*timegrid.Day, To: end}
	database, err := server.CreateDatabase(ctx, "simulated")
	if err == nil {
		d := Daily{Seed: 1, Devices: 100, Every: 15, Publishes: 0.2, Troubles: 0.01, HasMisfits: true, HasCommands: true, IsWhole: true, RollOut: end - 3*timegrid.Hour}
		var newcomer []Event
		d.made(func(e Event) { newcomer = append(newcomer, e) })(d.Event(d.Devices, end-20*timegrid.Minute, event.Connected, ""))
		err = d.Load(ctx, database, week, io.Discard, append(d.Arrivals(week.From), newcomer...)...)
	}
	return database, week, err
}
