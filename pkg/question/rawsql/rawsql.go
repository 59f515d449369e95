package rawsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// Description is what a catalog says about the question.
type Description struct {
	Name, Title, Meaning string
	// Views start with the default.
	Views   []answer.View
	Options []query.Option
	Macros  []Macro
}

var views = []answer.View{answer.Rows, answer.Series}

var statementOption = query.Option{
	Name: "rawSql", Title: "SQL", Kind: "sql", Views: views,
	Meaning: "One SELECT or WITH statement. A series needs a time column and a number column; text columns become its labels.",
}

// Question describes the sql question.
var Question = Description{
	Name: "sql", Title: "Raw SQL", Meaning: "Runs one SELECT or WITH statement of your own.", Views: views, Macros: macros,
	Options: []query.Option{statementOption, {
		Name: query.Limit.Name, Title: query.Limit.Title, Kind: query.Limit.Kind, Default: query.Limit.Default, Views: []answer.View{answer.Rows},
		Meaning: "The most rows to show. The default is the data source's Row limit.",
	}},
}

// ownSteps are the keys that ask for what only the statement can do.
var ownSteps = []string{"groupBy", query.Order.Name, query.SortBy.Name, query.Baseline.Name, query.Only.Name, query.Having.Name, query.Show.Name, query.Beside.Name}

const (
	maxSQLBytes   = 256 << 10
	defaultPoints = 1000
)

type savedQuery struct {
	Version, View, Limit  lenient.Text
	RawSQL                lenient.Text
	Filters, AdhocFilters lenient.List[filter.Filter]
}

func isActive(f filter.Filter) bool { return len(f.Values) > 0 || f.Error != "" }

// Database runs statements. *db.DB is one.
type Database interface {
	QueryColumns(ctx context.Context, statement sqlgen.Expr, describe func([]db.Column), read func(db.Row)) error
}

// Answer is a query's frames. With an error they have no fields, and still hold the SQL if any was sent.
type Answer struct {
	Frames  data.Frames
	Notices []answer.Notice
	// Doubt is the text of a warning that the answer may be wrong or partial, if there is one.
	Doubt string
}

// Ask runs a query. The caller decides whether raw SQL is allowed.
func Ask(ctx context.Context, database Database, request query.Request) (Answer, error) {
	r := framer{about: answer.Result{View: answer.Rows}}
	contents, err := r.answer(ctx, database, request)
	r.about.Problems = lenient.Problems(err)
	got := Answer{Frames: frames.Of(r.about), Notices: r.about.Notices}
	if err != nil {
		return got, err
	}
	if i := slices.IndexFunc(r.about.Notices, func(notice answer.Notice) bool { return notice.Warning }); i >= 0 {
		got.Doubt = r.about.Notices[i].Text
	}
	if len(contents) > 0 {
		first := got.Frames[0].Meta
		others := *first
		others.Notices, others.ExecutedQueryString = nil, ""
		for _, frame := range contents {
			frame.Meta = new(others)
		}
		contents[0].Meta, got.Frames = first, contents
	}
	return got, nil
}

// framer turns the rows of one query into frames. about has all that an answer holds but its contents.
type framer struct {
	about    answer.Result
	rowLimit int
}

func (r *framer) warn(code answer.Code, format string, args ...any) {
	r.about.Notices = append(r.about.Notices, answer.Warn(code, format, args...))
}

func (r *framer) answer(ctx context.Context, database Database, request query.Request) (data.Frames, error) {
	typed, err := r.parse(request)
	if err != nil {
		return nil, err
	}
	statement, err := r.compile(typed, periodOf(request))
	if err != nil {
		return nil, inSQL(err)
	}
	r.about.Statements = []string{statement.String()}
	table, err := r.fetch(ctx, database, sqlgen.Expr(statement.SQL))
	if err != nil {
		return nil, r.explain(err)
	}
	if r.about.View == answer.Series {
		drawn, err := series(table)
		return drawn, inSQL(err)
	}
	return data.Frames{table}, nil
}

// inSQL marks an error that only a change to the statement can mend.
func inSQL(err error) error { return lenient.At(statementOption.Name, err) }

func (r *framer) parse(request query.Request) (typed string, err error) {
	var saved savedQuery
	if len(request.JSON) > 0 {
		if _, err := lenient.Object(request.JSON, &saved); err != nil {
			return "", fmt.Errorf(`the query's JSON cannot be read (%w): correct it, or start again from {"queryType": "sql", "rawSql": "SELECT 1"}`, err)
		}
	}
	if request.ForExport {
		saved.View, saved.Limit = "", ""
	}
	view, viewErr := lenient.ChooseName("sql view", saved.View, views...)
	limit, limitErr := saved.Limit.Positive("limit", request.RowLimit, math.MaxInt32)
	keys, keysErr := query.ReadKeys(request.JSON)
	for _, step := range ownSteps {
		if keys.Has(step) {
			keysErr = errors.Join(keysErr, lenient.At(step, fmt.Errorf("%q does not apply to raw SQL: remove it, and do that in the statement", step)))
		}
	}
	if err := errors.Join(lenient.At("view", viewErr), limitErr, keysErr); err != nil {
		return "", err
	}
	r.about.View, r.rowLimit = view, request.RowLimit
	used := []string{statementOption.Name}
	if view == answer.Rows {
		r.rowLimit, used = min(limit, request.RowLimit), append(used, query.Limit.Name)
	}
	r.about.Notify(keys.Unused(Question.Name, view, used...))
	if slices.ContainsFunc(saved.AdhocFilters, isActive) {
		r.warn(answer.FilterIgnored, "Ad hoc filters do not apply to raw SQL. Put the condition in the statement.")
	}
	switch _, versionErr := saved.Version.Int("version", 1, 1); {
	case versionErr != nil:
		return "", fmt.Errorf("the query has format version %q, which this release cannot read: update the plugin", saved.Version)
	case slices.ContainsFunc(saved.Filters, isActive):
		return "", errors.New("filters do not apply to raw SQL: remove them, and put the condition in the statement")
	case request.To.Before(request.From):
		return "", errors.New("the time range ends before it starts: swap its ends")
	case len(saved.RawSQL) > maxSQLBytes:
		return "", inSQL(fmt.Errorf("the SQL is longer than %d KiB: shorten it, for example with a pattern in place of a long list", maxSQLBytes>>10))
	}
	return string(saved.RawSQL), nil
}

func periodOf(request query.Request) period {
	span := timegrid.Span{From: request.From.UnixMilli(), To: request.To.UnixMilli()}
	return period{span, timegrid.StepFor(span, request.Interval.Milliseconds(), cmp.Or(max(request.MaxPoints, 0), defaultPoints))}
}

func (r *framer) compile(typed string, p period) (sqlgen.Statement, error) {
	ts, err := lex(typed)
	if err != nil {
		return sqlgen.Statement{}, err
	}
	if ts, err = p.expand(ts); err != nil {
		return sqlgen.Statement{}, err
	}
	if ts, err = guard(ts); err != nil {
		return sqlgen.Statement{}, err
	}
	if reference := suspectedVariable(ts); reference != "" {
		r.warn(answer.UnexpandedVariable, "A string in the SQL holds %s, which was not replaced: there is no such variable, or it has no values. %s. If it is meant as text, write the string as E'...'.", reference, noVariables)
	}
	// One more row shows whether any were left out.
	return sqlgen.Statement{SQL: ts.shielded().limited(r.rowLimit + 1).String()}, nil
}

// explain makes a refused statement its author's fault. Whoever may run raw SQL may read rows, so a message that may
// quote one is shown in a notice, which unlike an error is not logged.
func (r *framer) explain(err error) error {
	if fault := db.FaultOf(err); fault != db.Rejected && fault != db.BadSyntax {
		return err
	}
	message, private := db.ServerMessage(err)
	if !private {
		return inSQL(fmt.Errorf("the database rejected the SQL (%s): correct the statement", strings.TrimSpace(message)))
	}
	r.warn(answer.DatabaseMessage, "The database said: %s", message)
	return inSQL(errors.New("the SQL failed as it ran: the database's reason may quote a row, so look for it among the notices in the query inspector"))
}
