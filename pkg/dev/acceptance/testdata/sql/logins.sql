-- {"queryType":"loginFailures","measure":"ratio"}

SELECT 1 AS found FROM "emqx_full_link_events" WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') AND "reason_code" IN ($1, $2, $3) LIMIT 1;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AS is_counted, NOT COALESCE("reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($4, $5, $6), FALSE), FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connack'
UNION ALL
SELECT at_time, at_ms, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, TRUE AS is_flagged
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
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($7, $8, $9), FALSE) AS refused
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.check_authn_complete'
) logins ON slot = at_ms / 5000
WHERE (last_connack IS NULL OR last_connack < at_ms) AND (next_connack IS NULL OR next_connack > at_ms + 5000)
) population
GROUP BY slice_ms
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

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T11:15:00Z' LIMIT 1;

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

-- Edit as SQL
SELECT to_timestamp_millis(slice_ms) AS "time", CAST(counted AS DOUBLE PRECISION) / NULLIF((counted + others), 0) AS "ratio"
FROM (
SELECT at_ms / $__interval_ms * $__interval_ms AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ('success', 'connection_accepted', 'accepted'), FALSE) AS is_counted, NOT COALESCE("reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ('success', 'connection_accepted', 'accepted'), FALSE), FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('client.connack', 'client_connack')
UNION ALL
SELECT at_time, at_ms, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, TRUE AS is_flagged
FROM (
SELECT slot, last_connack, next_connack
FROM (
SELECT slots.*, lead(first_connack) OVER (ORDER BY slot) AS next_connack
FROM (
SELECT CAST("timestamp" AS BIGINT) / 5000 AS slot, min(CASE WHEN "event" IN ('client.connack', 'client_connack') THEN CAST("timestamp" AS BIGINT) END) AS first_connack, max(CASE WHEN "event" IN ('client.connack', 'client_connack') THEN CAST("timestamp" AS BIGINT) END) AS last_connack, min(CASE WHEN NOT COALESCE("event" IN ('client.connack', 'client_connack'), FALSE) THEN CAST("timestamp" AS BIGINT) END) AS first_login, max(CASE WHEN NOT COALESCE("event" IN ('client.connack', 'client_connack'), FALSE) THEN CAST("timestamp" AS BIGINT) END) AS last_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo(5s) AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack')
GROUP BY 1
) slots
) followed
WHERE (last_connack IS NULL OR last_connack < last_login) AND (next_connack IS NULL OR next_connack > first_login + 5000)
) quiet JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ('success', 'connection_accepted', 'accepted'), FALSE) AS refused
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete')
) logins ON slot = at_ms / 5000
WHERE (last_connack IS NULL OR last_connack < at_ms) AND (next_connack IS NULL OR next_connack > at_ms + 5000)
) population
GROUP BY slice_ms
) tallies
ORDER BY 1;
