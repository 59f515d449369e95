package plugin

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/plugin/frames"
	"github.com/mqttaudit/emqx-audit/pkg/question/diagnose"
	"github.com/mqttaudit/emqx-audit/pkg/question/rawsql"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
)

// Catalog is all that can be asked, whatever the database holds. The editors draw their forms from it.
type Catalog struct {
	Questions []questionEntry    `json:"questions"`
	Fields    []fieldEntry       `json:"fields"`
	Ops       []opEntry          `json:"ops"`
	Reasons   []reasonEntry      `json:"reasons"`
	Findings  []findingEntry     `json:"findings"`
	Notices   []answer.Explained `json:"notices"`
	Macros    []rawsql.Macro     `json:"macros"`
	// Links are by the column whose values they ask about.
	Links map[event.Field][]frames.Link `json:"links"`
}

type termEntry struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

type opEntry struct {
	termEntry
	// TakesFields is set if its values are the names of fields.
	TakesFields bool `json:"takesFields,omitempty"`
}

type questionEntry struct {
	termEntry
	Title    string         `json:"title"`
	Keywords string         `json:"keywords,omitempty"`
	Events   []string       `json:"events"`
	Views    []viewEntry    `json:"views"`
	Measures []measureEntry `json:"measures"`
	Options  []optionEntry  `json:"options"`
	// OwnFields are columns of the answer that filters may name, and that are not among the catalog's fields or have other values here.
	OwnFields    []fieldEntry  `json:"ownFields"`
	FilterFields []event.Field `json:"filterFields"`
	GroupFields  []event.Field `json:"groupFields"`
	// ShowFields are those that the option show may name.
	ShowFields []event.Field `json:"showFields,omitempty"`
	// Raw is set on the question that takes SQL.
	Raw bool `json:"raw,omitempty"`
}

type viewEntry struct {
	Name answer.View `json:"name"`
	// Aggregates is set where a measure and groups apply.
	Aggregates bool `json:"aggregates"`
}

type measureEntry struct {
	termEntry
	Ratio bool `json:"ratio"`
}

type optionEntry struct {
	termEntry
	Title   string   `json:"title"`
	Kind    string   `json:"kind"`
	Default string   `json:"default"`
	Example string   `json:"example,omitempty"`
	Choices []string `json:"choices,omitempty"`
	// Meanings say what each of the choices gives.
	Meanings  map[string]string `json:"meanings,omitempty"`
	Views     []answer.View     `json:"views"`
	RatioOnly bool              `json:"ratioOnly"`
	Measure   string            `json:"measure,omitempty"`
	With      string            `json:"with,omitempty"`
	Unless    *query.Choices    `json:"unless,omitempty"`
	Reshapes  bool              `json:"reshapes,omitempty"`
}

type fieldEntry struct {
	termEntry
	Type event.Type `json:"type"`
	// Events are those to which EMQX gives the field.
	Events    []string    `json:"events"`
	Ops       []filter.Op `json:"ops"`
	Groupable bool        `json:"groupable"`
	// Pattern is set on topic.N and attr.NAME, which a query must complete.
	Pattern bool `json:"pattern"`
	// Property is set on a field that is read from a client's connect.
	Property bool `json:"property,omitempty"`
	// InScope is set if a scope may name the field.
	InScope bool     `json:"inScope,omitempty"`
	Values  []string `json:"values,omitempty"`
}

type reasonEntry struct {
	termEntry
	Family string   `json:"family"`
	Events []string `json:"events"`
	Class  string   `json:"class"`
	Fix    string   `json:"fix"`
}

type findingEntry struct {
	termEntry
	Severity event.Severity `json:"severity"`
}

// NewCatalog describes the questions and the vocabulary.
func NewCatalog() Catalog {
	var catalog Catalog
	for _, question := range audit.Questions {
		catalog.Questions = append(catalog.Questions, describeQuestion(question))
	}
	catalog.Questions = append(catalog.Questions, describeRawSQL())
	catalog.Notices, catalog.Macros, catalog.Links = answer.Codes, rawsql.Question.Macros, frames.Links
	for _, definition := range event.Fields {
		catalog.Fields = append(catalog.Fields, describeField(definition.Field, definition.Values))
	}
	for _, finding := range diagnose.Findings {
		catalog.Findings = append(catalog.Findings, findingEntry{termEntry{finding.Code, finding.Meaning}, finding.Severity})
	}
	for _, op := range filter.Ops {
		catalog.Ops = append(catalog.Ops, opEntry{termEntry{string(op.Op), op.Meaning}, op.Op == filter.SameAs})
	}
	for _, family := range event.Families {
		for _, reason := range family.Reasons {
			catalog.Reasons = append(catalog.Reasons, reasonEntry{termEntry{reason.Code, reason.Meaning}, family.Name, family.On.Names(), reason.Class, reason.Fix})
		}
	}
	return catalog
}

func describeField(field event.Field, values []string) fieldEntry {
	if field == event.Event {
		values = event.All.Names()
	}
	var ops []filter.Op
	for _, op := range filter.OpsFor(field) {
		ops = append(ops, op.Op)
	}
	definition := field.Definition()
	return fieldEntry{
		termEntry{string(field), definition.Meaning},
		definition.Type, definition.On.Names(), ops,
		field.Groupable(), field == event.TopicLevel || field.Base() == event.Attribute, field.IsProperty(), field.Common() && refuseInScope(field) == nil, values,
	}
}

func describeRawSQL() questionEntry {
	raw := rawsql.Question
	entry := describeQuestion(&query.Question{
		Name: raw.Name, Title: raw.Title,
		Meaning:    raw.Meaning,
		Offer:      query.Offer{Views: raw.Views, Options: raw.Options},
		Vocabulary: query.Vocabulary{Filterable: event.OneOf()},
	})
	entry.Raw, entry.FilterFields, entry.ShowFields, entry.Options = true, []event.Field{}, nil, entry.Options[:len(raw.Options)] // It takes none of the common steps.
	for i := range entry.Views {
		entry.Views[i].Aggregates = false
	}
	return entry
}

func describeQuestion(question *query.Question) questionEntry {
	entry := questionEntry{termEntry: termEntry{question.Name, question.Meaning}, Title: question.Title, Keywords: question.Keywords, Events: question.Events.Names(), Measures: []measureEntry{}, OwnFields: []fieldEntry{}}
	entry.FilterFields, entry.GroupFields = question.Fields(question.FiltersBy), question.Fields(question.GroupsBy)
	entry.ShowFields = question.Fields(question.Shows)
	for _, field := range question.Own {
		if !field.Common() || question.OwnValues[field] != nil {
			entry.OwnFields = append(entry.OwnFields, describeField(field, question.Values(field)))
		}
	}
	for _, view := range question.Views {
		entry.Views = append(entry.Views, viewEntry{view, view.Aggregates()})
	}
	for _, measure := range question.Measures {
		entry.Measures = append(entry.Measures, measureEntry{termEntry{measure.Name, measure.Meaning}, measure.IsRatio()})
	}
	for _, option := range question.AllOptions() {
		if option.Name == query.Beside.Name {
			option.Choices = query.BesideChoices(question, audit.Questions)
		}
		meanings := map[string]string{}
		for _, choice := range option.Choices {
			meanings[choice.Name] = choice.Meaning
		}
		entry.Options = append(entry.Options, optionEntry{
			termEntry{option.Name, option.Meaning},
			option.Title, option.Kind, option.Default, option.Example, option.ChoiceNames(), meanings,
			option.Views, option.RatioOnly, option.Measure, option.With, option.Unless, option.Reshapes,
		})
	}
	return entry
}
