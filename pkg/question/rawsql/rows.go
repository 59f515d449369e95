package rawsql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mqttaudit/emqx-audit/pkg/audit/answer"
	"github.com/mqttaudit/emqx-audit/pkg/db"
	"github.com/mqttaudit/emqx-audit/pkg/db/sqlgen"
)

const (
	maxResultBytes = 32 << 20
	// cellBytes is about what a cell costs beyond its text, so that a wide result of NULLs is bounded too.
	cellBytes = 16
)

// fieldTypes leaves every other type as text.
var fieldTypes = map[uint32]data.FieldType{
	pgtype.BoolOID: data.FieldTypeNullableBool,
	pgtype.Int2OID: data.FieldTypeNullableInt64, pgtype.Int4OID: data.FieldTypeNullableInt64, pgtype.Int8OID: data.FieldTypeNullableInt64,
	pgtype.Float4OID: data.FieldTypeNullableFloat64, pgtype.Float8OID: data.FieldTypeNullableFloat64, pgtype.NumericOID: data.FieldTypeNullableFloat64,
	pgtype.TimestampOID: data.FieldTypeNullableTime, pgtype.TimestamptzOID: data.FieldTypeNullableTime, pgtype.DateOID: data.FieldTypeNullableTime,
}

// collector turns a result into a frame, up to the limits.
type collector struct {
	frame   *data.Frame
	columns []db.Column
	types   *pgtype.Map
	bytes   int
}

func (c *collector) describe(columns []db.Column) {
	c.frame, c.columns = data.NewFrame(""), columns
	for _, column := range columns {
		fieldType, typed := fieldTypes[column.OID]
		if !typed {
			fieldType = data.FieldTypeNullableString
		}
		field := data.NewFieldFromFieldType(fieldType, 0)
		field.Name = column.Name
		c.frame.Fields = append(c.frame.Fields, field)
	}
}

var errTooLarge = errors.New("rawsql: the result is too large")

func (c *collector) add(row db.Row) error {
	for _, cell := range row {
		c.bytes += cellBytes + len(cell)
	}
	if c.bytes > maxResultBytes {
		return errTooLarge
	}
	for i, field := range c.frame.Fields {
		field.Extend(1)
		if row[i] == nil {
			continue
		}
		value, err := c.decode(i, row[i])
		if err != nil {
			// The cause would quote the value.
			return fmt.Errorf("column %q holds a value that a panel cannot show, such as a time outside the years 1678 to 2261: cast the column to text", field.Name)
		}
		if value != nil {
			field.SetConcrete(field.Len()-1, value)
		}
	}
	return nil
}

func (c *collector) decode(column int, cell []byte) (any, error) {
	switch c.frame.Fields[column].Type() {
	case data.FieldTypeNullableBool:
		return strconv.ParseBool(string(cell))
	case data.FieldTypeNullableInt64:
		return strconv.ParseInt(string(cell), 10, 64)
	case data.FieldTypeNullableFloat64:
		value, err := strconv.ParseFloat(string(cell), 64)
		if math.IsNaN(value) {
			return nil, nil // NaN would fire an alert.
		}
		return value, err
	case data.FieldTypeNullableTime:
		var at time.Time
		err := c.types.Scan(c.columns[column].OID, pgtype.TextFormatCode, cell, &at)
		if err == nil && !time.Unix(0, at.UnixNano()).Equal(at) {
			err = strconv.ErrRange
		}
		return at.UTC(), err
	}
	return string(cell), nil
}

// fetch stops the statement once it has sent more than can be used.
func (r *framer) fetch(ctx context.Context, database Database, statement sqlgen.Expr) (*data.Frame, error) {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	c := collector{types: pgtype.NewMap()}
	var rows int
	var unusable error
	stopped := false
	err := database.QueryColumns(reading, statement, c.describe, func(row db.Row) {
		if rows++; rows <= r.rowLimit && unusable == nil {
			unusable = c.add(row)
		}
		// After the one extra row that the LIMIT allows, the statement ends by itself and its connection is kept.
		if unusable != nil || rows > r.rowLimit+1 {
			stopped = true
			stop()
		}
	})
	switch {
	case err != nil && !stopped:
		return nil, err
	case errors.Is(unusable, errTooLarge):
		r.warn(answer.Truncated, "Only the first %d rows are shown, as a result may hold %d MiB. Select fewer or shorter columns.", c.frame.Rows(), maxResultBytes>>20)
	case unusable != nil:
		return nil, unusable
	case rows > r.rowLimit:
		r.warn(answer.Truncated, "Only the first %d rows are shown. Narrow or aggregate the statement, or raise the row limit.", r.rowLimit)
	}
	return c.frame, nil
}
