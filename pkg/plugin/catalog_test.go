package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryChoiceSaysWhatItGives(t *testing.T) {
	kinds := map[string]bool{}
	for _, question := range NewCatalog().Questions {
		for _, option := range question.Options {
			for _, choice := range option.Choices {
				kinds[option.Kind] = true
				assert.Regexp(t, `^\S+( \S+)+\.$`, option.Meanings[choice], "%s %s %s", question.Name, option.Name, choice)
			}
		}
	}
	require.Equal(t, map[string]bool{"choice": true, "measures": true, "threshold": true}, kinds)
}
