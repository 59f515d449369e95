-- {"queryType":"trace","filters":[{"field":"msg_id","op":"=","values":["0006486BEB998CDDF46C000003B00002"]}],"lookbackSeconds":60,"expectSubscribers":true}

-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.
SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected');

SELECT "clientid" AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CAST("timestamp" AS BIGINT)) AS last_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" = 'message.delivered' AND "id" = $1 AND "publish_received_at" < CAST("timestamp" AS BIGINT) - 20
GROUP BY 1
LIMIT 1001;
-- $1 = "0006486BEB998CDDF46C000003B00002"

SELECT "id" AS message, "clientid" AS client
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $1
GROUP BY 1, 2
LIMIT 4000001;
-- $1 = "0006486BEB998CDDF46C000003B00002"

SELECT "id" AS message, max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, min(CAST("timestamp" AS BIGINT)) AS first_ms, COALESCE(max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END), min("publish_received_at")) AS published_ms, max(CASE WHEN "event" = 'message.dropped' THEN 2 ELSE CASE WHEN "id" = $1 THEN 1 ELSE 0 END END) AS is_expected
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

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

SELECT instants, replay, published_as, message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,
max(published) OVER (PARTITION BY message) AS published_as
FROM (
SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
CAST(count(sent_at) AS BIGINT) AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published, CAST(count(DISTINCT sent_at) AS BIGINT) AS instants
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "id" = $1 THEN 1 ELSE 0 END AS wanted, "topic" AS topic_text, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS sender, "qos" AS qos_level, "publish_received_at" AS received_at,
CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END AS published_at, CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END AS sent_at, CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END AS acked_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END AS dropped_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END AS lost_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END AS why, CASE WHEN CASE WHEN "event" IN ('message.publish', 'message.dropped') AND COALESCE("peername", '') = '' THEN substr("id", 1, 16) >= lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 315360000000) * 1000)), 16, '0') AND substr("id", 1, 16) < lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 250) * 1000)), 16, '0') END THEN 1 ELSE 0 END AS will, CAST(NULL AS BIGINT) AS replay
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $3 AND "id" IS NOT NULL
) message_rows
GROUP BY 1, 2, 3
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 1001;
-- $1 = "0006486BEB998CDDF46C000003B00002"
-- $2 = "loss"
-- $3 = "0006486BEB998CDDF46C000003B00002"
