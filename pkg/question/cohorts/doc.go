// Package cohorts finds what the clients that had some trouble have in common.
//
// It counts, for each value of each property, the clients that had it in the range and how many of them were affected
// while they had it. It then keeps the values that chance does not explain.
//
// It tries every property, with the 50 most common attributes. The test is Fisher's exact test, and a value needs 2 affected
// clients. The risk of listing anything by chance is 2%, split equally among the properties, and then among each one's
// values.
//
// A client that broke off from node A and came back on node B counts under both, and as affected only under A. One with no
// connect in the table is not tested. Filters on the client or its properties narrow the fleet too, so one can ask what else
// sets apart the affected clients of one firmware.
package cohorts
