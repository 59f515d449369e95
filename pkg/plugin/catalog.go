package plugin

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit"
	"github.com/mqttaudit/emqx-audit/pkg/event"
	"github.com/mqttaudit/emqx-audit/pkg/filter"
)

// Catalog is all that can be asked, whatever the database holds. The editors draw their forms from it.
type Catalog struct {
	Questions []questionEntry `json:"questions"`
	Fields    []fieldEntry    `json:"fields"`
	Ops       []termEntry     `json:"ops"`
	Reasons   []reasonEntry   `json:"reasons"`
}

type termEntry struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

type questionEntry struct {
	termEntry
	Title    string         `json:"title"`
	Events   []string       `json:"events"`
	Views    []viewEntry    `json:"views"`
	Measures []measureEntry `json:"measures"`
	Options  []optionEntry  `json:"options"`
}

type viewEntry struct {
	Name audit.View `json:"name"`
	// Aggregates is set where a measure and groups apply.
	Aggregates bool `json:"aggregates"`
}

type measureEntry struct {
	termEntry
	Ratio bool `json:"ratio"`
}

type optionEntry struct {
	termEntry
	Title     string           `json:"title"`
	Kind      audit.OptionKind `json:"kind"`
	Default   string           `json:"default"`
	Choices   []string         `json:"choices,omitempty"`
	Views     []audit.View     `json:"views"`
	RatioOnly bool             `json:"ratioOnly"`
}

type fieldEntry struct {
	termEntry
	Type event.Type `json:"type"`
	// Events are those to which EMQX gives the field.
	Events    []string    `json:"events"`
	Ops       []filter.Op `json:"ops"`
	Groupable bool        `json:"groupable"`
	// Pattern is set on topic.N and attr.NAME, which a query must complete.
	Pattern bool     `json:"pattern"`
	Values  []string `json:"values,omitempty"`
}

type reasonEntry struct {
	termEntry
	Family string   `json:"family"`
	Events []string `json:"events"`
	Class  string   `json:"class"`
	Fix    string   `json:"fix"`
}

// NewCatalog describes the questions and the vocabulary.
func NewCatalog() Catalog {
	var catalog Catalog
	for _, question := range audit.Questions {
		catalog.Questions = append(catalog.Questions, describeQuestion(question))
	}
	for _, definition := range event.Fields {
		field, values := definition.Field, definition.Values
		if field == event.Event {
			values = event.All.Names()
		}
		catalog.Fields = append(catalog.Fields, fieldEntry{
			termEntry{string(field), definition.Meaning},
			definition.Type, definition.On.Names(), filter.OpsFor(field),
			field.Groupable(), field == event.TopicLevel || field == event.Attribute, values,
		})
	}
	for _, op := range filter.Ops {
		catalog.Ops = append(catalog.Ops, termEntry{string(op.Op), op.Meaning})
	}
	for _, family := range event.Families {
		for _, reason := range family.Reasons {
			catalog.Reasons = append(catalog.Reasons, reasonEntry{termEntry{reason.Code, reason.Meaning}, family.Name, family.On.Names(), reason.Class, reason.Fix})
		}
	}
	return catalog
}

func describeQuestion(question *audit.Question) questionEntry {
	entry := questionEntry{termEntry: termEntry{question.Name, question.Meaning}, Title: question.Title, Events: question.Events.Names(), Measures: []measureEntry{}}
	for _, view := range question.Views {
		entry.Views = append(entry.Views, viewEntry{view, view.Aggregates()})
	}
	for _, measure := range question.Measures {
		entry.Measures = append(entry.Measures, measureEntry{termEntry{measure.Name, measure.Meaning}, measure.IsRatio()})
	}
	for _, option := range question.Options {
		entry.Options = append(entry.Options, optionEntry{
			termEntry{option.Name, option.Meaning}, option.Title, option.Kind, option.Default, option.Choices, option.Views, option.RatioOnly,
		})
	}
	return entry
}
