-- {"queryType":"ackRatio","view":"totals","measure":"deliveryRatio","groupBy":["subscriber"]}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT *
FROM (
SELECT at_time, at_ms, c1, counts AS is_counted, NOT COALESCE(counts, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, FALSE AS counts, "id" AS message, row_number() OVER (PARTITION BY CAST("timestamp" AS BIGINT), "id", "clientid" ORDER BY CAST("timestamp" AS BIGINT)) AS place
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'delivery.dropped' AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 AND "qos" > 0
) copies
WHERE place = 1 OR message IS NULL
) losses
WHERE at_ms < 1768478940000
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "loss"

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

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

-- Edit as SQL
SELECT CAST(c1 AS VARCHAR) AS "subscriber", CAST(counted AS DOUBLE PRECISION) / NULLIF((counted + others), 0) AS "deliveryRatio"
FROM (
SELECT CAST($__from AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT at_time, at_ms, c1, at_ms < CAST(date_part('epoch', now()) * 1000 AS BIGINT) - 60000 AND first_ack_ms IS NOT NULL AS is_counted, at_ms < CAST(date_part('epoch', now()) * 1000 AS BIGINT) - 60000 AND first_ack_ms IS NULL AS is_other, NOT COALESCE(at_ms < CAST(date_part('epoch', now()) * 1000 AS BIGINT) - 60000, FALSE) AS is_flagged
FROM (
SELECT at_time, at_ms, c1, message, subscriber, min(ack_ms) AS first_ack_ms
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "id" AS message, "clientid" AS subscriber, TRUE AS wanted, lag(CAST("timestamp" AS BIGINT)) OVER (PARTITION BY "id", "clientid" ORDER BY CAST("timestamp" AS BIGINT), "qos" DESC) AS previous_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom(-60s) AND "timestamp" < $__timeTo() AND "event" IN ('message.delivered', 'message_delivered') AND "qos" > 0 AND "id" IS NOT NULL AND "clientid" IS NOT NULL
) sends LEFT JOIN (
SELECT CAST("timestamp" AS BIGINT) AS ack_ms, "id" AS ack_message, "clientid" AS ack_subscriber
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo(60s) AND "event" IN ('message.acked', 'message_acked')
) acks ON ack_message = message AND ack_subscriber = subscriber AND ack_ms >= at_ms AND ack_ms <= at_ms + 60000
WHERE wanted AND at_ms >= $__from AND (previous_ms IS NULL OR previous_ms < at_ms - 60000)
GROUP BY at_time, at_ms, c1, message, subscriber
) deliveries
UNION ALL
SELECT *
FROM (
SELECT at_time, at_ms, c1, counts AS is_counted, NOT COALESCE(counts, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, FALSE AS counts, "id" AS message, row_number() OVER (PARTITION BY CAST("timestamp" AS BIGINT), "id", "clientid" ORDER BY CAST("timestamp" AS BIGINT)) AS place
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = 'loss' AND "qos" > 0
) copies
WHERE place = 1 OR message IS NULL
) losses
WHERE at_ms < CAST(date_part('epoch', now()) * 1000 AS BIGINT) - 60000
) population
GROUP BY slice_ms, c1
) tallies
WHERE (counted + others) > 0
ORDER BY 2, COALESCE(CAST(c1 AS VARCHAR), '(none)')
LIMIT 10000;
