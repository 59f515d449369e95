-- {"queryType":"diagnose","lookbackSeconds":60}

-- Not sent: 13 slices of this statement came from the cache.
SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') AND "reason" IN ($1, $2, $3)
) population
GROUP BY slice_ms, c1, c2;
-- $1 = "queue_full"
-- $2 = "expired"
-- $3 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, at_ms, c1, c2, c3, c4, c5, c6, c7
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CASE WHEN TRUE THEN 1 ELSE 0 END AS c2, CASE WHEN "event" = 'client.connected' THEN 1 ELSE 0 END AS c3, "peername" AS c4, "reason" AS c5, "keepalive" AS c6, "connected_at" AS c7
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:01Z' AND "event" IN ('client.connected', 'client.disconnected') AND "clientid" <> ''
) connections
LIMIT 250001;

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, at_ms, c1, c2, c3, c4, c5, c6, c7
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CASE WHEN TRUE THEN 1 ELSE 0 END AS c2, CASE WHEN "event" = 'client.connected' THEN 1 ELSE 0 END AS c3, "peername" AS c4, "reason" AS c5, "keepalive" AS c6, "connected_at" AS c7
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:11:01Z' AND "event" IN ('client.connected', 'client.disconnected') AND "clientid" <> '' AND "clientid" IN ($1, $2)
) connections
LIMIT 250001;
-- $1 = "noack-never"
-- $2 = "noack-half"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.connected', 'client.connack') AND ("event" = 'client.connected' OR "reason_code" IN ($1, $2, $3))
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "reason" IN ($1, $2, $3)
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "queue_full"
-- $2 = "expired"
-- $3 = "qos0_msg"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, c1, c2, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, NOT is_connack AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason_code" AS c2, TRUE AS wanted, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AS refused, "event" = 'client.connack' AS is_connack,
min(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) OVER (ORDER BY CAST("timestamp" AS BIGINT) DESC) AS next_connack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:05Z' AND "event" IN ('client.check_authn_complete', 'client.connack')
) logins
WHERE wanted AND at_ms < 1768479000000 AND (is_connack OR next_connack_ms IS NULL OR next_connack_ms > at_ms + 5000)
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, c3, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "action" AS c2, "topic" AS c3, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authz_complete' AND "result" = $1
) population
GROUP BY slice_ms, c1, c2, c3
LIMIT 250001;
-- $1 = "deny"

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, c1, c2, TRUE AS is_counted, FALSE AS is_other, FALSE AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "topic" AS c2, "id" AS message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'message.dropped' AND "reason" = $1
) unrouted LEFT JOIN (
SELECT "id" AS sent_message
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-16T12:10:00Z' AND "event" = 'message.delivered'
) sends ON sent_message = message
WHERE sent_message IS NULL
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "no_subscribers"

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "reason" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:59:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND "reason" IN ($1, $2, $3)
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
-- $1 = "queue_full"
-- $2 = "expired"
-- $3 = "qos0_msg"

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, c1, c2, at_ms < 1768478940000 AND first_ack_ms IS NOT NULL AS is_counted, at_ms < 1768478940000 AND first_ack_ms IS NULL AS is_other, NOT COALESCE(at_ms < 1768478940000, FALSE) AS is_flagged
FROM (
SELECT message, subscriber, to_timestamp_millis(first_ms) AS at_time, first_ms AS at_ms, subscriber AS c1, CASE WHEN COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) THEN message || ' ' || subscriber END AS c2, CASE WHEN ack_ms <= first_ms + 60000 THEN ack_ms END AS first_ack_ms
FROM (
SELECT "id" AS message, "clientid" AS subscriber, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.delivered', 'message.acked') AND ("event" = 'message.acked' OR "qos" > 0) AND "id" IS NOT NULL AND "clientid" IS NOT NULL
GROUP BY 1, 2
) pairs
WHERE first_ms < 1768479000000 AND (NOT COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND first_ms >= 1768475400000 OR COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms), FALSE) AND last_ms >= 1768475400000)
) deliveries
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;
