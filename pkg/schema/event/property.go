package event

import (
	"fmt"
	"slices"
	"strings"
)

// A property, such as subscriber.attr.fw, is a field of the connect that a client had at the time. Its owner is the field that names
// the client, and its base is the field that is read from the connect.

// Owners are the fields that name a client which has properties.
var Owners = []Field{ClientID, Publisher, Subscriber}

// PropertyBases are the fields of a connect that are properties.
var PropertyBases = []Field{Username, Node, IP, Subnet, Sockname, ProtoVer, Keepalive, CleanStart, Attribute}

// Role is the word for an owner in a property's name.
func (f Field) Role() string {
	if f == ClientID {
		return string(Client)
	}
	return string(f)
}

// PropertyOf names an owner's property.
func PropertyOf(owner, base Field) Field { return Field(owner.Role()+".") + base }

// Owner is blank unless the field is a property.
func (f Field) Owner() Field {
	role, _, dotted := strings.Cut(string(f), ".")
	for _, owner := range Owners {
		if dotted && role == owner.Role() {
			return owner
		}
	}
	return ""
}

// IsProperty reports whether the field is read from a client's connect rather than from the row.
func (f Field) IsProperty() bool { return f.Owner() != "" }

// Base is ip for client.ip. A field that is no property is its own base.
func (f Field) Base() Field {
	if !f.IsProperty() {
		return f
	}
	return f[len(f.Owner().Role())+1:]
}

// properties defines each owner's properties with these bases.
func properties(bases ...Field) (all []Definition) {
	ofRows := func(field Field) Definition {
		return rowFields[slices.IndexFunc(rowFields, func(d Definition) bool { return d.Field == field })]
	}
	for _, owner := range Owners {
		for _, base := range bases {
			property := ofRows(base)
			property.Field, property.On, property.From = PropertyOf(owner, base), ofRows(owner).On, nil
			property.Meaning = fmt.Sprintf("The %s that the %s had connected with at the time.", base, owner.Role())
			if base == Attribute {
				property.Meaning = fmt.Sprintf("An attribute that the %s had connected with at the time, such as %[1]s.attr.fw.", owner.Role())
			}
			all = append(all, property)
		}
	}
	return all
}

func parseProperty(owner Field, name string) (Field, error) {
	_, typed, _ := strings.Cut(name, ".")
	if base, err := ParseField(typed); err == nil && slices.Contains(PropertyBases, base.Pattern()) {
		return PropertyOf(owner, base), nil
	}
	return "", fmt.Errorf("unknown property %q: after %q write one of %s", name, owner.Role()+".", ListFields(PropertyBases))
}
