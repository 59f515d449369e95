-- {"queryType":"trace","filters":[{"field":"msg_id","op":"=","values":["0006486BEB998CDDF46C000003B00002"]}],"lookbackSeconds":60,"expectSubscribers":true}

-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.
SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected');

SELECT "id" AS message, "clientid" AS client
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $1
GROUP BY 1, 2
LIMIT 4000001;
-- $1 = "0006486BEB998CDDF46C000003B00002"

SELECT "id" AS message, max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, min(CAST("timestamp" AS BIGINT)) AS first_ms, COALESCE(max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END), min("publish_received_at")) AS published_ms, max(CASE WHEN "id" = $1 THEN 1 ELSE 0 END) - max(CASE WHEN "event" = 'message.dropped' THEN 1 ELSE 0 END) AS is_expected
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $2
GROUP BY 1
LIMIT 250001;
-- $1 = "0006486BEB998CDDF46C000003B00002"
-- $2 = "0006486BEB998CDDF46C000003B00002"

SELECT CAST("timestamp" AS BIGINT) / 60000 * 60000 AS slice_ms, CAST(count("timestamp") AS BIGINT) AS all_rows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2261-12-31T23:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
GROUP BY 1
LIMIT 50000001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:56:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
LIMIT 250975;

SELECT message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "id" = $1 THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $3 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $4 AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 1001;
-- $1 = "0006486BEB998CDDF46C000003B00002"
-- $2 = "loss"
-- $3 = "loss"
-- $4 = "0006486BEB998CDDF46C000003B00002"
