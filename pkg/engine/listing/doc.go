// Package listing shows a population's rows one by one, for the rows and logs views and for exports.
//
// For [List.First] the database sorts by time alone, or by one column and time, which is cheapest. So only a millisecond
// that the limit cuts through is read a second time, in causal order. For [Pages] the database sorts all the rows in
// that order, so that no row has to be kept.
package listing
