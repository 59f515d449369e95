-- {"queryType":"pipeline","view":"rows"}

SELECT CASE WHEN at_ms >= 1768392000000 AND at_ms < 1768474800000 THEN at_ms / 3600000 * 3600000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-14T11:10:00Z' AND "timestamp" < '2026-01-15T11:10:00Z' AND "event" IN ('client.ping', 'message.transformation_failed', 'schema.validation_failed', 'message.publish')
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(max(CASE WHEN is_counted THEN at_ms END) AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" < '1971-01-01T00:00:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2169-11-13T00:00:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;
