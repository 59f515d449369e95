package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/mqttaudit/emqx-audit/pkg/dev/fleet"
	"github.com/mqttaudit/emqx-audit/pkg/engine/timegrid"
)

// The fleets, in the order in which they are measured. The small one is a tenth of the large one.
const (
	article = "article"
	// commanded is the article's, with publish rows, of which one in a hundred is a command.
	commanded = "commands"
	// metered is the large one with no storm, with publish rows and their sizes, and with an hour of the week before.
	metered = "traffic"
	small   = "small"
	large   = "large"
	days3   = "days3"
	days30  = "days30"
)

var fleetNames = []string{article, commanded, metered, small, large, days3, days30}

// companionDays is the history in the companion table, of the fleets that have one. They are the small one with no storm.
var companionDays = map[string]int64{days3: 3, days30: 30}

// besideCompanion is the time that their other table holds.
const besideCompanion = 2 * timegrid.Hour

// fleetOf is the fleet of that name whose rows end at a whole hour. Its storm ends just before the ranges do.
func (o Options) fleetOf(name string, hour int64) fleet.Fleet {
	made, storm := fleet.Article, hour-spare-fleet.StormLength
	switch name {
	case commanded:
		made.CommandIn = 100
	case metered:
		made = fleet.Stormy(o.Devices, hour)
		made.HasPublishRows = true
	case small:
		made = fleet.Stormy(o.Devices/10, storm)
	case large:
		made = fleet.Stormy(o.Devices, storm)
	case days3, days30:
		// A storm would be most of the short history's rows, so it comes after the last row.
		made = fleet.Stormy(o.Devices/10, hour)
	}
	made.Start = o.spansOf(name, hour)[0].From
	return made
}

// spansOf gives the times that a fleet has rows of.
func (o Options) spansOf(name string, hour int64) []timegrid.Span {
	recent := timegrid.Span{From: hour - o.loaded(name), To: hour}
	if weekBefore := hour - 7*timegrid.Day; name == metered {
		return []timegrid.Span{{From: weekBefore - timegrid.Hour - 2*spare, To: weekBefore}, recent}
	}
	return []timegrid.Span{recent}
}

// edition goes up whenever the fleets' rows change.
const edition = 2

// folderOf is named for all that shapes a fleet's files, so that no run takes another's for its own.
func (o Options) folderOf(name string) string {
	if o.Folder == "" {
		return ""
	}
	return filepath.Join(o.Folder, fmt.Sprintf("%s-%d-devices-%.0fh-%s-table-v%d", name, o.fleetOf(name, 0).Devices, o.Day.Hours(), o.Table.name, edition))
}

// loaded is the length of the history: the longest range, and a day more, whose activity sessions read.
func (o Options) loaded(name string) int64 {
	if days := companionDays[name]; days > 0 {
		return days*timegrid.Day + 2*spare
	}
	if name == commanded || name == metered {
		return o.Day.Milliseconds()/4 + 2*spare
	}
	longest := o.Day
	if name == small {
		longest = min(longest, time.Hour)
	}
	return (longest + o.Day).Milliseconds() + 2*spare
}

// describe prints the times that one needs to ask the fleet's files other questions.
func (b *bench) describe(context.Context) error {
	instant := func(at int64) string { return time.UnixMilli(at).UTC().Format(time.RFC3339Nano) }
	storm := "none"
	if b.fleet.IsStormy() && b.fleet.Storm.From < b.end {
		storm = instant(b.fleet.Storm.From) + " to " + instant(b.fleet.Storm.To)
	}
	b.printHeader("Devices", "Consumers", "Messages a second", "Storm", "Ranges end")
	b.printRow(fmt.Sprint(b.fleet.Devices), fmt.Sprint(b.fleet.Consumers), fmt.Sprint(b.fleet.Publishes), storm, instant(b.end))
	return nil
}

// endOf is where the ranges end, on no boundary, if the rows end at a whole hour.
func endOf(hour int64) int64 { return hour - spare + 17*timegrid.Second + 345 }
