package dashboards

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// activity is a kind of event that has a usual level.
type activity struct {
	// brief stands for the name where room is short.
	name, brief, colour string
	query               query
}

var (
	lossActivity    = activity{"Losses", "Lost", lost, losses}
	denialActivity  = activity{"Denials", "Denials", troubled, denials}
	refusalActivity = activity{"Refused logins", "Refused", troubled, refusals}
	breakActivity   = activity{"Broken connections", "Broken off", troubled, brokenOff}
	publishActivity = activity{"Publishes", "Publishes", neutral, publishes}

	troubles   = []activity{lossActivity, denialActivity, refusalActivity, breakActivity}
	activities = append(troubles[:len(troubles):len(troubles)], publishActivity)
)

func incident() board {
	each := func(all []activity, draw func(activity) panel) (panels []panel) {
		for _, one := range all {
			one.query = one.query.where(inCohort)
			panels = append(panels, draw(one))
		}
		return panels
	}
	affected := each(troubles, func(a activity) panel {
		return tile("Clients: "+a.name, "The different clients that had any in the time range.", a.query.total("distinctClients"), faults(a.colour))
	})
	for i := range affected {
		affected[i].id = uint32(20 + i)
	}
	listed := func(q query) query { return q.where(inCohort).total("count", "clientid") }
	return board{
		page: incidentPage, description: "What is different, and for whom?", since: "now-1h",
		variables: cohortBoxes,
		links:     map[string]link{"value": toCohort(incidentPage)},
		lines: []line{
			usualTiles(each(activities, usualTile)),
			across(7, each(troubles[:2], usualCurves)...),
			across(7, each(activities[2:], usualCurves)...),
			across(3, affected...),
			across(6, each(troubles[2:], commonList)...),
			across(6, each(troubles[:2], commonList)...),
			across(8, each([]activity{breakActivity, lossActivity, publishActivity}, outliers)...),
			across(8,
				ranking("Gone quiet", "Clients that published in the day before the time range and not in it, with their earlier count. One that reports more rarely than the range is long is listed too.",
					noClients, listed(publishes).only("missing"), count(troubled).of("Earlier publishes")),
				ranking("New", "Clients that have events in the time range, and had none in the day before it.",
					noClients, listed(ask("events")).only("new"), count(neutral).of("Events")),
			),
		},
	}
}

func usualTiles(tiles []panel) line {
	tiles[0].width = 4 // It has the shortest title.
	return across(3, tiles...)
}

// scoreScale is coloured by size, since a fall can be as bad as a rise.
var scoreScale = scale{unit: "none", decimals: new(1.0), signed: true, steps: []dashboard.Threshold{
	from(-1e15, lost), from(-6, troubled), from(-4, healthy), from(4, troubled), from(6, lost),
}}

// usualTile says a score in words. For trouble, less than usual is no alarm.
func usualTile(a activity) panel {
	s := scoreScale
	if a.colour != neutral {
		s.steps = append([]dashboard.Threshold{from(-1e15, neutral)}, s.steps[2:]...)
	}
	// The first band that holds a score names it.
	for _, band := range []struct {
		from, to float64
		text     string
	}{{6, 1e15, "Unusually many"}, {4, 6, "More than usual"}, {-4, 4, "Usual"}, {-6, -4, "Fewer than usual"}, {-1e15, -6, "Unusually few"}} {
		s.words = append(s.words, dashboard.ValueMapping{RangeMap: &dashboard.RangeMap{
			Type: dashboard.MappingTypeRangeToText, Options: dashboard.DashboardRangeMapOptions{From: &band.from, To: &band.to, Result: dashboard.ValueMappingResult{Text: &band.text}},
		}})
	}
	return tile(a.brief+" vs usual", "The count in the time range, against the same time on earlier days of its kind: working days or weekends. It takes 3 days with rows. A longer range than a day is set against ranges as long.",
		a.query.total("count").against("score"), s)
}

func usualCurves(a activity) panel {
	counts := a.query.series("count")
	return curves(a.name, "The count, and its median at the same time on earlier days of its kind. That line is missing until 3 days have rows, and for a value that no client had then.",
		count(a.colour), curve{"now", a.colour, counts}, curve{"usual", harmless, counts.against("expected")})
}

func commonList(a activity) panel {
	p := list("In common: "+a.name, "What the affected clients share more than chance explains, strongest evidence first. Click a value to narrow the dashboard to it. A blank value means that they lack the trait.",
		"Nothing stands out", a.query.as("traits").top(rankingLength), "field value affected rate rest_rate")
	p.hasLabels = true
	return p
}

func outliers(a activity) panel {
	q := a.query.total("count", "clientid").against("score")
	q.Against = "peers"
	// An ordinary amount of trouble is not healthy, and a busy publisher is not at fault.
	s := scoreScale.of("Score")
	s.steps = []dashboard.Threshold{from(-1e15, neutral), from(-4, harmless), from(4, a.colour)}
	return ranking("Outliers: "+a.name, "Each client's count against the others that have any, as a score. Under 4 either way is ordinary, and over 6 is not.",
		"Too few clients to compare", q, s)
}
