package dashboards

import (
	"bytes"
	"encoding/json"
	"fmt"
)

const rulesPath = "provisioning/alerting/emqx-audit.yaml"

func boards() []board {
	return []board{overview(), incident(), client(), connections(), delivery(), traffic(), commands(), trace(), access(), service()}
}

// Files gives the content of each generated file, by its path from the project's root.
func Files() (map[string][]byte, error) {
	rules, err := rulesFile()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{rulesPath: rules}
	for _, b := range boards() {
		if files["dashboards/"+b.name+".json"], err = b.file(); err != nil {
			return nil, fmt.Errorf("dashboard %s: %w", b.name, err)
		}
	}
	return files, nil
}

func indented(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
