-- {"queryType":"sessions","view":"totals","groupBy":["username"],"filters":[{"field":"clientid","op":"prefix","values":["keep"]}],"lookbackSeconds":60}

-- Not sent: sessions, subscriptions and properties come from the plugin's memory of these rows.
SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected');

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) / 60000 * 60000 AS slice_ms, CAST(count("timestamp") AS BIGINT) AS all_rows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2261-12-31T23:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
GROUP BY 1
LIMIT 50000001;

SELECT CAST("timestamp" AS BIGINT) / 60000 * 60000 AS slice_ms, CAST(count("timestamp") AS BIGINT) AS all_rows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:59:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
GROUP BY 1
LIMIT 50000001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' LIMIT 1;

SELECT CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN 8 WHEN "event" IN ('session.subscribed', 'session_subscribed') THEN 2 ELSE 4 END AS kind, "clientid" AS client, "connected_at" AS stamp_ms, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed') THEN "topic" END AS detail, "peername" AS c1, "node" AS c2, CAST("client_attrs" AS VARCHAR) AS c3, "username" AS c4, "sockname" AS c5, CAST(NULL AS BIGINT) AS c6, "keepalive" AS c7, CAST("clean_start" AS VARCHAR) AS c8, "expiry_interval" AS c9, "qos" AS c10
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:56:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' AND "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected')
LIMIT 250975;

SELECT min(CASE WHEN NOT is_login THEN at_ms END) AS first_ms, max(CASE WHEN NOT is_login THEN at_ms END) AS last_ms, max(CASE WHEN timed_out IS NULL THEN at_ms END) AS seen_ms, CAST(0 AS BIGINT) AS slice_ms, c1
FROM (
SELECT "clientid" AS timed_out, CAST("timestamp" AS BIGINT) AS timeout_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-14T00:00:00Z' AND "timestamp" < '2026-01-15T00:00:01Z' AND "event" IN ('client.disconnected', 'client_disconnected') AND "reason" = $1
) timeouts RIGHT JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') AS is_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-14T00:00:00Z' AND "timestamp" < '2026-01-15T00:00:00Z' AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack', 'client.ping', 'client_ping', 'client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete', 'session.subscribed', 'session_subscribed', 'message.publish', 'message_publish', 'message.dropped', 'message_dropped', 'message.acked', 'message_acked', 'session.unsubscribed', 'session_unsubscribed') AND "clientid" <> '' AND NOT COALESCE("event" IN ('message.publish', 'message_publish', 'message.dropped', 'message_dropped') AND NOT COALESCE("peername" <> '', FALSE), FALSE)
) activity ON timed_out = c1 AND NOT is_login AND timeout_ms >= at_ms AND timeout_ms < at_ms + 1000
GROUP BY c1
LIMIT 50000001;
-- $1 = "keepalive_timeout"

SELECT min(CASE WHEN NOT is_login THEN at_ms END) AS first_ms, max(CASE WHEN NOT is_login THEN at_ms END) AS last_ms, max(CASE WHEN timed_out IS NULL THEN at_ms END) AS seen_ms, CAST(0 AS BIGINT) AS slice_ms, c1
FROM (
SELECT "clientid" AS timed_out, CAST("timestamp" AS BIGINT) AS timeout_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T00:00:00Z' AND "timestamp" < '2026-01-15T11:59:01Z' AND "event" IN ('client.disconnected', 'client_disconnected') AND "reason" = $1
) timeouts RIGHT JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') AS is_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T00:00:00Z' AND "timestamp" < '2026-01-15T11:59:00Z' AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack', 'client.ping', 'client_ping', 'client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete', 'session.subscribed', 'session_subscribed', 'message.publish', 'message_publish', 'message.dropped', 'message_dropped', 'message.acked', 'message_acked', 'session.unsubscribed', 'session_unsubscribed') AND "clientid" <> '' AND NOT COALESCE("event" IN ('message.publish', 'message_publish', 'message.dropped', 'message_dropped') AND NOT COALESCE("peername" <> '', FALSE), FALSE)
) activity ON timed_out = c1 AND NOT is_login AND timeout_ms >= at_ms AND timeout_ms < at_ms + 1000
GROUP BY c1
LIMIT 50000001;
-- $1 = "keepalive_timeout"

SELECT min(CASE WHEN NOT is_login THEN at_ms END) AS first_ms, max(CASE WHEN NOT is_login THEN at_ms END) AS last_ms, max(CASE WHEN timed_out IS NULL THEN at_ms END) AS seen_ms, at_ms / 60000 * 60000 AS slice_ms, c1
FROM (
SELECT "clientid" AS timed_out, CAST("timestamp" AS BIGINT) AS timeout_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:59:00Z' AND "timestamp" < '2026-01-15T12:00:01Z' AND "event" IN ('client.disconnected', 'client_disconnected') AND "reason" = $1
) timeouts RIGHT JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') AS is_login
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:59:00Z' AND "timestamp" < '2026-01-15T12:00:00Z' AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack', 'client.ping', 'client_ping', 'client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete', 'session.subscribed', 'session_subscribed', 'message.publish', 'message_publish', 'message.dropped', 'message_dropped', 'message.acked', 'message_acked', 'session.unsubscribed', 'session_unsubscribed') AND "clientid" <> '' AND NOT COALESCE("event" IN ('message.publish', 'message_publish', 'message.dropped', 'message_dropped') AND NOT COALESCE("peername" <> '', FALSE), FALSE)
) activity ON timed_out = c1 AND NOT is_login AND timeout_ms >= at_ms AND timeout_ms < at_ms + 1000
GROUP BY slice_ms, c1
LIMIT 50000001;
-- $1 = "keepalive_timeout"
