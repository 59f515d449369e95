package coverage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// mostDoubts is how many of a query's values are worth a notice, and a search each.
const mostDoubts = 5

// checkValues reports the filters' values that cannot match, since they would pass for a clean result.
func checkValues(ctx context.Context, r *query.Run) error {
	left := mostDoubts
	for _, condition := range slices.Concat(r.Conditions, r.OnProperties, r.OnResult) {
		for one := range condition.EachValue() {
			advice, certain := doubt(r, one)
			if advice == "" {
				continue
			}
			if left--; left < 0 {
				return nil
			}
			// The broker's sets are open, and devices may choose any text, so the rows have the last word.
			matches, err := !certain && !r.Result.IsBlank(), error(nil)
			if !certain && !r.Question.Owns(one.Field) {
				matches, err = anyRowPasses(ctx, r, one)
			}
			if err != nil {
				return err
			}
			r.Notify(answer.Warn(answer.UnknownValue, "The value %q in the filter on %s matches no row: %s.", one.Typed[0], one.Field, advice).MisleadsIf(r.Result.IsBlank() && !one.Negated).If(!matches))
		}
	}
	return nil
}

// anyRowPasses looks for a property's value among the connects and logins, which takes no join.
func anyRowPasses(ctx context.Context, r *query.Run, c filter.Condition) (bool, error) {
	if !c.Field.IsProperty() {
		return ProbeOf(r).HasRowInRange(ctx, sqlgen.And(r.Reader.Is(r.Reader.Events), r.Reader.Where(c)))
	}
	c.Field = c.Field.Base()
	return ProbeOf(r).HasRow(ctx, sqlgen.And(r.Reader.Is(event.Connected|event.Logins), r.Reader.Of(event.Connected|event.Logins).Where(c)))
}

// doubt is blank unless a condition with one value is unlikely, or certain, to match nothing.
func doubt(r *query.Run, c filter.Condition) (advice string, certain bool) {
	keeps := func(value string) bool {
		number, _ := strconv.ParseFloat(value, 64)
		return c.Numbers == nil && c.Keeps(value) || c.Numbers != nil && c.KeepsCell(number)
	}
	if closed := closedSet(r, c.Field); closed != nil && !slices.ContainsFunc(closed, keeps) {
		return "choose one of " + strings.Join(closed, ", "), true
	}
	for _, only := range r.Question.Only {
		if only.Field == c.Field && c.Texts != nil && !only.Keeps(c.Texts[0]) {
			return "the " + r.Question.Name + " question leaves such rows out. Ask events instead", true
		}
	}
	var known, ofAnyEvent []string
	switch c.Field {
	case event.Event:
		known, ofAnyEvent = r.Reader.Events.Names(), event.All.Names()
	case event.Reason:
		known, ofAnyEvent = event.CodesOf(r.Reader.Events|r.Question.Joins&event.Disconnected), event.CodesOf(event.All)
		if r.Question.Owns(event.Reason) {
			known = append(event.CodesOf(event.Disconnected), event.NotKnown)
		}
	default:
		c.Field = c.Field.Base()
		return c.Doubt(), false
	}
	switch {
	case slices.ContainsFunc(known, keeps):
		return "", false
	case slices.ContainsFunc(ofAnyEvent, keeps):
		return fmt.Sprintf("it belongs to other events than the %s question reads. Ask %s instead", r.Question.Name, questionFor(c)), false
	}
	return "the nearest that EMQX is known to write is " + nearest(c.Typed[0], append(known, ofAnyEvent...)), false
}

// closedSet is all the values that a field can have in this run, or nil.
func closedSet(r *query.Run, field event.Field) []string {
	if field == event.Class && !r.Question.Owns(event.Class) {
		return event.ClassesOf(r.Reader.EmittedOn(event.Class))
	}
	return r.Question.Values(field)
}

// questionFor names the question whose rows can have a reason or an event.
func questionFor(c filter.Condition) string {
	for name, kinds := range map[string]event.Kinds{"drops": event.Drops, "loginFailures": event.Logins, "disconnects": event.Disconnected} {
		if c.Field == event.Reason && slices.ContainsFunc(event.CodesOf(kinds), c.Keeps) && !slices.ContainsFunc(event.CodesOf(event.All&^kinds), c.Keeps) {
			return name
		}
	}
	return "events"
}

// nearest compares with a name's last part too, as people leave out the "client." of client.disconnected.
func nearest(typed string, names []string) string {
	typed = strings.ToLower(strings.TrimSpace(typed))
	typed = typed[:min(len(typed), 100)]
	distance := func(name string) int {
		return min(levenshtein.ComputeDistance(typed, name), levenshtein.ComputeDistance(typed, name[strings.LastIndexByte(name, '.')+1:]))
	}
	return slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}
