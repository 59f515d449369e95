package alerting

import (
	"cmp"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// How long a failure counts unless its query runs again. A rule that was paused or deleted never does.
const (
	ruleMemory = 10 * time.Minute
	// A query that names no rule may be a preview in Grafana's rule editor, so it is forgotten before it can raise an alert.
	previewMemory = 3 * time.Minute
)

const mostFailures = 1000

// Failure is the newest run of one of a rule's queries.
type Failure struct {
	Rule, Cause string
	At          time.Time
	// MayBePreview is set if Grafana did not say whose query it was.
	MayBePreview bool
}

// Failures holds the alert queries whose newest run failed. It is safe for concurrent use.
type Failures struct{ byQuery *lru.Cache[string, Failure] }

// NewFailures has none yet.
func NewFailures() *Failures {
	byQuery, _ := lru.New[string, Failure](mostFailures) // The only error is for a size below 1.
	return &Failures{byQuery}
}

// Record notes how a run of a rule's query ended. The key tells that query from all others.
func (f *Failures) Record(key string, run Failure, err error) {
	if err == nil {
		f.byQuery.Remove(key)
	} else {
		run.Cause = err.Error()
		f.byQuery.Add(key, run)
	}
}

// Current gives the newest failure of each rule, by the rule's name.
func (f *Failures) Current(now time.Time) []Failure {
	if f == nil {
		return nil
	}
	current := slices.DeleteFunc(f.byQuery.Values(), func(one Failure) bool {
		return now.Sub(one.At) > ruleMemory || one.MayBePreview && now.Sub(one.At) > previewMemory
	})
	slices.SortFunc(current, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), b.At.Compare(a.At), cmp.Compare(a.Cause, b.Cause))
	})
	return slices.CompactFunc(current, func(a, b Failure) bool { return a.Rule == b.Rule })
}
