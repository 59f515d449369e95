-- {"queryType":"trace","filters":[{"field":"subscriber","op":"=","values":["noack-never"]}],"limit":2}

SELECT CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS client, "reason" AS why
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:57:49.478Z' AND "timestamp" < '2026-01-16T11:57:49.479Z' AND "event" = 'client.disconnected' AND "clientid" = $1
LIMIT 250001;
-- $1 = "noack-never"

SELECT message, max(first_ms) AS newest_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "timestamp" >= '2026-01-15T11:38:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:37:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $3 AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
GROUP BY message
ORDER BY newest_ms DESC, message DESC
LIMIT 3;
-- $1 = "loss"
-- $2 = "loss"
-- $3 = "noack-never"

SELECT message, max(first_ms) AS newest_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "timestamp" >= '2026-01-15T12:08:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T12:07:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $3 AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
GROUP BY message
ORDER BY newest_ms DESC, message DESC
LIMIT 3;
-- $1 = "loss"
-- $2 = "loss"
-- $3 = "noack-never"

SELECT message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $1 THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $3 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:27:49.479Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" IN ($4, $5) AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 3;
-- $1 = "noack-never"
-- $2 = "loss"
-- $3 = "loss"
-- $4 = "0006486BEF0B9B4BF46C00001642000D"
-- $5 = "0006486BEF0B92DAF46C00001642000C"

SELECT message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $1 THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $3 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:57:49.479Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" IN ($4, $5) AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 3;
-- $1 = "noack-never"
-- $2 = "loss"
-- $3 = "loss"
-- $4 = "0006486BEF0B9B4BF46C00001642000D"
-- $5 = "0006486BEF0B92DAF46C00001642000C"
