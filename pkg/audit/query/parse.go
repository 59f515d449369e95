package query

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/rollup"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Request is a saved query and the circumstances in which it is asked.
type Request struct {
	JSON []byte
	// QueryType, Interval and MaxPoints may also be in the JSON.
	QueryType string
	Interval  time.Duration
	MaxPoints int64
	From, To  time.Time
	// RowLimit is the most rows or groups that the caller takes.
	RowLimit int
	// ForAlert is set if nobody reads the answer, which then gets no caption.
	ForAlert bool
	// ForExport is set if the rows behind the answer are wanted, whatever its view.
	ForExport bool
	// IsTrial is set if it only matters whether the query can be answered. The fleet's history is then not read.
	IsTrial bool
}

const (
	formatVersion = 1
	maxWhole      = math.MaxInt32
)

type parser struct {
	Query
	saved   savedQuery
	keys    Keys
	request Request
	// offered are all the question's options.
	offered []Option
}

// Parse checks a query against the question that it names. Each error that is about one key is marked with lenient.At.
func Parse(request Request, questions []*Question) (Query, error) {
	p := parser{request: request}
	var keysErr error
	if p.keys, keysErr = readSaved(request.JSON, &p.saved); p.keys.known == nil && keysErr != nil {
		return Query{}, keysErr
	}
	if version, err := p.saved.Version.Int("version", formatVersion, maxWhole); err != nil || version > formatVersion {
		return Query{}, fmt.Errorf("the query has format version %q, and this release reads version %d: update the plugin", p.saved.Version, formatVersion)
	}
	if request.To.Before(request.From) {
		return Query{}, errors.New("the time range ends before it starts: swap its ends")
	}
	p.Table, p.Span = p.saved.Table.Trimmed(), timegrid.Span{From: request.From.UnixMilli(), To: request.To.UnixMilli()}
	p.WantsSQL, p.ForAlert = p.saved.Purpose == "editAsSql", request.ForAlert
	if err := p.question(questions); err != nil {
		return Query{}, errors.Join(keysErr, err)
	}
	p.offered = p.Question.AllOptions()
	// An editor marks every wrong part at once. A comparison can only be checked against good groups.
	if err := errors.Join(keysErr, p.filters(), cmp.Or(p.groups(), p.comparison(), lenient.At(Having.Name, p.having())), p.options(),
		cmp.Or(lenient.At(Show.Name, p.show()), p.order()), p.step(), p.month(), p.comparedFields()); err != nil {
		return Query{}, err
	}
	if err := p.beside(questions); err != nil {
		return Query{}, lenient.At(Beside.Name, err)
	}
	p.Unused = p.unused()
	if p.Question.Variant != nil {
		p.Question = p.Question.Variant(p.Query)
	}
	if p.View == answer.Traits {
		ofConnects := *p.Question
		ofConnects.Joins, ofConnects.Needs = ofConnects.Joins|event.Connected, append(slices.Clone(ofConnects.Needs), event.ClientID)
		p.Question = &ofConnects
	}
	return p.Query, nil
}

func (p *parser) question(questions []*Question) (err error) {
	// A question has no default.
	name := lenient.Text(cmp.Or(p.saved.QueryType.Trimmed(), strings.TrimSpace(p.request.QueryType), answer.NoValue))
	if p.Question, err = lenient.Choose("question (queryType)", name, questions, func(q *Question) string { return q.Name }); err != nil {
		return lenient.At("queryType", err)
	}
	if p.View, err = lenient.ChooseName(p.Question.Name+" view", p.saved.View, p.Question.Views...); err != nil || p.Question.Measures == nil {
		return lenient.At("view", err)
	}
	measure, err := lenient.Choose(p.Question.Name+" measure", p.saved.Measure, p.Question.Measures, func(m rollup.Measure) string { return m.Name })
	if p.View.Aggregates() {
		p.Measure = measure
	}
	return lenient.At("measure", err)
}

func (p *parser) groups() (err error) {
	question := p.Question
	for _, name := range p.saved.GroupBy {
		if name.Trimmed() == "" {
			continue
		}
		switch field, err := parseGroupable("groupBy", name, question.Own); {
		case err != nil:
			return err
		case !p.View.Aggregates() || slices.Contains(p.GroupBy, field):
		case !question.GroupsBy(field):
			choices := cmp.Or(event.ListFields(question.Fields(question.GroupsBy)), "none")
			return lenient.At("groupBy", fmt.Errorf("%s cannot group by %s: remove it from Group by (the choices: %s)", question.Name, field, choices))
		default:
			p.GroupBy = append(p.GroupBy, field)
		}
	}
	if p.uses(Field.Name) {
		p.Field, err = parseGroupable(Field.Name, Field.or(p.saved.Field), nil)
		p.Measure.Statistic.Field = p.Field
	}
	return err
}

func parseGroupable(key string, name lenient.Text, own []event.Field) (event.Field, error) {
	field, err := event.ParseField(string(name), own...)
	switch {
	case err != nil:
	case field.FiltersOnly():
		err = fmt.Errorf("%q is for filters only: choose one of %s", name, event.ListFields(field.Stored()))
	case !field.Groupable():
		err = fmt.Errorf("%q is a time: use the series view to group by time", name)
	default:
		return field, nil
	}
	return "", fmt.Errorf("%s: %w", key, lenient.At(key, err))
}
