-- {"queryType":"events","view":"totals","groupBy":["event","node"]}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "node" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.ping'))
) population
GROUP BY slice_ms, c1, c2
LIMIT 250001;

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

-- Edit as SQL
SELECT CAST(c1 AS VARCHAR) AS "event", CAST(c2 AS VARCHAR) AS "node", COALESCE(counted, 0) AS "count"
FROM (
SELECT CAST($__from AS BIGINT) AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" = 'client_check_authn_complete' THEN 'client.check_authn_complete' WHEN "event" = 'client_connected' THEN 'client.connected' WHEN "event" = 'client_connack' THEN 'client.connack' WHEN "event" IN ('client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 'client.check_authz_complete' WHEN "event" = 'session_subscribed' THEN 'session.subscribed' WHEN "event" = 'message_publish' THEN 'message.publish' WHEN "event" = 'message_dropped' THEN 'message.dropped' WHEN "event" IN ('delivery_dropped', 'message.delivery_dropped') THEN 'delivery.dropped' WHEN "event" = 'message_delivered' THEN 'message.delivered' WHEN "event" = 'message_acked' THEN 'message.acked' WHEN "event" = 'session_unsubscribed' THEN 'session.unsubscribed' WHEN "event" = 'client_disconnected' THEN 'client.disconnected' ELSE "event" END AS c1, "node" AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND ("event" IS NULL OR "event" NOT IN ('client.ping', 'client_ping'))
) population
GROUP BY slice_ms, c1, c2
) tallies
WHERE counted <> 0
ORDER BY 3 DESC, COALESCE(CAST(c1 AS VARCHAR), '(none)'), COALESCE(CAST(c2 AS VARCHAR), '(none)')
LIMIT 10000;
