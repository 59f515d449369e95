package export

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

// Format is how rows are written, and their file's extension.
type Format string

// The formats.
const (
	CSV    Format = "csv"
	NDJSON Format = "ndjson"
)

type encoder func(cells []any) error

var encoders = map[Format]func(out *bufio.Writer, columns []string) (encoder, error){CSV: csvEncoder, NDJSON: ndjsonEncoder}

// timeText has three decimals, or nine for a time that raw SQL read more finely.
func timeText(at time.Time) string {
	if at.Nanosecond()%int(time.Millisecond) != 0 {
		return at.UTC().Format("2006-01-02T15:04:05.000000000Z")
	}
	return at.UTC().Format("2006-01-02T15:04:05.000Z")
}

// formula matches text that a spreadsheet would run. Some skip spaces first, and some take the full-width signs too.
var formula = regexp.MustCompile(`\A([\t\r\n]|[\s\pZ]*[-=+@－＝＋＠])`)

func csvText(cell any) string {
	switch cell := cell.(type) {
	case nil:
		return ""
	case string:
		if formula.MatchString(cell) {
			return "'" + cell
		}
		return cell
	case time.Time:
		return timeText(cell)
	case float64:
		return strconv.FormatFloat(cell, 'f', -1, 64)
	}
	return fmt.Sprint(cell)
}

func csvEncoder(out *bufio.Writer, columns []string) (encoder, error) {
	// Given a bufio.Writer, it keeps no buffer of its own.
	writer, record := csv.NewWriter(out), make([]string, len(columns))
	for i, name := range columns {
		record[i] = csvText(name)
	}
	return func(cells []any) error {
		for i, cell := range cells {
			record[i] = csvText(cell)
		}
		return writer.Write(record)
	}, writer.Write(record)
}

func jsonValue(cell any) any {
	switch cell := cell.(type) {
	case time.Time:
		return timeText(cell)
	case float64:
		if math.IsNaN(cell) || math.IsInf(cell, 0) {
			return fmt.Sprint(cell)
		}
	}
	return cell
}

// ndjsonEncoder joins the members itself, since a map would lose the order of the columns.
func ndjsonEncoder(out *bufio.Writer, columns []string) (encoder, error) {
	keys := make([][]byte, len(columns))
	for i, name := range columns {
		keys[i], _ = json.Marshal(name) // Any text can be encoded.
	}
	var line []byte
	return func(cells []any) error {
		line = append(line[:0], '{')
		for i, cell := range cells {
			value, err := json.Marshal(jsonValue(cell))
			if err != nil {
				return err
			}
			if i > 0 {
				line = append(line, ',')
			}
			line = append(append(append(line, keys[i]...), ':'), value...)
		}
		_, err := out.Write(append(line, "}\n"...))
		return err
	}, nil
}
