package mapper

import "github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"

// withoutPort cuts at the last colon: the broker writes IPv6 without brackets.
func withoutPort(peername sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("regexp_replace(%s, ':[0-9]+$', '')", peername)
}

// withAllGroups writes out the "::" of an IPv6 address, so that it has eight groups. A first or last one may be empty.
func withAllGroups(ip sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Format("replace(%s, '::', ':' || repeat('0:', CAST(8 - %s AS INTEGER)))", ip, sqlgen.Occurrences(ip, ':'))
}

// subnetOf gives an address's /24 or /64, in the usual short spelling.
func subnetOf(ip sqlgen.Expr) sqlgen.Expr {
	firstHalf := sqlgen.Format("regexp_replace(%s, '(?::[0-9a-f]*){4}$', '')", withAllGroups(ip))
	network := sqlgen.Format("regexp_replace(regexp_replace(%s, '^:', '0:'), '(?:^0)?(?::0)+$', '') || '::/64'", firstHalf)
	return sqlgen.Case(
		sqlgen.When{If: ip + " LIKE '%:%'", Then: network},
		sqlgen.When{If: sqlgen.True, Then: sqlgen.Format("regexp_replace(%s, '[.][0-9]+$', '.0/24')", ip)},
	)
}

// withAnyPort gives a bare IPv6 address the port 0, so that its last group is not taken for one.
func withAnyPort(ip sqlgen.Expr) sqlgen.Expr {
	return sqlgen.Case(sqlgen.When{If: ip + " LIKE '%:%:%'", Then: ip + " || ':0'"}, sqlgen.When{If: sqlgen.True, Then: ip})
}
