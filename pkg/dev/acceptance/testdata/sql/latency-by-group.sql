-- {"queryType":"latency","view":"totals","table":"mqtt_audit_logs","groupBy":["publisher"],"stage":"total"}

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "mqtt_audit_logs" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

SELECT slice_ms, c1, c2, CAST(sum(counted) AS BIGINT) AS counted, CAST(sum(others) AS BIGINT) AS others, CAST(sum(flagged) AS BIGINT) AS flagged, min(CASE WHEN reached * 100 >= measured * 50 THEN sample END) AS statistic, min(CASE WHEN reached * 100 >= measured * 95 THEN sample END) AS p95, min(CASE WHEN reached * 100 >= measured * 99 THEN sample END) AS p99
FROM (
SELECT slice_ms, c1, c2, sample, counted, others, flagged,
sum(counted) OVER (PARTITION BY slice_ms, c1, c2 ORDER BY sample) AS reached, sum(counted) OVER (PARTITION BY slice_ms, c1, c2) AS measured
FROM (
SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, c2, sample, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged
FROM (
SELECT at_time, at_ms, c1, c2, CASE WHEN at_ms < 1768478940000 THEN (first_ack_ms - publish_ms) END AS sample, CASE WHEN at_ms < 1768478940000 THEN (first_ack_ms - publish_ms) END IS NOT NULL AS is_counted, CASE WHEN at_ms < 1768478940000 THEN (first_ack_ms - publish_ms) END IS NULL AND NOT COALESCE(NOT COALESCE(at_ms < 1768478940000, FALSE), FALSE) AS is_other, CASE WHEN at_ms < 1768478940000 THEN (first_ack_ms - publish_ms) END < 0 AS is_flagged
FROM (
SELECT deliveries.*, publish_ms
FROM (
SELECT message, subscriber, to_timestamp_millis(first_ms) AS at_time, first_ms AS at_ms, v1 AS c1, CASE WHEN COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms OR v1_varies), FALSE) THEN message || ' ' || subscriber END AS c2, CASE WHEN ack_ms <= first_ms + 60000 THEN ack_ms END AS first_ack_ms
FROM (
SELECT "msg_id" AS message, "sub_clientid" AS subscriber, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms, min(CASE WHEN "event" = 'message.delivered' THEN "pub_clientid" END) AS v1, (min(CASE WHEN "event" = 'message.delivered' THEN "pub_clientid" END) <> max(CASE WHEN "event" = 'message.delivered' THEN "pub_clientid" END) OR count(CASE WHEN "event" = 'message.delivered' THEN "pub_clientid" END) NOT IN (0, count(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END))) AS v1_varies
FROM "mqtt_audit_logs"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.delivered', 'message.acked') AND ("event" = 'message.acked' OR "qos" > 0) AND "msg_id" IS NOT NULL AND "sub_clientid" IS NOT NULL
GROUP BY 1, 2
) pairs
WHERE first_ms < 1768479000000 AND (NOT COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms OR v1_varies), FALSE) AND first_ms >= 1768475400000 OR COALESCE((last_ms > first_ms + 60000 OR ack_ms < first_ms OR v1_varies), FALSE) AND last_ms >= 1768475400000)
) deliveries LEFT JOIN (
SELECT "msg_id" AS published, min(COALESCE(CAST(NULL AS BIGINT), CAST("timestamp" AS BIGINT))) AS publish_ms
FROM "mqtt_audit_logs"
WHERE "timestamp" >= '2026-01-14T11:10:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" = 'message.publish'
GROUP BY 1
) publishes ON published = message AND publish_ms >= at_ms - 86400000 AND publish_ms < at_ms + 60000
) received
) population
GROUP BY slice_ms, c1, c2, sample
) histogram
) ranked
GROUP BY slice_ms, c1, c2
LIMIT 250001;
