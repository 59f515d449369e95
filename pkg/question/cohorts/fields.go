package cohorts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	jsoniter "github.com/json-iterator/go"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/audit/query"
	"github.com/mqttaudit/emqx-audit/pkg/engine/state"
	"github.com/mqttaudit/emqx-audit/pkg/schema/event"
)

// mostAttributes bounds the work, as each is looked for in every client's JSON.
const mostAttributes = 50

// fieldsToTry puts in the place of event.Attribute each attribute that any client has, the most common first.
func (c *census) fieldsToTry(ctx context.Context, r *query.Run, bases []event.Field) []event.Field {
	place := slices.Index(bases, event.Attribute)
	if place < 0 {
		return bases
	}
	uses := c.attributeUses(ctx)
	names := slices.SortedFunc(maps.Keys(uses), func(a, b string) int { return cmp.Or(cmp.Compare(uses[b].clients, uses[a].clients), cmp.Compare(a, b)) })
	r.Notify(answer.Warn(answer.Truncated, "Only the most common attributes are tried, %d at most. Group the totals by any other.", mostAttributes).If(len(names) > mostAttributes))
	fields := slices.Delete(slices.Clone(bases), place, place+1)
	for _, name := range names[:min(len(names), mostAttributes)] {
		fields = append(fields, event.AttributeNamed(name))
	}
	return fields
}

// use counts the clients that have an attribute. last is the one that was counted last.
type use struct{ clients, last int }

// attributeUses keeps only names. A fleet can have as many different sets of attributes as clients.
func (c *census) attributeUses(ctx context.Context) map[string]*use {
	uses, client := map[string]*use{}, 0
	count := func(members *jsoniter.Iterator, name string) bool {
		isText := members.WhatIsNext() == jsoniter.StringValue
		if members.Skip(); members.Error != nil || !isText || name == "" || strings.ContainsRune(name, 0) {
			return members.Error == nil
		}
		if uses[name] == nil {
			uses[name] = &use{}
		}
		if one := uses[name]; one.last != client {
			one.clients, one.last = one.clients+1, client
		}
		return true
	}
	column, members := state.NewColumn(event.Attributes), jsoniter.NewIterator(jsoniter.ConfigDefault)
	for one := range c.eachSource(ctx) {
		if one.isFirst {
			client++
		}
		if all := column(one.Row); len(all) > 0 {
			members.ResetBytes(all).Error = nil
			members.ReadMapCB(count)
		}
	}
	return uses
}
