package fetch_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/dev/scripted"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
)

func TestOnlySoManyQuestionsWorkAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, finish := fetch.NewGate(&scripted.DB{}, 2), make(chan struct{})
		var begun atomic.Int64
		ask := func(ctx context.Context, before func(context.Context) error) chan error {
			ended := make(chan error, 1)
			go func() {
				ended <- gate.Pass(ctx, func(ctx context.Context) error {
					err := before(ctx)
					begun.Add(1)
					<-finish
					return err
				})
			}()
			synctest.Wait()
			return ended
		}
		atOnce, built := func(context.Context) error { return nil }, make(chan error)
		waiting := ask(t.Context(), func(ctx context.Context) error { return fetch.Aside(ctx, func() error { return <-built }) })
		for range 3 {
			ask(t.Context(), atOnce)
		}
		require.EqualValues(t, 2, begun.Load(), "one that waits aside has no place")

		ask(db.Urgent(t.Context()), atOnce)
		require.EqualValues(t, 3, begun.Load(), "an alert passes the queue")

		impatient, leave := context.WithCancel(t.Context())
		left := ask(impatient, atOnce)
		leave()
		require.Error(t, <-left)

		close(built)
		synctest.Wait()
		require.EqualValues(t, 3, begun.Load(), "after its wait it queues again")
		close(finish)
		require.NoError(t, <-waiting)
		synctest.Wait()
		require.EqualValues(t, 5, begun.Load())
	})
}
