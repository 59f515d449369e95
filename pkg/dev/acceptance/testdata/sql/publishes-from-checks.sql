-- {"queryType":"publishes","view":"totals","groupBy":["publisher"]}

SELECT 1 AS found FROM "emqx_full_link_events" WHERE "event" IN ('message.publish', 'message_publish') LIMIT 1;

SELECT 1 AS found FROM "emqx_full_link_events" WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.publish', 'message_publish') LIMIT 1;

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "pub_clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "mqtt_message_traces"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'message.publish'
) population
GROUP BY slice_ms, c1
LIMIT 250001;

-- Edit as SQL
SELECT CAST(c1 AS VARCHAR) AS "publisher", COALESCE(counted, 0) AS "count"
FROM (
SELECT CAST($__from AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "pub_clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "mqtt_message_traces"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('message.publish', 'message_publish')
) population
GROUP BY slice_ms, c1
) tallies
WHERE counted <> 0
ORDER BY 2 DESC, COALESCE(CAST(c1 AS VARCHAR), '(none)')
LIMIT 10000;
