-- {"queryType":"loginFailures","measure":"ratio"}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, NOT is_connack AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, TRUE AS wanted, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ($1, $2, $3), FALSE) AS refused, "event" = 'client.connack' AS is_connack,
min(CASE WHEN "event" = 'client.connack' THEN CAST("timestamp" AS BIGINT) END) OVER (ORDER BY CAST("timestamp" AS BIGINT) DESC) AS next_connack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:05Z' AND "event" IN ('client.check_authn_complete', 'client.connack')
) logins
WHERE wanted AND at_ms < 1768479000000 AND (is_connack OR next_connack_ms IS NULL OR next_connack_ms > at_ms + 5000)
) population
GROUP BY slice_ms
LIMIT 250001;
-- $1 = "success"
-- $2 = "connection_accepted"
-- $3 = "accepted"

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T11:15:00Z' LIMIT 1;

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;

-- Edit as SQL
SELECT to_timestamp_millis(slice_ms) AS "time", CAST(counted AS DOUBLE PRECISION) / NULLIF((counted + others), 0) AS "ratio"
FROM (
SELECT at_ms / $__interval_ms * $__interval_ms AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, refused AS is_counted, NOT COALESCE(refused, FALSE) AS is_other, NOT is_connack AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, TRUE AS wanted, "reason_code" IS NOT NULL AND NOT COALESCE("reason_code" IN ('success', 'connection_accepted', 'accepted'), FALSE) AS refused, "event" IN ('client.connack', 'client_connack') AS is_connack,
min(CASE WHEN "event" IN ('client.connack', 'client_connack') THEN CAST("timestamp" AS BIGINT) END) OVER (ORDER BY CAST("timestamp" AS BIGINT) DESC) AS next_connack_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo(5s) AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack')
) logins
WHERE wanted AND at_ms < $__to AND (is_connack OR next_connack_ms IS NULL OR next_connack_ms > at_ms + 5000)
) population
GROUP BY slice_ms
) tallies
ORDER BY 1;
