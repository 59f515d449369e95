package db

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// readOptions adds GreptimeDB's table options and ids. Answers need neither, so a login that may not see them gets by.
func (db *DB) readOptions(ctx context.Context, found map[string]*Table) error {
	var databaseOptions string
	ofDatabase := sqlgen.Expr(`SELECT "options" FROM information_schema.schemata WHERE schema_name = current_schema() LIMIT 1`)
	if err := db.Query(ctx, ofDatabase, func(row Row) { databaseOptions = string(row[0]) }); !tolerable(err) {
		return err
	}
	ofTables := sqlgen.Format("SELECT table_name, create_options, %s FROM information_schema.tables WHERE table_schema = current_schema() LIMIT %s",
		identityColumns, sqlgen.Int(maxCatalogRows))
	err := db.Query(ctx, ofTables, func(row Row) {
		if table := found[string(row[0])]; table != nil {
			table.setOptions(string(row[1]), databaseOptions)
			table.Identity = identity(row[2:])
		}
	})
	if !tolerable(err) {
		return err
	}
	return nil
}

func tolerable(err error) bool {
	return err == nil || FaultOf(err) == Forbidden || FaultOf(err) == Rejected
}

var (
	// A TTL is printed in words, such as "2months 29days 2h 52m 48s". Go's parsers know no months or years.
	ttlOption = regexp.MustCompile(`(?:^|[\s'])ttl'?='?((?:\d+[a-z]+ ?)*)`)
	ttlTerm   = regexp.MustCompile(`(\d+)([a-z]+)`)
	ttlUnits  = map[string]time.Duration{
		"year": 31_557_600 * time.Second, "years": 31_557_600 * time.Second,
		"month": 2_630_016 * time.Second, "months": 2_630_016 * time.Second,
		"day": 24 * time.Hour, "days": 24 * time.Hour,
		"h": time.Hour, "m": time.Minute, "s": time.Second,
	}
)

// setOptions lets a table without a TTL of its own take the database's.
func (t *Table) setOptions(own, database string) {
	t.Overwrites = !strings.Contains(own, "append_mode=true")
	if ttl := ttlOption.FindStringSubmatch(own + "\n" + database); ttl != nil {
		for _, term := range ttlTerm.FindAllStringSubmatch(ttl[1], -1) {
			count, _ := strconv.Atoi(term[1]) // The pattern admits digits only.
			t.TTL += time.Duration(count) * ttlUnits[term[2]]
		}
	}
}
