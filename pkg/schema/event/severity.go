package event

// Severity is how much an event should worry someone who reads a log.
type Severity string

// The severities, named as Grafana's log levels.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// SeverityOf rates an event by its name, reason and authorization result. Only a lost message is an error.
func SeverityOf(name, reason, result string) Severity {
	kind := KindOf(name)
	if result == Deny || kind&(AlarmActivated|ValidationFailed|TransformationFailed) != 0 {
		return Warning
	}
	switch ClassOf(kind, reason) {
	case Loss:
		return Error
	case "", Clean, Accepted, Intended, Unrouted:
		return Info
	}
	return Warning
}
