package presence

import (
	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/coverage"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
	"github.com/mqttaudit/emqx-audit/pkg/schema/filter"
	"github.com/mqttaudit/emqx-audit/pkg/schema/mapper"
)

// properties are those that the query reads. They are the same on all of a client's rows, so they are joined to its
// sessions, which are far fewer.
type properties struct {
	reader     mapper.Reader
	conditions []filter.Condition
}

// withoutProperties parts the run from its properties.
func (r run) withoutProperties() (run, properties) {
	plain, read := *r.Run, properties{reader: r.Reader}
	read.conditions, plain.Conditions = filter.Split(r.Conditions, event.Field.IsProperty)
	plain.Reader.Properties = mapper.Properties{}
	return run{&plain}, read
}

func (p properties) areRead() bool { return p.reader.Properties.Fields != nil }

func (p properties) key() sqlgen.Expr {
	return p.reader.Value(event.PropertyOf(event.ClientID, event.ClientID))
}

// joinedTo adds them to a source that has the column client.
func (p properties) joinedTo(source sqlgen.Expr) sqlgen.Expr {
	if !p.areRead() {
		return source
	}
	return sqlgen.Format("%s RIGHT JOIN %s ON %s = client", p.reader.NewestConnects(event.ClientID), source, p.key())
}

func (p properties) pass() sqlgen.Expr { return p.reader.Where(p.conditions...) }

// gaps are what an answer does not know, as one number that a statement can add up: the sessions that lack a field which
// the query reads, and in the high bits the sessions or clients that have no properties.
type gaps int64

const perUnconnected = 1 << 31

// gapsOf selects a row's gaps. isListed holds if the answer would have it, but for the filters on properties.
func (p properties) gapsOf(untold, isListed sqlgen.Expr) sqlgen.Expr {
	if !p.areRead() {
		return untold
	}
	return sqlgen.Format("(%s + %s * %s)", untold, sqlgen.OneIf(sqlgen.And(isListed, p.key()+" IS NULL")), sqlgen.AsInteger(sqlgen.Int(perUnconnected)))
}

func (r run) notifyOfGaps(all gaps) {
	untold := all % perUnconnected
	r.Notify(answer.Warn(answer.PartlyRecorded, "Some sessions (%d) have no connect in sight, and their other rows lack a field that the query reads. "+
		"They pass no filter on it, and are grouped as %s. %s", untold, answer.NoValue, answer.LookFurther).If(untold > 0))
	coverage.NotifyOfNoConnect(r.Run, r.Question.Name, int64(all/perUnconnected), event.ClientID)
}
