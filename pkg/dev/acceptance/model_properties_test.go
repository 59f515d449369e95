package acceptance

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// propertyOwners gives the field that names the client, for each first part of a property's name.
var propertyOwners = map[string]string{"client": "clientid", "publisher": "publisher", "subscriber": "subscriber"}

func isProperty(name string) bool {
	role, _, dotted := strings.Cut(name, ".")
	return dotted && propertyOwners[role] != ""
}

// properties lists those that the query names.
func (q query) properties() []string {
	names := slices.Concat(q.GroupBy, []string{q.Field})
	for _, w := range q.Filters {
		names = append(append(names, w.Field), slices.Concat(w.others()...)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isProperty(name) })
}

// logins has each client's connects and authentication rows, oldest first. Of two in one millisecond, the one with the
// greater address is the newer.
type logins map[string][]fact

func (m model) logins() logins {
	all, rows := logins{}, m.only(func(f fact) bool { return f.is(connected, authn) })
	slices.SortStableFunc(rows, func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.millis(), b.millis()), cmp.Compare(a["peername"], b["peername"]))
	})
	for _, f := range rows {
		all[f["clientid"]] = append(all[f["clientid"]], f)
	}
	return all
}

// newest is a client's newest row of an event at or before a time, or nil. A blank peer is any.
func (l logins) newest(name, id, peer string, at int64) (found fact) {
	for _, f := range l[id] {
		if f.is(name) && f.millis() <= at && (peer == "" || f["peername"] == peer) {
			found = f
		}
	}
	return found
}

// sourceOf is the row that has the properties of a fact's own client, or nil. It is for histories whose sessions all have
// a port of their own.
func (l logins) sourceOf(f fact, q query) fact {
	id, isAttempt := f["clientid"], q.QueryType == "loginFailures"
	switch {
	case f.is(disconnected):
		return l.newest(connected, id, f["peername"], f.millis())
	case f.is(connack) && f.isRefusal() && isAttempt && f["peername"] != "":
		own := maps.Clone(f)
		if checked := l.newest(authn, id, f["peername"], f.millis()); checked.millis() >= f.millis()-5000 {
			for name := range checked {
				if strings.HasPrefix(name, "attr.") {
					own[name] = checked[name]
				}
			}
		}
		return own
	// An attempt that is let in is authenticated before it connects.
	case f.isRefusal(), f.is(authn) && isAttempt:
		return f
	}
	return l.newest(connected, id, "", f.millis())
}

// withProperties adds to each fact the properties that the query names, as they were at its time. A key such as "client."
// marks a fact that has such a client, with or without a connect.
func (m model) withProperties(q query) model {
	names := q.properties()
	if len(names) == 0 {
		return m
	}
	known, facts := m.logins(), make([]fact, len(m.facts))
	checksStandIn := q.QueryType == "trace" || q.QueryType == "publishes" && !slices.ContainsFunc(m.facts, func(f fact) bool { return f.is(publish) })
	// A line of a trace is all the rows of one message and subscriber, and has the time of the first.
	firstOfLine := map[[2]string]int64{}
	for _, f := range m.facts {
		if key := [2]string{f["msg_id"], f["subscriber"]}; q.QueryType == "trace" && key[0] != "" {
			firstOfLine[key] = min(f.millis(), cmp.Or(firstOfLine[key], f.millis()))
		}
	}
	for i, f := range m.facts {
		facts[i] = maps.Clone(f)
		at := cmp.Or(firstOfLine[[2]string{f["msg_id"], f["subscriber"]}], f.millis())
		for _, name := range names {
			role, base, _ := strings.Cut(name, ".")
			owner := propertyOwners[role]
			if role == "publisher" && checksStandIn && (f.is(authz) || q.QueryType == "publishes") {
				owner = "clientid"
			}
			id, named := f[owner]
			if !named {
				continue
			}
			source := known.newest(connected, id, "", at)
			if owner == "clientid" && f["msg_id"] == "" {
				source = known.sourceOf(f, q)
			}
			facts[i][role+"."] = ""
			if value, ok := source[base]; ok {
				facts[i][name] = value
			}
		}
	}
	m.facts = facts
	return m
}

// withPropertiesOf adds another fact's properties.
func (f fact) withPropertiesOf(other fact, q query) fact {
	for _, name := range q.properties() {
		if value, ok := other[name]; ok {
			f[name] = value
		}
	}
	return f
}

// lacksProperty reports whether no connect has a property that the query names.
func (m model) lacksProperty(q query) bool {
	return slices.ContainsFunc(q.properties(), func(name string) bool {
		base := strings.Split(name, ".")[1]
		return !slices.ContainsFunc(m.facts, func(f fact) bool {
			return f.is(connected) && slices.ContainsFunc(slices.Collect(maps.Keys(f)), func(key string) bool { return key == base || strings.HasPrefix(key, base+".") })
		})
	})
}
