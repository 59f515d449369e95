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
//
// The plans are shared, which reads more than one query needs so that a dashboard's panels send one statement; own, which
// reads just the query's groups; ranked, where the database picks the worst of too many groups; and the same in ever smaller
// spans. Percentiles come from counts of each whole millisecond, which add up. Where those would be too many, and for
// distinct counts, the database works out each whole bucket and the whole range, which a moving range cannot take from the
// cache.
//
// A spec with a property takes none of these. The database tallies by client, and the properties are put in afterwards.
package rollup
