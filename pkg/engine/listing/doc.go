// Package listing shows a population's rows one by one, for the rows and logs views and for exports.
//
// For [Newest] the database sorts by time alone, which is cheapest. So a millisecond that the limit cuts through is read
// a second time, whole, and the plugin puts the rows of each millisecond in causal order itself. For [Pages] the
// database sorts in that same order, so that no row has to be kept.
package listing
