package rawsql

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/gtime"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// period is what macros stand for, in milliseconds.
type period struct {
	timegrid.Span
	step int64
}

// Macro is something that the back end replaces in a statement.
type Macro struct {
	Name string `json:"name"`
	// Usage is the name with its arguments.
	Usage   string `json:"usage"`
	Meaning string `json:"meaning"`

	// A macro has either a value, like Grafana's variable of that name, or arguments to expand.
	value       func(period) string
	expand      func(p period, args []tokens) (string, error)
	least, most int
}

var macros = []Macro{
	{
		Name: "$__timeFilter", Usage: "$__timeFilter(column)", Meaning: "The column is in the time range, which includes its start and excludes its end.",
		least: 1, most: 1, expand: func(p period, args []tokens) (string, error) {
			return fmt.Sprintf("(%[1]s >= %[2]s AND %[1]s < %[3]s)", args[0], instant(p.From), instant(p.To)), nil
		},
	},
	{
		Name: "$__timeFrom", Usage: "$__timeFrom()", Meaning: "The start of the time range. A length such as -60s moves it.",
		most: 1, expand: func(p period, args []tokens) (string, error) { return moved(p.From, args) },
	},
	{
		Name: "$__timeTo", Usage: "$__timeTo()", Meaning: "The end of the time range. A length such as 60s moves it.",
		most: 1, expand: func(p period, args []tokens) (string, error) { return moved(p.To, args) },
	},
	{
		Name: "$__timeGroup", Usage: "$__timeGroup(column, 5m)", Meaning: "The start of the column's bucket, in UTC. Without a length, buckets are $__interval long.",
		least: 1, most: 2, expand: timeGroup,
	},
	{
		Name: "$__timeGroupAlias", Usage: "$__timeGroupAlias(column, 5m)", Meaning: `The same as $__timeGroup, with AS "time" after it.`,
		least: 1, most: 2, expand: func(p period, args []tokens) (string, error) {
			bucket, err := timeGroup(p, args)
			return bucket + ` AS "time"`, err
		},
	},
	valueMacro("$__interval", "The panel's step, such as 60s.", func(p period) string { return digits(p.step/timegrid.Second) + "s" }),
	valueMacro("$__interval_ms", "The panel's step in milliseconds.", func(p period) string { return digits(p.step) }),
	valueMacro("$__from", "The start of the time range in epoch milliseconds.", func(p period) string { return digits(p.From) }),
	valueMacro("$__to", "The end of the time range in epoch milliseconds.", func(p period) string { return digits(p.To) }),
	valueMacro("$__range", "The length of the time range, such as 3600s.", func(p period) string { return p.seconds() + "s" }),
	valueMacro("$__range_s", "The length of the time range in seconds.", period.seconds),
	valueMacro("$__range_ms", "The length of the time range in milliseconds.", func(p period) string { return digits(p.Length()) }),
}

func valueMacro(name, meaning string, value func(period) string) Macro {
	return Macro{Name: name, Usage: name, Meaning: meaning, value: value}
}

func findMacro(name string) Macro {
	if i := slices.IndexFunc(macros, func(m Macro) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
		return macros[i]
	}
	return Macro{}
}

func digits(n int64) string      { return strconv.FormatInt(n, 10) }
func instant(ms int64) string    { return string(sqlgen.Timestamp(time.UnixMilli(ms))) }
func (p period) seconds() string { return digits((p.Length() + timegrid.Second/2) / timegrid.Second) }

func lengthOf(arg tokens) (millis int64, err error) {
	var typed strings.Builder
	for _, t := range arg {
		typed.WriteString(t.value)
	}
	length, err := gtime.ParseDuration(typed.String())
	return length.Milliseconds(), err
}

func moved(at int64, args []tokens) (string, error) {
	if len(args) == 0 {
		return instant(at), nil
	}
	by, err := lengthOf(args[0])
	if err != nil {
		return "", errors.New("the length in $__timeFrom or $__timeTo cannot be read: write it as 60s, -5m or 1h, or leave it out")
	}
	return instant(at + by), nil
}

func timeGroup(p period, args []tokens) (string, error) {
	step := p.step
	if len(args) == 2 {
		var err error
		if step, err = lengthOf(args[1]); err != nil || step <= 0 {
			return "", errors.New("the length in $__timeGroup cannot be read: write it as 30s, 5m, 1h, 1d or $__interval")
		}
	}
	length := digits(step) + " milliseconds"
	if step%timegrid.Second == 0 {
		length = digits(step/timegrid.Second) + " seconds"
	}
	return fmt.Sprintf("date_bin(INTERVAL '%s', %s, %s)", length, args[0], instant(0)), nil
}

// expand replaces every macro, and refuses any other variable outside quotes.
func (p period) expand(ts tokens) (tokens, error) {
	ts = p.expandValues(ts)
	var expanded tokens
	for i := 0; i < len(ts); i++ {
		if ts[i].kind != variable {
			expanded = append(expanded, ts[i])
			continue
		}
		pieces, used, err := p.expandCall(ts[i:])
		if err != nil {
			return nil, err
		}
		pieces[0].gap = ts[i].gap
		expanded, i = append(expanded, pieces...), i+used-1
	}
	return expanded, nil
}

func (p period) expandCall(call tokens) (pieces tokens, used int, err error) {
	macro := findMacro(call[0].value)
	if macro.expand == nil {
		return nil, 0, leftover(call[0].value)
	}
	args, used, closed := arguments(call)
	if !closed || len(args) < macro.least || len(args) > macro.most || slices.ContainsFunc(args, func(arg tokens) bool { return len(arg) == 0 }) {
		return nil, 0, fmt.Errorf("%s has the wrong arguments: write it as %s", macro.Name, macro.Usage)
	}
	for i, t := range call[1:used] {
		switch {
		case t.kind == quotedName:
			// An argument is printed and read again, which a name with a quote in it would not survive.
			err = checkSpelling(call, i+1)
		case t.kind == variable && findMacro(t.value).expand == nil:
			err = leftover(t.value)
		case t.kind == variable:
			err = fmt.Errorf("%s has another macro inside it: give it a column", macro.Name)
		}
		if err != nil {
			return nil, 0, err
		}
	}
	sql, err := macro.expand(p, args)
	if err != nil {
		return nil, 0, err
	}
	pieces, err = lex(sql)
	return pieces, used, err
}

// arguments splits what stands in parentheses after a call's first token. With no parentheses there are none.
func arguments(call tokens) (args []tokens, used int, closed bool) {
	if !call.at(1).is("(") {
		return nil, 1, true
	}
	if call.at(2).is(")") {
		return nil, 3, true
	}
	depth, start := 0, 2
	for i := 1; i < len(call); i++ {
		depth += nesting(call[i])
		if depth == 0 || depth == 1 && call[i].is(",") {
			args, start = append(args, call[start:i]), i+1
		}
		if depth == 0 {
			return args, i + 1, true
		}
	}
	return nil, 0, false
}
