package compare

import (
	"context"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
)

// WithBaseline answers with each number's comparison in its place.
func WithBaseline(ctx context.Context, r *query.Run) error {
	r.Result.Measure = describe(r.Result.Measure, r.Baseline)
	if r.AgainstPeers {
		return newComparison(r, r.Span).withPeers(ctx)
	}
	return (&history{comparison: newComparison(r, r.Span)}).answer(ctx)
}

func describe(measure answer.Measure, baseline string) answer.Measure {
	switch baseline {
	case query.Expected:
		return answer.Measure{Name: baseline, Title: measure.Title + ", usual", Meaning: "The usual level of: " + measure.Meaning, Unit: measure.Unit}
	case query.Change:
		return answer.Measure{Name: baseline, Title: measure.Title + ", times the usual", Meaning: "The number divided by its usual level. Empty if that is 0."}
	}
	return answer.Measure{Name: baseline, Title: measure.Title + ", score", Meaning: "How unusual the number is. Under 4 either way is ordinary, and over 6 is not."}
}
