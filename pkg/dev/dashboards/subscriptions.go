package dashboards

func (q query) expectingSubscribers() query {
	q.Expect = true
	return q
}

func subscriptionsList(filters ...filter) panel {
	return list("Subscriptions", "What the client was subscribed to in the time range, however long ago it subscribed. One with nothing under Ended by is still held, even if the client is offline.",
		"No subscriptions", ask("subscriptions", filters...).rows(200), "time end clientid topic share_group qos ended_by")
}

func sharedGroupsList(filters ...filter) panel {
	return list("Shared groups", "Each member of a shared subscription, and its share of the deliveries. A member with none is idle. One that subscribed before the table's first row is not seen.",
		"No shared subscriptions", ask("sharedGroups", filters...).rows(200), "share_group topic clientid deliveries share end ended_by")
}
