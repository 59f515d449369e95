// Package enginetest runs each statement of a journal on DataFusion, in GreptimeDB's spelling and with its bound
// values, and compares the rows with those that PostgreSQL gave.
//
// The Go tests keep the journal: each distinct statement, its rows, and the tables as they stood. The rows must be the same,
// but for the order of those that tie, which of them a LIMIT keeps, and the order within a string_agg. TestTheCheckCanFail
// plants faults that pass on PostgreSQL.
//
// To run the tests only once, set EMQX_AUDIT_JOURNAL to an empty folder for both mage test and mage engineTest. With
// ENGINE_TEST_SAMPLE=1, of the statements whose text differs only in its times, two that gave rows are run, and two that
// gave none.
//
// The check does not see statements about the catalog, those that failed or were cancelled on PostgreSQL, or those of the
// built binary. Python's JSON parser stands in for parse_json and json_get_string, which only undo a string's escapes.
package enginetest
