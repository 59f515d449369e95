-- {"queryType":"drops","groupBy":["reason"]}

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T11:15:00Z' LIMIT 1;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, c3, c4, CAST(count(at_time) AS BIGINT) AS counted
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "reason" AS c2, "action" AS c3, "result" AS c4
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) population
GROUP BY slice_ms, c1, c2, c3, c4
LIMIT 250001;

-- Edit as SQL
SELECT to_timestamp_millis(slice_ms) AS "time", CAST(c1 AS VARCHAR) AS "reason", COALESCE(counted, 0) AS "count"
FROM (
SELECT at_ms / $__interval_ms * $__interval_ms AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "reason" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('message.dropped', 'message_dropped', 'delivery.dropped', 'delivery_dropped', 'message.delivery_dropped')
) population
GROUP BY slice_ms, c1
) tallies
WHERE counted <> 0
ORDER BY 1;
