package rawsql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// valueOf reads $name, ${name}, and the formats that Grafana has for the ends of the range.
func (p period) valueOf(reference string) (string, bool) {
	name, format, _ := strings.Cut(strings.Trim(reference, "${}"), ":")
	end, isEnd := map[string]int64{"__from": p.From, "__to": p.To}[name]
	switch macro := findMacro("$" + name); {
	case macro.value != nil && format == "":
		return macro.value(p), true
	case isEnd && format == "date:seconds":
		return digits(time.UnixMilli(end).Unix()), true
	case isEnd && (format == "date" || format == "date:iso"):
		return time.UnixMilli(end).UTC().Format("2006-01-02T15:04:05.000Z"), true
	}
	return reference, false
}

var builtIn = regexp.MustCompile(`\$__\w+|\$\{__[\w:]+\}`)

// expandValues also reaches into plain strings, as a dashboard does, so that an alert runs the same statement.
func (p period) expandValues(ts tokens) tokens {
	var expanded tokens
	for _, t := range ts {
		if t.kind == text && !t.escaped {
			t.value = builtIn.ReplaceAllStringFunc(t.value, func(reference string) string {
				value, _ := p.valueOf(reference)
				return value
			})
		}
		if t.kind == variable {
			if value, known := p.valueOf(t.value); known {
				pieces, _ := lex(value) // It holds only digits, letters and punctuation.
				pieces[0].gap = t.gap
				expanded = append(expanded, pieces...)
				continue
			}
		}
		expanded = append(expanded, t)
	}
	return expanded
}

const noVariables = "Alert rules and externally shared dashboards have no dashboard variables"

func leftover(reference string) error {
	if !builtIn.MatchString(reference) {
		return fmt.Errorf("the SQL still holds the variable %s: check its name and that it has values, or write its value in its place. %s", reference, noVariables)
	}
	names := make([]string, len(macros))
	for i, macro := range macros {
		names[i] = macro.Name
	}
	return fmt.Errorf("unknown macro %s: choose one of %s", reference, strings.Join(names, ", "))
}

var (
	variableInText = regexp.MustCompile(`\$\{\w[^{}\s]*\}|\$[A-Za-z_]\w*`)
	// brokerLevels are the first levels of the broker's own topics.
	brokerLevels = strings.Fields("$SYS $share $queue $events $delayed $exclusive $oshare $bridges $file $LINK $q $s $stream")
)

// suspectedVariable finds what looks like a variable in a plain string, where it would quietly match nothing.
func suspectedVariable(ts tokens) string {
	for _, t := range ts {
		if t.kind != text || t.escaped {
			continue
		}
		for _, reference := range variableInText.FindAllString(t.value, -1) {
			if !slices.Contains(brokerLevels, reference) {
				return reference
			}
		}
	}
	return ""
}
