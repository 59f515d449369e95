package alerting

import (
	_ "embed"
	"encoding/json"
)

// Rule is one of the rules in provisioning/alerting.
type Rule struct {
	Title   string            `json:"title"`
	Queries []json.RawMessage `json:"queries"`
}

// shipped is generated with that file.
//
//go:embed shipped.json
var shipped []byte

// Shipped lists the rules in the file's order.
func Shipped() (rules []Rule, err error) {
	err = json.Unmarshal(shipped, &rules)
	return rules, err
}
