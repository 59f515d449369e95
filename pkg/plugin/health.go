package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/mqttaudit/emqx-audit/pkg/scan"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// CheckHealth is "Save & test". It fails only if questions cannot be answered; anything less is a warning.
func (d *Datasource) CheckHealth(ctx context.Context, _ *backend.CheckHealthRequest) (*backend.CheckHealthResult, error) {
	report, err := d.checkHealth(ctx)
	result := &backend.CheckHealthResult{Status: backend.HealthStatusOk}
	if err != nil {
		result.Status, report = backend.HealthStatusError, append(report, sentence(err))
	}
	for _, warning := range d.settings.warnings {
		report = append(report, "Warning: "+warning)
	}
	result.Message = strings.Join(report, " ")
	return result, nil
}

func (d *Datasource) checkHealth(ctx context.Context) (report []string, err error) {
	if d.unusable != nil {
		return nil, d.unusable
	}
	ctx, cancel := d.withTimeout(ctx)
	defer cancel()
	survey, err := d.auditor.Survey(ctx)
	if err != nil {
		return nil, err
	}
	report = []string{fmt.Sprintf("Connected to %s.", survey.Engine)}
	if survey.Unusable != nil {
		return report, survey.Unusable
	}

	var warnings []string
	var lastErr error
	answerable := false
	for _, table := range survey.Tables {
		if table.Holds() == 0 {
			warnings = append(warnings, fmt.Sprintf("Warning: table %s cannot apply the scope, so it is not used.", table.Name))
			continue
		}
		newest, err := d.auditor.NewestRow(ctx, table)
		if err != nil {
			lastErr = err
			warnings = append(warnings, fmt.Sprintf("Warning: table %s (%s layout) could not be read: %v.", table.Name, table.Layout.Name, err))
			continue
		}
		answerable = answerable || slices.ContainsFunc(survey.Defaults, func(t scan.Table) bool { return t.Name == table.Name })
		report = append(report, fmt.Sprintf("Table %s: %s layout, %s.", table.Name, table.Layout.Name, freshness(table, newest, d.now())))
		if table.Overwrites {
			warnings = append(warnings, fmt.Sprintf("Warning: table %s is not in append mode, so events of one millisecond overwrite each other. Create it with append_mode='true'.", table.Name))
		}
	}
	if !answerable {
		return report, lastErr
	}
	warnings = append(warnings, d.unfedRules(ctx)...)
	if survey.Engine.Dialect != sqlgen.GreptimeDB {
		warnings = append(warnings, "Warning: this is not GreptimeDB, on which EMQX Tables runs. PostgreSQL works in its place.")
	}
	return append(report, warnings...), nil
}

func freshness(table scan.Table, newest *time.Time, now time.Time) string {
	if newest == nil && table.IsScoped() {
		return "no row that the scope keeps (check the scope)"
	} else if newest == nil {
		return "no rows yet"
	}
	age := now.Sub(*newest)
	if age < -time.Minute {
		return fmt.Sprintf("newest row %s in the future (check the clocks, and the precision of the broker's action)", inWords(age.Abs()))
	}
	return fmt.Sprintf("newest row %s old", inWords(max(age, 0)))
}

// inWords uses the largest unit of which there are at least two.
func inWords(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length >= 2*day:
		return fmt.Sprintf("%d days", length/day)
	case length >= 2*time.Hour:
		return fmt.Sprintf("%d hours", length/time.Hour)
	case length >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", length/time.Minute)
	}
	return fmt.Sprintf("%d s", length/time.Second)
}

// sentence leaves the case alone where an error starts with a setting's name or a host.
func sentence(err error) string {
	text := strings.ReplaceAll(err.Error(), "\n", "; ")
	if first, _, _ := strings.Cut(text, " "); slices.Contains([]string{"the", "this", "unknown", "user", "table"}, first) {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}
