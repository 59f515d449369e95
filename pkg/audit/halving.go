package audit

import (
	"slices"

	"github.com/mqttaudit/emqx-audit/pkg/slice"
	"github.com/mqttaudit/emqx-audit/pkg/tables"
)

// GreptimeDB counts every byte that a statement has scanned against its memory limit, even if it keeps none of them.
// So a statement that ran out of memory would do so again, and its span is read in halves instead.

func isOutOfMemory(err error) bool { return tables.FaultOf(err) == tables.OutOfMemory }

// spanReader reads one span, and reports whether the time before it is no longer needed.
type spanReader func(slice.Span) (enough bool, err error)

// inHalves reads a span. Where the database has too little memory for that it reads each half, the newer first.
func inHalves(span slice.Span, read spanReader) error {
	_, err := read.orHalves(span)
	return err
}

func (read spanReader) orHalves(span slice.Span) (enough bool, err error) {
	if enough, err = read(span); isOutOfMemory(err) {
		return read.halves(span, err)
	}
	return enough, err
}

// halves stands in for a reading of the span that failed.
func (read spanReader) halves(span slice.Span, failure error) (enough bool, err error) {
	halves := span.Halves()
	switch {
	case halves == nil && tables.WasCrowdedOut(failure):
		return read.orHalves(span)
	case halves == nil:
		return false, tables.Reworded(failure, "the database ran out of memory even for one minute of the time range: "+tables.MemoryAdvice)
	}
	for _, half := range slices.Backward(halves) {
		if enough, err = read.orHalves(half); enough || err != nil {
			break
		}
	}
	return enough, err
}
