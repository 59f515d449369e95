-- {"queryType":"diagnose","lookbackSeconds":60}

-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.
SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected');

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "id" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "reason" = $1 AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "queue_full"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "id" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "reason" IN ($1, $2) AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "expired"
-- $2 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "id" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 AND NOT COALESCE("reason" IN ($2, $3, $4), FALSE) AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "loss"
-- $2 = "queue_full"
-- $3 = "expired"
-- $4 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, c4, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "peername" AS c2, "action" AS c3, "topic" AS c4, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authz_complete' AND "result" = $1 AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, c3, c4, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "deny"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT at_ms, CASE WHEN is_other THEN c1 END AS c1, c2, is_other AS is_counted, FALSE AS is_other, FALSE AS is_flagged
FROM (
SELECT at_time, at_ms, c1, c2, first_ack_ms IS NOT NULL AS is_counted, first_ack_ms IS NULL AS is_other, NOT COALESCE(TRUE, FALSE) AS is_flagged
FROM (
SELECT message, subscriber, to_timestamp_millis(first_ms) AS at_time, first_ms AS at_ms, subscriber AS c1, CASE WHEN COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) THEN message || ' ' || subscriber END AS c2, CASE WHEN ack_ms <= first_ms + 60000 THEN ack_ms END AS first_ack_ms
FROM (
SELECT "id" AS message, "clientid" AS subscriber, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:08:00Z' AND "timestamp" < '2026-01-15T11:59:20.889Z' AND "event" IN ('message.delivered', 'message.acked') AND ("event" = 'message.acked' OR "qos" > 0) AND "id" IS NOT NULL AND "clientid" IS NOT NULL
GROUP BY 1, 2
) pairs
WHERE first_ms < 1768478300889 AND (NOT COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND first_ms >= 1768475340000 OR COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND last_ms >= 1768475340000)
) deliveries
) judged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, "id" AS c3, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "clientid" IN ($1, $2) AND "reason" = $3 AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, c3, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "queuefull-sub"
-- $2 = "slow-sub"
-- $3 = "queue_full"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, "id" AS c3, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "clientid" IN ($1, $2) AND "reason" IN ($3, $4) AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, c3, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "expired-sub"
-- $2 = "qos0off-sub"
-- $3 = "expired"
-- $4 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, "id" AS c3, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped') AND "clientid" = $1 AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 AND NOT COALESCE("reason" IN ($3, $4, $5), FALSE) AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, c3, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "qos2limit-flood"
-- $2 = "loss"
-- $3 = "queue_full"
-- $4 = "expired"
-- $5 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, c3, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, c4, c5, c6, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "action" AS c2, "topic" AS c3, "peername" AS c4, "action" AS c5, "topic" AS c6, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authz_complete' AND "clientid" IN ($1, $2, $3, $4, $5) AND "result" = $6 AND "clientid" IS NOT NULL
) repeated
GROUP BY c1, c2, c3, c4, c5, c6, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2, c3
LIMIT 250001;
-- $1 = "acl-limited"
-- $2 = "acl-pub"
-- $3 = "acl-pub311"
-- $4 = "acl-sub"
-- $5 = "will-denied"
-- $6 = "deny"

SELECT CAST("timestamp" AS BIGINT) / 60000 * 60000 AS slice_ms, CAST(count("timestamp") AS BIGINT) AS all_rows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2261-12-31T23:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
GROUP BY 1
LIMIT 50000001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T12:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL ORDER BY "timestamp" ASC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:56:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
LIMIT 250975;

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT at_time, at_ms, c1, c2, TRUE AS is_counted, FALSE AS is_other, FALSE AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "id" AS c2, "id" AS message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'message.dropped' AND "reason" = $1 AND "clientid" IS NOT NULL
) unrouted LEFT JOIN (
SELECT "id" AS sent_message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-16T12:10:00Z' AND "event" = 'message.delivered'
) sends ON sent_message = message
WHERE sent_message IS NULL
) repeated
GROUP BY c1, c2, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "no_subscribers"

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT c1, c2, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT attempts.*
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "peername" AS c2, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AS is_counted, NOT COALESCE("reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($4, $5, $6), FALSE), FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connack' AND "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($7, $8, $9), FALSE)
UNION ALL
SELECT at_time, at_ms, c1, c2, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, TRUE AS is_flagged
FROM (
SELECT slot, last_connack, next_connack
FROM (
SELECT slots.*, lead(first_connack) OVER (ORDER BY slot) AS next_connack
FROM (
SELECT CAST("timestamp" AS BIGINT) / 5000 AS slot, min(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS first_connack, max(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS last_connack, min(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS first_login, max(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS last_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:05Z' AND "event" IN ('client.check_authn_complete', 'client.connack')
GROUP BY 1
) slots
) followed
WHERE (last_connack IS NULL OR last_connack < last_login) AND (next_connack IS NULL OR next_connack > first_login + 5000)
) quiet JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($10, $11, $12), FALSE) THEN "clientid" END AS c1, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($13, $14, $15), FALSE) THEN "peername" END AS c2, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($16, $17, $18), FALSE) AS refused
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authn_complete'
) logins ON slot = at_ms / 5000
WHERE (last_connack IS NULL OR last_connack < at_ms) AND (next_connack IS NULL OR next_connack > at_ms + 5000)
) attempts LEFT JOIN (
SELECT "clientid" AS admitted, max(CAST("timestamp" AS BIGINT)) AS admitted_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.connected', 'client.connack') AND ("event" = 'client.connected' OR "reason_code" IN ($19, $20, $21))
GROUP BY 1
) successes ON admitted = c1
WHERE is_counted AND c1 IS NOT NULL AND (admitted_ms IS NULL OR admitted_ms < at_ms)
) repeated
GROUP BY c1, c2, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"
-- $4 = "success"
-- $5 = "connection_accepted"
-- $6 = "accepted"
-- $7 = "success"
-- $8 = "connection_accepted"
-- $9 = "accepted"
-- $10 = "success"
-- $11 = "connection_accepted"
-- $12 = "accepted"
-- $13 = "success"
-- $14 = "connection_accepted"
-- $15 = "accepted"
-- $16 = "success"
-- $17 = "connection_accepted"
-- $18 = "accepted"
-- $19 = "success"
-- $20 = "connection_accepted"
-- $21 = "accepted"

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT at_time, at_ms, c1, c2, c3, TRUE AS is_counted, FALSE AS is_other, FALSE AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "topic" AS c2, "id" AS c3, "id" AS message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'message.dropped' AND "clientid" IN ($1, $2) AND "reason" = $3 AND "clientid" IS NOT NULL
) unrouted LEFT JOIN (
SELECT "id" AS sent_message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-16T12:10:00Z' AND "event" = 'message.delivered'
) sends ON sent_message = message
WHERE sent_message IS NULL
) repeated
GROUP BY c1, c2, c3, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "nosubs-pub"
-- $2 = "unsub-pub"
-- $3 = "no_subscribers"

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT c1, c2, c3, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT attempts.*
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason_code" AS c2, "peername" AS c3, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AS is_counted, NOT COALESCE("reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($4, $5, $6), FALSE), FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connack' AND "clientid" IN ($7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25) AND "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($26, $27, $28), FALSE)
UNION ALL
SELECT at_time, at_ms, c1, c2, c3, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, TRUE AS is_flagged
FROM (
SELECT slot, last_connack, next_connack
FROM (
SELECT slots.*, lead(first_connack) OVER (ORDER BY slot) AS next_connack
FROM (
SELECT CAST("timestamp" AS BIGINT) / 5000 AS slot, min(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS first_connack, max(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS last_connack, min(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS first_login, max(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS last_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:05Z' AND "event" IN ('client.check_authn_complete', 'client.connack')
GROUP BY 1
) slots
) followed
WHERE (last_connack IS NULL OR last_connack < last_login) AND (next_connack IS NULL OR next_connack > first_login + 5000)
) quiet JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($29, $30, $31), FALSE) THEN "clientid" END AS c1, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($32, $33, $34), FALSE) THEN "reason_code" END AS c2, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($35, $36, $37), FALSE) THEN "peername" END AS c3, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($38, $39, $40), FALSE) AS refused
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authn_complete' AND "clientid" IN ($41, $42, $43, $44, $45, $46, $47, $48, $49, $50, $51, $52, $53, $54, $55, $56, $57, $58, $59)
) logins ON slot = at_ms / 5000
WHERE (last_connack IS NULL OR last_connack < at_ms) AND (next_connack IS NULL OR next_connack > at_ms + 5000)
) attempts LEFT JOIN (
SELECT "clientid" AS admitted, max(CAST("timestamp" AS BIGINT)) AS admitted_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.connected', 'client.connack') AND "clientid" IN ($60, $61, $62, $63, $64, $65, $66, $67, $68, $69, $70, $71, $72, $73, $74, $75, $76, $77, $78) AND ("event" = 'client.connected' OR "reason_code" IN ($79, $80, $81))
GROUP BY 1
) successes ON admitted = c1
WHERE is_counted AND c1 IS NOT NULL AND (admitted_ms IS NULL OR admitted_ms < at_ms)
) repeated
GROUP BY c1, c2, c3, at_ms, is_counted, is_other, is_flagged
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"
-- $4 = "success"
-- $5 = "connection_accepted"
-- $6 = "accepted"
-- $7 = ""
-- $8 = "authn-anon"
-- $9 = "authn-guess-01"
-- $10 = "authn-guess-02"
-- $11 = "authn-guess-03"
-- $12 = "authn-guess-04"
-- $13 = "authn-guess-05"
-- $14 = "authn-guess-06"
-- $15 = "authn-guess-07"
-- $16 = "authn-guess-08"
-- $17 = "authn-guess-09"
-- $18 = "authn-guess-10"
-- $19 = "authn-guess-11"
-- $20 = "authn-guess-12"
-- $21 = "authn-unknown"
-- $22 = "badconnect-protoname"
-- $23 = "badconnect-willtopic"
-- $24 = "banned-dev"
-- $25 = "flapban-dev"
-- $26 = "success"
-- $27 = "connection_accepted"
-- $28 = "accepted"
-- $29 = "success"
-- $30 = "connection_accepted"
-- $31 = "accepted"
-- $32 = "success"
-- $33 = "connection_accepted"
-- $34 = "accepted"
-- $35 = "success"
-- $36 = "connection_accepted"
-- $37 = "accepted"
-- $38 = "success"
-- $39 = "connection_accepted"
-- $40 = "accepted"
-- $41 = ""
-- $42 = "authn-anon"
-- $43 = "authn-guess-01"
-- $44 = "authn-guess-02"
-- $45 = "authn-guess-03"
-- $46 = "authn-guess-04"
-- $47 = "authn-guess-05"
-- $48 = "authn-guess-06"
-- $49 = "authn-guess-07"
-- $50 = "authn-guess-08"
-- $51 = "authn-guess-09"
-- $52 = "authn-guess-10"
-- $53 = "authn-guess-11"
-- $54 = "authn-guess-12"
-- $55 = "authn-unknown"
-- $56 = "badconnect-protoname"
-- $57 = "badconnect-willtopic"
-- $58 = "banned-dev"
-- $59 = "flapban-dev"
-- $60 = ""
-- $61 = "authn-anon"
-- $62 = "authn-guess-01"
-- $63 = "authn-guess-02"
-- $64 = "authn-guess-03"
-- $65 = "authn-guess-04"
-- $66 = "authn-guess-05"
-- $67 = "authn-guess-06"
-- $68 = "authn-guess-07"
-- $69 = "authn-guess-08"
-- $70 = "authn-guess-09"
-- $71 = "authn-guess-10"
-- $72 = "authn-guess-11"
-- $73 = "authn-guess-12"
-- $74 = "authn-unknown"
-- $75 = "badconnect-protoname"
-- $76 = "badconnect-willtopic"
-- $77 = "banned-dev"
-- $78 = "flapban-dev"
-- $79 = "success"
-- $80 = "connection_accepted"
-- $81 = "accepted"

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, c1, c2, first_ack_ms IS NOT NULL AS is_counted, first_ack_ms IS NULL AS is_other, NOT COALESCE(TRUE, FALSE) AS is_flagged
FROM (
SELECT message, subscriber, to_timestamp_millis(first_ms) AS at_time, first_ms AS at_ms, subscriber AS c1, CASE WHEN COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) THEN message || ' ' || subscriber END AS c2, CASE WHEN ack_ms <= first_ms + 60000 THEN ack_ms END AS first_ack_ms
FROM (
SELECT "id" AS message, "clientid" AS subscriber, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T11:59:20.889Z' AND "event" IN ('message.delivered', 'message.acked') AND ("event" = 'message.acked' OR "qos" > 0) AND "id" IS NOT NULL AND "clientid" IS NOT NULL
GROUP BY 1, 2
) pairs
WHERE first_ms < 1768478300889 AND (NOT COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND first_ms >= 1768475400000 OR COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND last_ms >= 1768475400000)
) deliveries
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, c3, c4, CAST(count(at_ms) AS BIGINT) AS attempts, min(at_ms) AS first_ms, max(at_ms) AS last_ms
FROM (
SELECT c1, c2, c3, c4, c5, at_ms, is_counted, is_other, is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "username" AS c1, "clientid" AS c2, regexp_replace("peername", ':[0-9]+$', '') AS c3, CASE WHEN TRUE THEN 1 ELSE 0 END AS c4, "peername" AS c5, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AND "reason_code" = $4 AS is_counted, NOT COALESCE("reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($5, $6, $7), FALSE) AND "reason_code" = $8, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connack' AND "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($9, $10, $11), FALSE) AND "reason_code" = $12
UNION ALL
SELECT at_time, at_ms, c1, c2, c3, c4, c5, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, TRUE AS is_flagged
FROM (
SELECT slot, last_connack, next_connack
FROM (
SELECT slots.*, lead(first_connack) OVER (ORDER BY slot) AS next_connack
FROM (
SELECT CAST("timestamp" AS BIGINT) / 5000 AS slot, min(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS first_connack, max(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) AS last_connack, min(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS first_login, max(CASE WHEN NOT COALESCE("event" = 'client.connack', FALSE) THEN CAST("timestamp" AS BIGINT) END) AS last_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:05Z' AND "event" IN ('client.check_authn_complete', 'client.connack')
GROUP BY 1
) slots
) followed
WHERE (last_connack IS NULL OR last_connack < last_login) AND (next_connack IS NULL OR next_connack > first_login + 5000)
) quiet JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($13, $14, $15), FALSE) AND "reason_code" = $16 THEN "username" END AS c1, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($17, $18, $19), FALSE) AND "reason_code" = $20 THEN "clientid" END AS c2, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($21, $22, $23), FALSE) AND "reason_code" = $24 THEN regexp_replace("peername", ':[0-9]+$', '') END AS c3, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($25, $26, $27), FALSE) AND "reason_code" = $28 THEN CASE WHEN TRUE THEN 1 ELSE 0 END END AS c4, CASE WHEN "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($29, $30, $31), FALSE) AND "reason_code" = $32 THEN "peername" END AS c5, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($33, $34, $35), FALSE) AND "reason_code" = $36 AS refused
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authn_complete'
) logins ON slot = at_ms / 5000
WHERE (last_connack IS NULL OR last_connack < at_ms) AND (next_connack IS NULL OR next_connack > at_ms + 5000)
) repeated
GROUP BY c1, c2, c3, c4, c5, at_ms, is_counted, is_other, is_flagged
) attempts
WHERE is_counted AND c1 <> ''
GROUP BY slice_ms, c1, c2, c3, c4
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"
-- $4 = "bad_username_or_password"
-- $5 = "success"
-- $6 = "connection_accepted"
-- $7 = "accepted"
-- $8 = "bad_username_or_password"
-- $9 = "success"
-- $10 = "connection_accepted"
-- $11 = "accepted"
-- $12 = "bad_username_or_password"
-- $13 = "success"
-- $14 = "connection_accepted"
-- $15 = "accepted"
-- $16 = "bad_username_or_password"
-- $17 = "success"
-- $18 = "connection_accepted"
-- $19 = "accepted"
-- $20 = "bad_username_or_password"
-- $21 = "success"
-- $22 = "connection_accepted"
-- $23 = "accepted"
-- $24 = "bad_username_or_password"
-- $25 = "success"
-- $26 = "connection_accepted"
-- $27 = "accepted"
-- $28 = "bad_username_or_password"
-- $29 = "success"
-- $30 = "connection_accepted"
-- $31 = "accepted"
-- $32 = "bad_username_or_password"
-- $33 = "success"
-- $34 = "connection_accepted"
-- $35 = "accepted"
-- $36 = "bad_username_or_password"
