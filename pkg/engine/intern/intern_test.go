package intern_test

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/intern"
)

func TestATableNumbersTextsAsAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var table intern.Table
	numbers, textBytes := map[string]uint32{}, 0
	// One buffer serves every text, as a database row's does.
	text := make([]byte, 0, 8)
	for range 20_000 {
		text = text[:random.IntN(cap(text)+1)]
		for i := range text {
			text[i] = "a\x00\xff"[random.IntN(3)]
		}
		require.Equal(t, numbers[string(text)], table.Find(text), "%q", text)
		if numbers[string(text)] == 0 {
			numbers[string(text)], textBytes = uint32(len(numbers)+1), textBytes+len(text)
		}
		require.Equal(t, numbers[string(text)], table.Number(text), "%q", text)
		require.Equal(t, uint32(len(numbers)), table.Last())
	}
	for text, number := range numbers {
		require.Equal(t, []byte(text), table.Text(number))
	}
	require.Greater(t, table.Bytes(), int64(textBytes))
}

func TestNilHasNoNumberAndAnEmptyTextHasOne(t *testing.T) {
	var table intern.Table
	require.Zero(t, table.Find([]byte{}))
	require.Zero(t, table.Number(nil))
	require.Zero(t, table.Last())

	require.Equal(t, uint32(1), table.Number([]byte{}))
	require.Equal(t, uint32(1), table.Find([]byte{}))
	require.Zero(t, table.Find(nil))
	require.Equal(t, []byte{}, table.Text(1))
	require.Nil(t, table.Text(0))
}

func TestAppendingToATextLeavesTheNextAlone(t *testing.T) {
	var table intern.Table
	first, second := table.Number([]byte("a")), table.Number([]byte("b"))
	require.Equal(t, "ax", string(append(table.Text(first), 'x')))
	require.Equal(t, "b", string(table.Text(second)))
}

func TestConcurrentCallersAgreeOnTheNumbers(t *testing.T) {
	const callers, texts = 8, 2000
	var table intern.Table
	var numbers [callers][texts]uint32
	var group sync.WaitGroup
	for caller := range callers {
		group.Go(func() {
			for _, i := range rand.New(rand.NewPCG(2, uint64(caller))).Perm(texts) {
				text := []byte(strconv.Itoa(i))
				number := table.Number(text)
				if numbers[caller][i] = number; string(table.Text(number)) != string(text) || table.Find(text) != number || table.Last() < number {
					t.Errorf("%s does not keep its number %d", text, number)
				}
			}
		})
	}
	group.Wait()
	require.Equal(t, uint32(texts), table.Last())
	for caller := range callers {
		require.Equal(t, numbers[0], numbers[caller])
	}
}
