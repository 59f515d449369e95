package bench

import (
	"context"
	"fmt"

	"github.com/mqttaudit/emqx-audit/pkg/db"
)

// shapes sets the publishes by topic shape beside the same by the first level, with the cache off. The first run is not counted.
func (b *bench) shapes(ctx context.Context) error {
	span, topics := b.last(0.25, b.end), int64(0)
	err := b.sql.db.Query(ctx, expand("SELECT count(DISTINCT topic)"+inRange+"event = 'message.publish'", span), func(row db.Row) { topics = row.Int(0) })
	if err != nil {
		return err
	}
	var runs []pair
	_, err = b.inFreshProcess(ctx, uncached, func(p *process) error {
		by := func(field string) (load, error) {
			return p.load(ctx, []panel{{name: field, query: fmt.Sprintf(`{"queryType": "publishes", "view": "totals", "groupBy": [%q]}`, field)}}, span)
		}
		for range 1 + b.Runs {
			levels, err := by("topic.1")
			if err != nil {
				return err
			}
			shapes, err := by("topic_shape")
			if err != nil {
				return err
			} else if sum(shapes.answers[0]) != sum(levels.answers[0]) {
				return fmt.Errorf("the shapes are %v, and the first levels %v", shapes.answers[0], levels.answers[0])
			}
			runs = append(runs, pair{shapes, levels})
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.printHeader("Publishes", "Topics", "Shapes", "By topic.1", "By shape", "Times topic.1 (range)")
	b.printRow(b.hours(0.25), fmt.Sprint(topics), fmt.Sprint(len(runs[0].ours.answers[0])), seconds(median(runs[1:], theirSeconds)), seconds(median(runs[1:], ourSeconds)), spread(runs[1:], timesTheirs))
	return nil
}

func sum(of numbers) (all float64) {
	for _, number := range of {
		all += number
	}
	return all
}
