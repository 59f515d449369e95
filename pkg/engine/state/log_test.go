package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

const (
	randomClients = 60
	randomDays    = 8
)

// randomChanges are those of clients that stay, visit and are taken over. Some rows are lost, and some sent twice.
func randomChanges(dice *rand.Rand) (rows []change) {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	length := func() int64 {
		return 1 + dice.Int64N([]int64{timegrid.Minute, 2 * timegrid.Hour, 3 * timegrid.Day}[dice.IntN(3)])
	}
	for client := range randomClients {
		isStamped := dice.IntN(3) > 0
		for at := length(); at < randomDays*timegrid.Day; {
			opened := connect(at, fmt.Sprintf("10.0.0.%d:%d", dice.IntN(2), 1+dice.IntN(60_000)))
			opened.firmware, opened.cleanStart, opened.expiresIn = pick("1", "2"), pick("true", "false", "false"), pick("0", "600", "200000", "")
			if !isStamped {
				opened.stamp = 0
			}
			lasts, reason := length(), pick("normal", "tcp_closed", "kicked", "takenover")
			own := []change{opened, disconnect(at+lasts, opened, reason)}
			for range dice.IntN(3) {
				one := subscribe(at+dice.Int64N(lasts), pick("a", "b"))
				one.kind = []flags{isSubscribe, isSubscribe, isUnsubscribe}[dice.IntN(3)]
				own = append(own, one)
			}
			for _, one := range own {
				one.client = fmt.Sprint(client)
				copies := []int{0, 1, 1, 1, 1, 1, 1, 1, 1, 2}[dice.IntN(10)]
				if one.kind == isConnect && (!isStamped || lasts > timegrid.Minute) {
					copies = max(copies, 1) // See the package's comment for what a checkpoint cannot know.
				}
				rows = append(rows, slices.Repeat([]change{one}, copies)...)
			}
			if dice.IntN(8) == 0 && lasts > timegrid.Minute {
				at += 1 + dice.Int64N(lasts) // Its disconnect comes after the next connect.
			} else if at += lasts; reason != "takenover" {
				at += length()
			}
		}
	}
	return rows
}

// describe is all that a question can learn of every client in a range.
func describe(l *log, from, to int64) (lines []string) {
	span := timegrid.Span{From: epoch + from, To: epoch + to}
	for client := range randomClients {
		history := l.historyOf(fmt.Sprint(client), from, to)
		for i, line := range history.sessionLines() {
			if one := history.Sessions[i]; one.Overlaps(span) || one.Tenure().To > span.From {
				lines = append(lines, fmt.Sprint(client, " ", line, " ", one.Stretches(span)))
			}
		}
		for _, at := range []int64{span.From, span.To - 1} {
			if opened := history.ConnectAt(at); opened.Exists() {
				lines = append(lines, fmt.Sprintf("%d at %s: %s", client, since(at), opened.word(event.Attributes)))
			}
		}
		if newest := history.Newest(); newest != nil && newest.Basis == Announced && newest.Forgotten > span.To {
			lines = append(lines, fmt.Sprint(client, " last seen ", history.LastSeen()))
		}
		for _, line := range history.subscriptionLines(from) {
			lines = append(lines, fmt.Sprint(client, " ", line))
		}
	}
	return lines
}

func TestFoldingChangesNoHistory(t *testing.T) {
	for seed := range uint64(12) {
		dice := rand.New(rand.NewPCG(seed, 0))
		whole := logOf(randomChanges(dice)...)
		folded := whole
		for horizon := int64(0); horizon < (randomDays-2)*timegrid.Day; {
			horizon += (1 + dice.Int64N(40)) * timegrid.Hour
			if folded = folded.folded(epoch+horizon, rules{now: Never}); dice.IntN(2) == 0 {
				folded = folded.compacted()
			}
			from := horizon + dice.Int64N(2)*dice.Int64N(timegrid.Day)
			to := from + 1 + dice.Int64N(2*timegrid.Day)
			require.Equal(t, describe(whole, from, to), describe(folded, from, to), "seed %d, from %d to %d, folded at %d", seed, from, to, horizon)
			require.Equal(t, whole.count(timegrid.AllTime, timegrid.Hour), folded.count(timegrid.AllTime, timegrid.Hour))
		}
		require.Less(t, folded.checkpoint.length()+folded.tail.length(), whole.tail.length()/2)
	}
}

func TestReadingOnFromAMinuteLeavesEarlierVersionsAsTheyWere(t *testing.T) {
	const end = randomDays * timegrid.Day
	dice := rand.New(rand.NewPCG(1, 0))
	old, fresh, cut := randomChanges(dice), randomChanges(dice), epoch+3*timegrid.Day
	fresh = slices.DeleteFunc(fresh, func(one change) bool { return one.at < cut })
	first := logOf(old...)
	second := first.with(cut, fresh...)

	require.Equal(t, describe(logOf(old...), 0, end), describe(first, 0, end))
	both := append(slices.DeleteFunc(old, func(one change) bool { return one.at >= cut }), fresh...)
	require.Equal(t, describe(logOf(both...), 0, end), describe(second, 0, end))
}

func TestARowWithNoClientIsCountedAndIsNobodys(t *testing.T) {
	anonymous := connect(0, "a:1")
	anonymous.client = ""
	l := logOf(anonymous, connect(1, "b:1")).compacted()
	require.Equal(t, counts{epoch: 2}, l.count(timegrid.AllTime, timegrid.Minute))
	require.Empty(t, l.historyOf("", 0, 10).Sessions)
	require.Empty(t, l.historyOf("unknown", 0, 10).Sessions)
}
