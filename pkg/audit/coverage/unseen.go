package coverage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/fetch"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// mostAtEitherEnd is the most ids that are also looked for as a message's other end, which binds each several times.
const mostAtEitherEnd = 1000

var namesClient = event.OneOf(event.ClientID, event.Client, event.Publisher, event.Subscriber)

// CheckSubjects explains a blank answer about a client that the table has never seen, which would pass for a healthy one.
// For a panel with a caption it also looks for a topic, an address or a property's value, in the range alone.
func CheckSubjects(ctx context.Context, r *query.Run) error {
	if !r.Result.IsBlank() || r.Result.BeforeFirstRow {
		return nil
	}
	all := r.Reader.Of(event.All)
	for _, c := range slices.Concat(r.Conditions, r.OnProperties) {
		if c.Negated || c.Typed == nil || !slices.Contains([]filter.Op{filter.Equal, filter.TopicFilter, filter.CIDR}, c.Op) {
			continue
		}
		noun, where, seen, err := "", "the time range", true, error(nil)
		switch {
		case namesClient(c.Field):
			c.Field, noun, where = event.Client, "id", fmt.Sprintf("table %q", r.Reader.Name)
			if len(c.Typed) > mostAtEitherEnd {
				c.Field = event.ClientID
			}
			seen, err = ProbeOf(r).HasRow(ctx, all.Where(c))
		case r.EmptyText == "":
		case c.Field.IsProperty():
			noun, where = "value", "the clients' connects"
			seen, err = anyRowPasses(ctx, r, c)
		case c.Field == event.Topic, c.Field == event.IP:
			noun = map[event.Field]string{event.Topic: "topic", event.IP: "address"}[c.Field]
			seen, err = ProbeOf(r).HasRowInRange(ctx, all.Where(c))
		}
		if err != nil {
			return err
		} else if !seen {
			return notifyOfUnseen(ctx, r, c, noun, where)
		}
	}
	return nil
}

// notifyOfUnseen still says that it was not seen if the search for near values fails.
func notifyOfUnseen(ctx context.Context, r *query.Run, c filter.Condition, noun, where string) error {
	near, err := nearValues(ctx, r, c)
	advice := ""
	switch {
	case near != nil:
		advice = " Did you mean " + strings.Join(answer.Quoted(near), " or ") + "?"
	case r.Reader.Layout.ChosenTopics:
		advice = " The table records only messages, on chosen topics."
	case noun == "id":
		advice = " Case and spaces count."
	}
	r.Result.Unseen = answer.Unseen{
		Short: strings.ToUpper(noun[:1]) + noun[1:] + " not seen",
		Long:  fmt.Sprintf("This %s was not seen in %s.%s", noun, where, advice),
	}
	r.Notify(answer.Warn(answer.UnknownValue, "The %s %s was not seen in %s.%s", noun, answer.Listed(answer.Quoted(c.Typed)), where, advice).MisleadsIf(false))
	return err
}

const (
	mostNear = 3
	// longestSlipped bounds the text in which a slip is looked for, as the pattern grows with the square of its length.
	longestSlipped = 48
)

// nearValues gives the ids or topics of the range that are nearest to the one that was typed.
func nearValues(ctx context.Context, r *query.Run, c filter.Condition) (near []string, err error) {
	field := map[event.Field]event.Field{event.Client: event.ClientID, event.Topic: event.Topic}[c.Field]
	typed := folded(c.Typed[0])
	if field == "" || typed == "" || len(c.Typed) > 1 {
		return nil, nil
	}
	alike, err := filter.Parse([]filter.Filter{{Field: lenient.Text(field), Op: lenient.Text(filter.Matches), Values: []*lenient.Text{new(lenient.Text(slipsOf(typed)))}}}, event.All)
	if err != nil {
		return nil, nil //nolint:nilerr // A text that makes no pattern has no near ones.
	}
	all := r.Reader.Of(event.All)
	spec := rollup.Spec{Population: rollup.Selection(all, all.Where(alike...), sqlgen.True), GroupBy: []event.Field{field}, MostGroups: rollup.FewGroups(r.Session.Slicing)}
	groups, err := rollup.Count(ctx, r.Session, spec, r.Span)
	if errors.Is(err, fetch.ErrTooManyRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	distances := map[string]int{}
	for group := range groups.Each() {
		value := answer.Unlabel(group.Labels[0])
		near, distances[value] = append(near, value), levenshtein.ComputeDistance(typed, folded(value))
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b)) })
	// One that differs only in case or spaces is what was meant.
	if other := slices.IndexFunc(near, func(value string) bool { return distances[value] > 0 }); other > 0 {
		near = near[:other]
	}
	return near[:min(len(near), mostNear)], nil
}

func folded(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// slipsOf matches a text in any case and with spaces around it, also with a character added, missing, wrong or swapped.
func slipsOf(text string) string {
	letters, forms := []rune(text), []string{regexp.QuoteMeta(text)}
	part := func(from, to int) string { return regexp.QuoteMeta(string(letters[from:to])) }
	for i := 0; i < len(letters) && len(letters) <= longestSlipped; i++ {
		forms = append(forms, part(0, i)+".{0,2}"+part(i+1, len(letters)))
		if i > 0 {
			forms = append(forms, part(0, i-1)+part(i, i+1)+part(i-1, i)+part(i+1, len(letters)))
		}
	}
	return `(?i)\s*(?:` + strings.Join(forms, "|") + `)\s*`
}
