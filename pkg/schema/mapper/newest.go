package mapper

import "github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"

// Newest is an aggregate that keeps some texts of a group's newest row, for OfNewest to read.
//
// The greatest of one text for each row picks a whole row, and takes DataFusion half the time of a window. The text starts
// with the time, so within a millisecond the texts decide.
func Newest(millis sqlgen.Expr, texts []sqlgen.Expr) sqlgen.Expr {
	// The addend gives every time the same number of digits.
	parts := append([]sqlgen.Expr{sqlgen.AsText(millis + " + 1000000000000000")}, sqlgen.Each(texts, pack)...)
	return "max(" + sqlgen.Bytewise("("+sqlgen.Join(parts, " || ' ' || ")+")") + ")"
}

// pack writes a text without spaces, and NULL as nothing.
func pack(text sqlgen.Expr) sqlgen.Expr {
	return "COALESCE('=' || replace(replace(" + text + ", '%', '%25'), ' ', '%20'), '')"
}

// OfNewest reads the text at an index of those that Newest has kept.
func OfNewest(newest sqlgen.Expr, index int) sqlgen.Expr {
	return "replace(replace(substr(NULLIF(split_part(" + newest + ", ' ', " + sqlgen.Int(index+2) + "), ''), 2), '%20', ' '), '%25', '%')"
}
