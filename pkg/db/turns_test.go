package db

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"
)

var scanLimitReached = &pgconn.PgError{Code: "P0000", Message: "Exceeded memory limit: 1.0MiB requested, 2.5MiB used globally (83%)"}

func TestRunningOutOfMemoryIsNoChangedTable(t *testing.T) {
	for refusal, want := range map[*pgconn.PgError]Fault{
		scanLimitReached: OutOfMemory,
		{Code: "P0000", Message: "Resources exhausted: Failed to allocate additional 1.0 MB"}: OutOfMemory,
		{Code: "53200", Message: "out of memory"}:                                             OutOfMemory,
		{Code: "P0000", Message: "No field named reason"}:                                     Rejected,
	} {
		err := new(DB).explainStatement(t.Context(), whileReading{refusal})
		require.Equal(t, want, FaultOf(err), refusal.Message)
	}
}

func TestStatementsTakeTurnsWhileMemoryIsShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		queue := turns{places: semaphore.NewWeighted(allPlaces)}
		// Each statement takes a second, and the first ends as given.
		three := func(end error) (took time.Duration, first error) {
			began := time.Now()
			var running sync.WaitGroup
			results := []error{end, nil, nil}
			for i := range results {
				running.Go(func() {
					results[i] = queue.run(t.Context(), func() error {
						time.Sleep(time.Second)
						return results[i]
					})
				})
			}
			running.Wait()
			return time.Since(began), results[0]
		}

		took, err := three(scanLimitReached)
		require.Equal(t, time.Second, took)
		require.True(t, WasCrowdedOut(err))

		took, err = three(scanLimitReached)
		require.Equal(t, 3*time.Second, took)
		require.ErrorIs(t, err, scanLimitReached)
		require.False(t, WasCrowdedOut(err))

		time.Sleep(takeTurnsFor)
		took, _ = three(nil)
		require.Equal(t, time.Second, took)
	})
}
