package event

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
)

const messageIDBytes = 16

// ParseMessageID reads a message id as someone pasted it, and gives it as the broker writes it.
func ParseMessageID(typed string) (string, error) {
	id := strings.ToUpper(strings.TrimFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`", r) }))
	if decoded, err := hex.DecodeString(id); err != nil || len(decoded) != messageIDBytes {
		return "", fmt.Errorf("%q is not a message id: give its 32 hexadecimal digits, such as 00066371BA8010DDF46C000003B00002, or filter by publisher and topic instead", typed)
	}
	return id, nil
}

// MessageTime is the epoch millisecond in which the broker made an id: its first half counts microseconds.
func MessageTime(id string) (millis int64, ok bool) {
	decoded, err := hex.DecodeString(id)
	if err != nil || len(decoded) != messageIDBytes {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(decoded) / 1000), true
}
