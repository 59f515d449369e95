package db

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

// Catalog is what a database holds.
type Catalog struct {
	Engine Engine
	// Tables are those with a time column, by name.
	Tables []Table
	// Untimed are the others, which only PostgreSQL allows. They may keep a time as a number.
	Untimed []Table
	// Hidden names the tables whose columns the login may not see. Only PostgreSQL tells of those.
	Hidden []string
}

// AllTables are Tables and then Untimed.
func (c *Catalog) AllTables() []Table { return slices.Concat(c.Tables, c.Untimed) }

// Table is a table's columns and options.
type Table struct {
	Name string
	// Identity changes when the table, or one of its columns, is dropped and made again.
	// It is blank where the login cannot see it.
	Identity string
	Columns  map[string]ColumnType
	// Roles say how GreptimeDB keeps each column. PostgreSQL has none.
	Roles      map[string]Role
	TimeColumn string
	TimeUnit   time.Duration
	// TimeUnits has the unit of each TimestampColumn.
	TimeUnits map[string]time.Duration
	// TTL is 0 where rows are kept for ever, or where the login cannot see the table's options.
	TTL time.Duration
	// Overwrites is set where a row replaces an earlier one with the same key and time.
	Overwrites bool
}

// ColumnType is as much of a column's type as decides whether it needs a cast.
type ColumnType int

// The column types.
const (
	OtherColumn ColumnType = iota
	TextColumn
	IntegerColumn
	BooleanColumn
	// NumberColumn is any number that needs a cast: a float, a decimal, or a narrow or unsigned integer.
	NumberColumn
	TimestampColumn
)

// IsNumeric reports whether a column of this type holds numbers.
func (c ColumnType) IsNumeric() bool { return c == IntegerColumn || c == NumberColumn }

// String says what a column of this type holds.
func (c ColumnType) String() string {
	return [...]string{"other values", "text", "numbers", "true or false", "numbers", "times"}[c]
}

// Role is GreptimeDB's semantic type of a column. A writer must send each column in its role.
type Role string

// The roles. A tag is part of the primary key.
const (
	Tag       Role = "TAG"
	Field     Role = "FIELD"
	TimeIndex Role = "TIMESTAMP"
)

// maxCatalogRows is far above any real schema. Every statement needs a limit.
const maxCatalogRows = 1_000_000

// Catalog reads the database's tables afresh.
func (db *DB) Catalog(ctx context.Context) (*Catalog, error) {
	engine, err := db.engine(ctx)
	if err != nil {
		return nil, err
	}
	found := map[string]*Table{}
	if err := db.readColumns(ctx, found); err != nil {
		return nil, err
	}
	catalog := &Catalog{Engine: engine}
	if engine.Dialect == sqlgen.PostgreSQL {
		catalog.Hidden, err = db.readRelations(ctx, found)
	} else {
		err = db.readOptions(ctx, found)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if found[name].TimeColumn != "" {
			catalog.Tables = append(catalog.Tables, *found[name])
		} else {
			catalog.Untimed = append(catalog.Untimed, *found[name])
		}
	}
	return catalog, nil
}

// columnType goes by GreptimeDB's name for a time in seconds or milliseconds on PostgreSQL too, so that the table gets
// the very statements that it would get there.
var columnType = sqlgen.ByDialect("greptime_data_type",
	"CASE left(data_type, 9) || datetime_precision WHEN 'timestamp0' THEN 'TimestampSecond' WHEN 'timestamp3' THEN 'TimestampMillisecond' ELSE data_type END")

func (db *DB) readColumns(ctx context.Context, found map[string]*Table) error {
	var out Output
	table, column, typ, role := out.Add("table_name"), out.Add("column_name"), out.Add(columnType), out.Add(sqlgen.ByDialect("semantic_type", "''"))
	statement := sqlgen.Format("SELECT %s FROM information_schema.columns WHERE table_schema = current_schema() ORDER BY ordinal_position LIMIT %s",
		out.List(), sqlgen.Int(maxCatalogRows))
	return db.Query(ctx, statement, func(row Row) {
		name := string(row[table])
		if found[name] == nil {
			found[name] = &Table{Name: name, Columns: map[string]ColumnType{}, Roles: map[string]Role{}, TimeUnits: map[string]time.Duration{}}
		}
		found[name].addColumn(string(row[column]), string(row[typ]), Role(row[role]))
	})
}

var (
	usualTimeColumns = []string{"timestamp", "ts", "greptime_timestamp"}
	timeUnits        = map[string]time.Duration{
		"timestampsecond":             time.Second,
		"timestampmillisecond":        time.Millisecond,
		"timestampmicrosecond":        time.Microsecond,
		"timestampnanosecond":         time.Nanosecond,
		"timestamp without time zone": time.Microsecond,
		"timestamp with time zone":    time.Microsecond,
	}
	columnTypes = map[string]ColumnType{
		"string": TextColumn, "text": TextColumn, "character varying": TextColumn,
		"int64": IntegerColumn, "int32": IntegerColumn, "bigint": IntegerColumn, "integer": IntegerColumn,
		"boolean": BooleanColumn,
	}
	numberType = regexp.MustCompile(`\A(u?int\d+|float\d+|decimal.*|smallint|real|double precision|numeric)\z`)
)

// addColumn takes as PostgreSQL's time column the first with a usual name, or else the first of all.
func (t *Table) addColumn(name, dataType string, role Role) {
	dataType = strings.ToLower(dataType)
	t.Columns[name], t.Roles[name] = columnTypes[dataType], role
	unit, isTime := timeUnits[dataType]
	if isTime {
		t.Columns[name], t.TimeUnits[name] = TimestampColumn, unit
	} else if t.Columns[name] == OtherColumn && numberType.MatchString(dataType) {
		t.Columns[name] = NumberColumn
	}
	better := t.TimeColumn == "" || slices.Contains(usualTimeColumns, name) && !slices.Contains(usualTimeColumns, t.TimeColumn)
	if isTime && (role == TimeIndex || role == "" && better) {
		t.TimeColumn, t.TimeUnit = name, unit
	}
}
