package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
	"github.com/mqttaudit/emqx-audit/pkg/sqlgen"
)

// Findings are all that diagnose looks for, the worst first.
var Findings = []*Finding{
	&queueOverflow, &notAcking, &duplicateClientID, &loginFailing,
	&flapping, &missedWhileAway, &denied, &keepaliveTimeouts, &idleTimer,
	&unheard,
}

// Finding is one kind of trouble that a client can be in.
type Finding struct {
	Code, Meaning string
	Severity      event.Severity
	advice        string
	// reads is the question whose events it needs, and as whose filters the query's are read.
	reads *Question
	// find gives the clients that have it. The run is set to the question that it reads.
	find func(*run, context.Context) ([]suspect, error)
}

// suspect is a client that has a finding.
type suspect struct {
	client, evidence string
	// weight ranks the clients of one finding, the largest first.
	weight int64
	// advice, unless it is blank, takes the place of the finding's.
	advice string
}

var diagnose = Question{
	Name: "diagnose", Title: "Diagnosis",
	Events:   event.Authenticated | event.Connected | event.Disconnected | event.Authorized | event.Drops | event.Delivered,
	Meaning:  "What is wrong with one client or the whole fleet, worst first, with the evidence and what to change. A healthy client has no findings.",
	Views:    []View{Rows, Totals},
	Measures: []Measure{{Name: "count", Title: "Findings", Meaning: "How many findings there are. A client has each at most once.", numerator: ofCounted}},
	Options:  []Option{limitOption, ackWindowOption},
	Own:      []event.Field{event.Gravity, event.Finding},
	ownValues: map[event.Field][]string{event.Finding: func() (codes []string) {
		for _, finding := range Findings {
			codes = append(codes, finding.Code)
		}
		return codes
	}()},
	filtersBy: anyOf(event.ClientID, event.Username, event.Peername, event.IP, event.Subnet, event.Node, event.Attribute, event.Topic, event.TopicLevel),
	groupsBy:  anyOf(event.Gravity, event.Finding, event.ClientID),
	aliases:   aliases{event.Client: event.ClientID},
	alsoReads: []event.Field{event.Reason, event.Result, event.MessageID, event.QoS},
	answer:    (*run).diagnoseClients,
}

func (r *run) diagnoseClients(ctx context.Context) error {
	table := &Table{Columns: []event.Field{event.Gravity, event.Finding, event.ClientID, event.Evidence, event.Advice}}
	var checked, unchecked []string
	var why Notice
	var outOfMemory error
	for _, finding := range Findings {
		if !table.keeps([]any{string(finding.Severity), finding.Code}, r.onResult) {
			continue
		}
		suspects, missing, err := r.look(ctx, finding)
		if isOutOfMemory(err) {
			// Halving cannot help a finding that compares each row with all of the range.
			outOfMemory = err
			r.notify(warn(PartlySearched, "The finding %s was not checked, as the database ran out of memory. Shorten the time range.", finding.Code))
			continue
		}
		if err != nil {
			return err
		}
		if missing != nil {
			unchecked, why = append(unchecked, finding.Code), cmp.Or(why, *missing)
			continue
		}
		checked = append(checked, finding.Code)
		slices.SortFunc(suspects, func(a, b suspect) int {
			return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.client, b.client))
		})
		for _, one := range suspects {
			table.Rows = append(table.Rows, []any{string(finding.Severity), finding.Code, one.client, one.evidence, cmp.Or(one.advice, finding.advice)})
		}
	}
	switch {
	case outOfMemory != nil && checked == nil:
		return outOfMemory
	case unchecked != nil && checked == nil:
		r.result.Unrecorded, r.result.Notices = true, []Notice{why}
		return nil
	case unchecked != nil:
		r.notify(warn(PartlyRecorded, "These findings were not checked: %s. %s", strings.Join(unchecked, ", "), why.Text))
	}
	if r.view == Totals {
		return countRows(r, table.Rows, func(row []any, field event.Field) string { return label(table.cell(row, field).(string)) })
	}
	table.Rows = keepFirst(r, table.Rows, "worst", "findings")
	r.result.Table, r.matched = table, len(table.Rows) > 0
	return nil
}

// look gives the clients that have a finding or, if the table does not record what it takes, the notice that says so.
func (r *run) look(ctx context.Context, finding *Finding) ([]suspect, *Notice, error) {
	inner := r.totals()
	inner.question, inner.measure, inner.groupBy, inner.onResult, inner.unapplied = finding.reads, Measure{}, nil, nil, nil
	inner.reader.Events = finding.reads.Events
	covered, err := r.coverage(ctx, inner.plan)
	if err != nil {
		return nil, nil, err
	}
	if covered.unrecorded {
		return nil, &covered.notices[0], nil
	}
	suspects, err := finding.find(inner, ctx)
	warnings, _ := partition(append(covered.notices, inner.result.Notices...), func(n Notice) bool { return n.Warning })
	r.notify(warnings...)
	return suspects, nil, err
}

// clientTally is one client's part of a rollup by client and by some further fields.
type clientTally struct {
	client string
	total  tally
	// parts are the groups of the further fields, whose labels they hold, the largest first.
	parts []*mergedGroup
}

// byClient tallies a population by client, and then by the fields.
func (r *run) byClient(ctx context.Context, populate func(*run) population, of statistic, fields ...event.Field) ([]*clientTally, error) {
	r.groupBy = append([]event.Field{event.ClientID}, fields...)
	p := populate(r)
	groups, err := r.merge(ctx, rollup{population: p, groupBy: r.groupBy, statistic: of}, true)
	if err != nil {
		return nil, err
	}
	r.notifyOf(p, groups.all())
	byID := map[string]*clientTally{}
	var found []*clientTally
	for _, group := range groups.groups {
		if group.labels[0] == noValue {
			continue
		}
		client := unlabel(group.labels[0])
		if byID[client] == nil {
			byID[client] = &clientTally{client: client}
			found = append(found, byID[client])
		}
		group.labels = group.labels[1:]
		byID[client].total, byID[client].parts = of.add(byID[client].total, group.total), append(byID[client].parts, group)
	}
	for _, client := range found {
		slices.SortFunc(client.parts, func(a, b *mergedGroup) int {
			return cmp.Or(cmp.Compare(b.total.counted, a.total.counted), slices.Compare(a.labels, b.labels))
		})
	}
	return found, nil
}

// rowsWhere is the population of the question's rows that pass the query's filters and some more.
func rowsWhere(conditions ...filter.Condition) func(*run) population {
	return func(r *run) population {
		return selection(r.reader, r.reader.Where(slices.Concat(r.conditions, conditions)...), sqlgen.True)
	}
}

// listed names the first few of some things, and counts the rest.
func listed(things []string) string {
	const shown = 3
	if len(things) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(things[:shown], ", "), len(things)-shown)
	}
	return strings.Join(things, ", ")
}

// breakdown lists a client's largest parts with their counts.
func (c *clientTally) breakdown(describe func(labels []string) string) string {
	var things []string
	for _, group := range c.parts {
		if group.total.counted > 0 {
			things = append(things, fmt.Sprintf("%s (%d)", describe(group.labels), group.total.counted))
		}
	}
	return listed(things)
}

func firstLabel(labels []string) string { return labels[0] }
