package alerting

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestARuleIsBlindWhileAnyOfItsQueriesFails(t *testing.T) {
	failures, start := NewFailures(), time.Unix(0, 0)
	later := start.Add(time.Minute)
	failures.Record("loss A", Failure{Rule: "Loss", At: start}, errors.New("first"))
	failures.Record("loss B", Failure{Rule: "Loss", At: later}, errors.New("second"))
	require.Equal(t, []Failure{{"Loss", "second", later, false}}, failures.Current(later))
	failures.Record("loss B", Failure{Rule: "Loss", At: later}, nil)
	require.Equal(t, []Failure{{"Loss", "first", start, false}}, failures.Current(later))
	require.Empty(t, failures.Current(later.Add(ruleMemory)), "it no longer runs")
}

func TestAFailedPreviewIsForgottenBeforeRuleBlindWouldFire(t *testing.T) {
	failures, start := NewFailures(), time.Unix(0, 0)
	failures.Record("typo A", Failure{Rule: "drops", At: start, MayBePreview: true}, errors.New("unknown field"))
	require.Len(t, failures.Current(start.Add(time.Minute)), 1)
	require.Empty(t, failures.Current(start.Add(4*time.Minute)))
}
