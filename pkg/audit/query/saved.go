package query

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/lenient"
)

// savedQuery is the public format, whose keys are these names with a small first letter.
type savedQuery struct {
	Version, QueryType, View, Measure, Table               lenient.Text
	GroupBy, Show, Beside                                  lenient.List[lenient.Text]
	Filters, AdhocFilters                                  lenient.List[filter.Filter]
	Stage, SortBy, Field, Limit, Order, MinSamples         lenient.Text
	LookbackSeconds, FollowSeconds, AckWindowSeconds       lenient.Text
	Timezone, IntervalMs, MaxDataPoints, Retained, Purpose lenient.Text
	ExpectSubscribers, EverySeconds, Messages, EmptyText   lenient.Text
	Baseline, Against, Periods, PeriodSeconds, Only        lenient.Text
	RequestTopic, ReplyTopic, ReplyWindowSeconds           lenient.Text
	IncludeUnseen, MinSeconds, UptimeTarget, MonthsBack    lenient.Text
	Having                                                 savedThreshold
	RawSql                                                 lenient.Text //nolint:revive,staticcheck // It spells the key.
}

var (
	savedKeys = lenient.Names(&savedQuery{})
	// othersKeys are Grafana's and the front end's.
	othersKeys = []string{
		"refId", "datasource", "datasourceId", "key", "hide", "interval", "timeRange", "queryCachingTTL", "resultAssertions", "instant", "range",
		"scopes", "scopeFilters", "groupByKeys", "literal", "literalValues",
	}
	// synonyms are what other tools call a key, folded.
	synonyms = map[string]string{
		"question": "queryType", "where": "filters", "group": "groupBy", "groups": "groupBy", "by": "groupBy", "sort": "sortBy", "orderby": "sortBy",
		"sortorder": "order", "direction": "order", "top": "limit", "tz": "timezone", "zone": "timezone",
		"responsetopic": "replyTopic", "commandtopic": "requestTopic",
	}
)

const maxQueryBytes = 1 << 20

// Keys is what a saved query holds.
type Keys struct {
	known map[string]string
	// foreign are no keys of a query, nor like any. Grafana keeps another data source's when a panel is moved to this one.
	foreign []string
}

// ReadKeys is for a question that parses its query by itself. It refuses a key that is misspelt.
func ReadKeys(saved []byte) (Keys, error) { return readSaved(saved, &savedQuery{}) }

func readSaved(data []byte, saved *savedQuery) (keys Keys, problems error) {
	if len(data) > maxQueryBytes {
		return keys, fmt.Errorf("the query is larger than %d MB: give its filters fewer values, or use a prefix or a regex in their place", maxQueryBytes>>20)
	} else if len(data) == 0 {
		return keys, nil
	}
	read, err := lenient.Object(data, saved)
	if err != nil {
		return keys, fmt.Errorf(`the query's JSON cannot be read (%w): correct it, or start again from {"queryType": "events"}`, err)
	}
	keys.known = map[string]string{}
	for name, value := range read.Known {
		keys.known[name] = strings.Trim(string(value), `[]" `)
	}
	const mostUnknown = 100
	if len(read.Unknown) > mostUnknown {
		return keys, fmt.Errorf("the query has %d unknown keys, such as %.40q: remove them", len(read.Unknown), read.Unknown[0])
	}
	for _, typed := range read.Unknown {
		if slices.Contains(othersKeys, typed) {
			continue
		}
		problems, keys.foreign = errors.Join(problems, lenient.At(typed, mistakeIn(typed))), append(keys.foreign, typed)
	}
	return keys, problems
}

// mistakeIn says what an unknown key was meant to do, if it shows that.
func mistakeIn(typed string) error {
	if field, err := event.ParseField(typed); err == nil {
		return fmt.Errorf(`the query has the key %q, which is a field: write "filters": [{"field": %q, "values": [...]}]`, typed, field)
	}
	if lenient.Fold(typed) == "not" {
		return fmt.Errorf(`the query has the key %q, which belongs to a filter: write "filters": [{"field": ..., "values": [...], "not": true}]`, typed)
	}
	if meant := cmp.Or(synonyms[lenient.Fold(typed)], lenient.Meant(typed, savedKeys), lenient.Meant(typed+"Seconds", savedKeys)); meant != "" {
		return fmt.Errorf("the query has the key %q: call it %q", typed, meant)
	}
	return nil
}
