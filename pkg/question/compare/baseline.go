package compare

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
)

// WithBaseline answers with each number's comparison in its place.
func WithBaseline(ctx context.Context, r *query.Run) error {
	r.Result.Measure = describe(r.Result.Measure, r.Comparison)
	if r.AgainstPeers {
		return newComparison(r, r.Span).withPeers(ctx)
	}
	return (&history{comparison: newComparison(r, r.Span)}).answer(ctx)
}

func describe(measure answer.Measure, c query.Comparison) answer.Measure {
	baseline, isLast := c.Baseline, c.Periods == 1 && !c.AgainstPeers
	switch {
	case baseline == query.Expected && isLast:
		return answer.Measure{Name: baseline, Title: measure.Title + ", before", Meaning: "One period earlier: " + measure.Meaning, Unit: measure.Unit}
	case baseline == query.Change && isLast:
		return answer.Measure{Name: baseline, Title: measure.Title + ", times before", Meaning: "The number divided by that of one period earlier. Empty if that is 0."}
	case baseline == query.Expected:
		return answer.Measure{Name: baseline, Title: measure.Title + ", usual", Meaning: "The usual level of: " + measure.Meaning, Unit: measure.Unit}
	case baseline == query.Change:
		return answer.Measure{Name: baseline, Title: measure.Title + ", times the usual", Meaning: "The number divided by its usual level. Empty if that is 0."}
	}
	return answer.Measure{Name: baseline, Title: measure.Title + ", score", Meaning: "How unusual the number is. Under 4 either way is ordinary, and over 6 is not."}
}
