-- {"queryType":"drops","view":"totals","groupBy":["client.username"],"filters":[{"field":"publisher","op":"prefix","values":["queue"]}],"lookbackSeconds":60}

-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.
SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected');

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT "clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'message.dropped' AND "clientid" ~ $1 AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
UNION ALL
SELECT "clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'delivery.dropped' AND "from_clientid" ~ $2 AND NOT COALESCE("event" = 'message.dropped' AND "clientid" ~ $3, FALSE) AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) scans
WHERE TRUE
) population
GROUP BY slice_ms, c1
LIMIT 4000001;
-- $1 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $2 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $3 = "^queue(?:(?:[^\\n]|\\n))*$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, c2, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CAST("timestamp" AS BIGINT) AS c2, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT "clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'message.dropped' AND "clientid" ~ $1 AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
UNION ALL
SELECT "clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'delivery.dropped' AND "from_clientid" ~ $2 AND NOT COALESCE("event" = 'message.dropped' AND "clientid" ~ $3, FALSE) AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) scans
WHERE TRUE
) population
WHERE c1 = $4
GROUP BY slice_ms, c1, c2
LIMIT 4000001;
-- $1 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $2 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $3 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $4 = "queuefull-sub"

SELECT CAST("timestamp" AS BIGINT) / 60000 * 60000 AS slice_ms, CAST(count("timestamp") AS BIGINT) AS all_rows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2261-12-31T23:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
GROUP BY 1
LIMIT 50000001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:56:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
LIMIT 250975;

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;
