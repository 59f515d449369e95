-- {"queryType":"denials","view":"totals","measure":"perClient"}

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(count(DISTINCT CASE WHEN is_counted THEN c1 END) AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) population
LIMIT 250001;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, c2, c3, c4, CAST(count(at_time) AS BIGINT) AS counted
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "reason" AS c2, "action" AS c3, "result" AS c4
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) population
GROUP BY slice_ms, c1, c2, c3, c4
LIMIT 250001;
