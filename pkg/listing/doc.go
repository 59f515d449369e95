// Package listing shows a population's rows one by one, for the rows and logs views.
//
// The database sorts by time alone, which lets it stop early. So [Newest] reads a millisecond that the limit cuts
// through a second time, whole, and puts the rows of each millisecond in causal order itself.
package listing
