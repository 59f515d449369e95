// Package rollup counts. It knows nothing of any one question.
//
// A question describes its rows as a [Population], and what to count of them as a [Spec]. [Plans] lists the ways to get
// those numbers for a span of time, the cheapest first. It touches no database, so a test can read every statement.
// [Count] tries the plans in order, and gives [Groups] whichever one fitted:
//
//	groups, err := rollup.Count(ctx, session, spec, span)
//	dayBefore, err := rollup.Count(ctx, session, spec, span.Widened(timegrid.Day, -timegrid.Day))
//
// The database tallies each slice of time with no limit, order or division, so slices can be cached and added up. Only
// [Ranking.Present] ranks, cuts, divides and fills.
package rollup
