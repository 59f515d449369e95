// Package connstring reads what people put in the host setting: an address, a URL, or a PostgreSQL connection string.
//
// The settings page saves only a name and port as the host, and moves the other parts to their own settings. verify-ca
// becomes verify-full, and prefer or allow leave the TLS mode as it was.
//
// A provisioned host may stay a connection string, unless it has a password, which every viewer could read. The other
// settings win over it: its user and database are used only where those are blank, and its TLS mode never is.
package connstring
