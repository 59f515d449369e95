package event

import (
	"bytes"
	"regexp"
)

// What stands for a level in a TopicShape.
const (
	ClientLevel = "{clientid}"
	UserLevel   = "{username}"
	SerialLevel = "+"
)

// Serial matches the levels that number things: a number, a UUID, or 8 or more hex digits. Go and both engines read it alike.
const Serial = `(?:[0-9]+|[0-9a-fA-F]{8,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})`

var isSerial = regexp.MustCompile(`\A` + Serial + `\z`).Match

// ShapeOf is the TopicShape of a row that names one client.
func ShapeOf(topic, client, username []byte) []byte {
	levels := bytes.Split(topic, []byte("/"))
	for i, level := range levels {
		switch {
		case len(level) == 0:
		case bytes.Equal(level, client):
			levels[i] = []byte(ClientLevel)
		case bytes.Equal(level, username):
			levels[i] = []byte(UserLevel)
		case isSerial(level):
			levels[i] = []byte(SerialLevel)
		}
	}
	return append([]byte{}, bytes.Join(levels, []byte("/"))...)
}

// LevelOf is a topic's TopicLevel, or nil if it has fewer.
func LevelOf(topic []byte, level int) []byte {
	if levels := bytes.SplitN(topic, []byte("/"), level+1); len(levels) >= level {
		return levels[level-1]
	}
	return nil
}
