-- {"queryType":"sessions","view":"totals","groupBy":["username"],"filters":[{"field":"clientid","op":"prefix","values":["keep"]}],"lookbackSeconds":60}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, at_ms, c1, c2, c3, c4, c5, c6, c7, c8
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CASE WHEN TRUE THEN 1 ELSE 0 END AS c2, "username" AS c3, CASE WHEN "event" IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END AS c4, "peername" AS c5, "reason" AS c6, "keepalive" AS c7, "connected_at" AS c8
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:01Z' AND "event" IN ('client.connected', 'client_connected', 'client.disconnected', 'client_disconnected') AND "clientid" <> '' AND "clientid" ~ $1
) connections
LIMIT 250001;
-- $1 = "^keep(?:(?:[^\\n]|\\n))*$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" NOT IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connected', 'client_connected', 'client.connack', 'client_connack', 'client.ping', 'client_ping', 'client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete', 'session.subscribed', 'session_subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message_publish', 'message.dropped', 'message_dropped', 'delivery.dropped', 'delivery_dropped', 'message.delivery_dropped', 'message.delivered', 'message_delivered', 'message.acked', 'message_acked', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected', 'alarm.activated', 'alarm.deactivated')
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' LIMIT 1;

SELECT at_ms / 300000 * 300000 AS slice_ms, c1, c2, c3, shows, CAST(min(at_time) AS BIGINT) AS first_ms, CAST(max(at_time) AS BIGINT) AS last_ms
FROM (
SELECT "clientid" AS timed_out, CAST("timestamp" AS BIGINT) AS timeout_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:01Z' AND "event" IN ('client.disconnected', 'client_disconnected') AND "clientid" <> '' AND "clientid" ~ $1 AND "reason" = $2
) timeouts RIGHT JOIN (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CASE WHEN TRUE THEN 1 ELSE 0 END AS c2, "username" AS c3, CASE WHEN "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') THEN 1 WHEN "event" IN ('message.publish', 'message_publish', 'message.dropped', 'message_dropped') AND NOT COALESCE("peername" <> '', FALSE) THEN 2 ELSE 0 END AS shows
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack', 'client.ping', 'client_ping', 'client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete', 'session.subscribed', 'session_subscribed', 'message.publish', 'message_publish', 'message.dropped', 'message_dropped', 'message.acked', 'message_acked', 'session.unsubscribed', 'session_unsubscribed') AND "clientid" <> '' AND "clientid" ~ $3
) activity ON timed_out = c1 AND shows <> 1 AND timeout_ms >= at_ms AND timeout_ms < at_ms + 1000
WHERE timed_out IS NULL
GROUP BY slice_ms, c1, c2, c3, shows
LIMIT 250001;
-- $1 = "^keep(?:(?:[^\\n]|\\n))*$"
-- $2 = "keepalive_timeout"
-- $3 = "^keep(?:(?:[^\\n]|\\n))*$"
