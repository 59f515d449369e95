package sqlgen

import (
	"regexp"
	"strings"
)

// A provisional piece stands between two signs that start with this one. The first also holds its label.
const provisionalSign = "#"

var provisional = regexp.MustCompile(`(?s)` + mark + provisionalSign + `([^` + mark + `]+)` + mark + `(.*?)` + mark + provisionalSign + mark)

// Provisional is text that Revise may replace just before the statement is sent. It holds no other such text.
func Provisional(label string, text Expr) Expr {
	return Expr(mark+provisionalSign+label+mark) + text + mark + provisionalSign + mark
}

// Labels are those of the provisional pieces, in order.
func (e Expr) Labels() (labels []string) {
	for _, piece := range provisional.FindAllStringSubmatch(string(e), -1) {
		labels = append(labels, piece[1])
	}
	return labels
}

// Revise writes each provisional piece anew.
func (e Expr) Revise(write func(label string) Expr) Expr {
	return Expr(provisional.ReplaceAllStringFunc(string(e), func(piece string) string {
		label, _, _ := strings.Cut(strings.TrimPrefix(piece, mark+provisionalSign), mark)
		return string(write(label))
	}))
}
