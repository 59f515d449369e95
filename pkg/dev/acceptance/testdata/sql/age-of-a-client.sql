-- {"queryType":"pipeline","view":"totals","filters":[{"field":"client","op":"=","values":["slow-sub"]}]}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" < '1971-01-01T00:00:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" IS NOT NULL AND "timestamp" >= '2169-11-13T00:00:00Z' ORDER BY "timestamp" DESC LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM (
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "clientid" = $1 AND "timestamp" IS NOT NULL AND "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:00:00Z'
UNION ALL
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped', 'message.delivered', 'message_delivered', 'message.acked', 'message_acked') AND "from_clientid" = $2 AND NOT COALESCE("clientid" = $3, FALSE) AND "timestamp" IS NOT NULL AND "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:00:00Z'
) scans WHERE TRUE ORDER BY "timestamp" DESC LIMIT 1;
-- $1 = "slow-sub"
-- $2 = "slow-sub"
-- $3 = "slow-sub"

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM (
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "clientid" = $1 AND "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T12:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
UNION ALL
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped', 'message.delivered', 'message_delivered', 'message.acked', 'message_acked') AND "from_clientid" = $2 AND NOT COALESCE("clientid" = $3, FALSE) AND "timestamp" IS NOT NULL AND "timestamp" >= '2026-01-15T12:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) scans WHERE TRUE ORDER BY "timestamp" DESC LIMIT 1;
-- $1 = "slow-sub"
-- $2 = "slow-sub"
-- $3 = "slow-sub"
