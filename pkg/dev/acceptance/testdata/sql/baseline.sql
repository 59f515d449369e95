-- {"queryType":"drops","view":"totals","groupBy":["topic"],"baseline":"expected","periods":3,"periodSeconds":3600}

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:09:59.5Z' LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T08:59:59.5Z' AND "timestamp" < '2026-01-15T09:09:59.5Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T09:59:59.5Z' AND "timestamp" < '2026-01-15T10:09:59.5Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T10:59:59.5Z' AND "timestamp" < '2026-01-15T11:09:59.5Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "topic" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T08:54:59.5Z' AND "timestamp" < '2026-01-15T09:09:59.5Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "topic" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T09:54:59.5Z' AND "timestamp" < '2026-01-15T10:09:59.5Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "topic" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T10:54:59.5Z' AND "timestamp" < '2026-01-15T11:09:59.5Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT at_ms / 60000 * 60000 AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "topic" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:54:59.5Z' AND "timestamp" < '2026-01-15T12:09:59.5Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) population
GROUP BY slice_ms, c1
LIMIT 250001;
