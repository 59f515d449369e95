package acceptance

import (
	"math/big"
	"strings"
	"time"
)

// orderOfAttributes compares an attribute's value with a bound: as instants if that is a date, and else by numeric parts.
func orderOfAttributes(value, bound string) (order int, isOrdered bool) {
	if limit, isDate := instantOf(bound); isDate {
		own, isDate := instantOf(value)
		return own.Compare(limit), isDate
	}
	own, limit := numericParts(value), numericParts(bound)
	for i := 0; order == 0 && i < max(len(own), len(limit)); i++ {
		order = partAt(own, i).Cmp(partAt(limit, i))
	}
	return order, own != nil
}

func instantOf(text string) (_ time.Time, isDate bool) {
	text = strings.Replace(strings.ToUpper(strings.Replace(text, " UTC", "Z", 1)), " ", "T", 1)
	for _, clock := range []string{"T15:04:05", "T15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if parsed, err := time.Parse(time.DateOnly+clock+zone, text); err == nil {
				return parsed, true
			}
		}
	}
	parsed, err := time.Parse(time.DateOnly, strings.TrimSuffix(text, "Z"))
	return parsed, err == nil
}

// numericParts are all negative after a leading minus.
func numericParts(text string) (parts []*big.Int) {
	for _, digits := range strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		part, _ := new(big.Int).SetString(digits, 10)
		if len(text) > 1 && text[0] == '-' && text[1] >= '0' && text[1] <= '9' {
			part.Neg(part)
		}
		parts = append(parts, part)
	}
	return parts
}

func partAt(parts []*big.Int, i int) *big.Int {
	if i >= len(parts) {
		return new(big.Int)
	}
	return parts[i]
}
