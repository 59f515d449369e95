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
	failures.Record("loss A", "Loss", start, errors.New("first"))
	failures.Record("loss B", "Loss", later, errors.New("second"))
	require.Equal(t, []Failure{{"Loss", "second", later}}, failures.Current(later))
	failures.Record("loss B", "Loss", later, nil)
	require.Equal(t, []Failure{{"Loss", "first", start}}, failures.Current(later))
	require.Empty(t, failures.Current(later.Add(Memory)), "it no longer runs")
}
