package export

import (
	"encoding/json"
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// Origin says where the rows came from, and what they leave out.
type Origin struct {
	Query           json.RawMessage
	Range           timegrid.Span
	Database, Table string
	Scope           json.RawMessage
	Notices         []answer.Notice
	// Empty are the stretches in which the table has no row. They are nil if they were not looked for.
	Empty []timegrid.Span
}

// manifest is a public format.
type manifest struct {
	File       string          `json:"file"`
	Rows       int64           `json:"rows"`
	SHA256     string          `json:"sha256"`
	Columns    []string        `json:"columns"`
	Query      json.RawMessage `json:"query"`
	Range      stretch         `json:"range"`
	Database   string          `json:"database"`
	Table      string          `json:"table"`
	Scope      json.RawMessage `json:"scope"`
	ExportedAt string          `json:"exportedAt"`
	// Notices are the codes, as in a frame's meta.custom.
	Notices        []answer.Code `json:"notices"`
	NoticeTexts    []string      `json:"noticeTexts"`
	EmptyStretches []stretch     `json:"emptyStretches"`
}

type stretch struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func stretchOf(span timegrid.Span) stretch {
	return stretch{timeText(answer.Instant(span.From)), timeText(answer.Instant(span.To))}
}

func (a *Archive) manifest(about Origin, digest string) manifest {
	m := manifest{
		File: a.name, Rows: a.rows, SHA256: digest, Columns: a.columns, Query: about.Query, Range: stretchOf(about.Range),
		Database: about.Database, Table: about.Table, Scope: about.Scope, ExportedAt: timeText(a.begun), Notices: []answer.Code{}, NoticeTexts: []string{},
	}
	for _, notice := range about.Notices {
		if notice.Text != "" {
			m.NoticeTexts = append(m.NoticeTexts, notice.Text)
		}
		if !slices.Contains(m.Notices, notice.Code) {
			m.Notices = append(m.Notices, notice.Code)
		}
	}
	if about.Empty != nil {
		m.EmptyStretches = make([]stretch, len(about.Empty))
	}
	for i, span := range about.Empty {
		m.EmptyStretches[i] = stretchOf(span)
	}
	return m
}
