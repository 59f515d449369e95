-- {"queryType":"drops","view":"rows","filters":[{"field":"topic","op":"contains","values":["50%"]},{"field":"qos","op":"\u003e","values":["0"]}]}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' LIMIT 1;

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

SELECT at_ms, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, CASE WHEN is_flagged THEN 1 ELSE 0 END AS flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "clientid" AS c2, "username" AS c3, "reason" AS c4, CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END AS c5, "topic" AS c6, "qos" AS c7, "id" AS c8, CASE WHEN "event" = 'message.dropped' THEN "clientid" WHEN "event" = 'delivery.dropped' THEN "from_clientid" END AS c9, CASE WHEN "event" = 'message.dropped' THEN "username" WHEN "event" = 'delivery.dropped' THEN "from_username" END AS c10, CASE WHEN "event" = 'delivery.dropped' THEN "clientid" END AS c11, "peername" AS c12, regexp_replace("peername", ':[0-9]+$', '') AS c13, "node" AS c14, CASE WHEN FALSE THEN 1 ELSE 0 END AS c15, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:08:00Z' AND "event" IN ('message.dropped', 'delivery.dropped') AND "topic" LIKE $1 AND "qos" > 0
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1001;
-- $1 = "%50\\%%"

SELECT at_ms, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, CASE WHEN is_flagged THEN 1 ELSE 0 END AS flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "clientid" AS c2, "username" AS c3, "reason" AS c4, CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END AS c5, "topic" AS c6, "qos" AS c7, "id" AS c8, CASE WHEN "event" = 'message.dropped' THEN "clientid" WHEN "event" = 'delivery.dropped' THEN "from_clientid" END AS c9, CASE WHEN "event" = 'message.dropped' THEN "username" WHEN "event" = 'delivery.dropped' THEN "from_username" END AS c10, CASE WHEN "event" = 'delivery.dropped' THEN "clientid" END AS c11, "peername" AS c12, regexp_replace("peername", ':[0-9]+$', '') AS c13, "node" AS c14, CASE WHEN FALSE THEN 1 ELSE 0 END AS c15, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T12:08:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped') AND "topic" LIKE $1 AND "qos" > 0
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1001;
-- $1 = "%50\\%%"

-- Edit as SQL
SELECT at_time AS "time", c1 AS "event", c2 AS "clientid", c3 AS "username", c4 AS "reason", c5 AS "class", c6 AS "topic", c7 AS "qos", c8 AS "msg_id", c9 AS "publisher", c10 AS "publisher_username", c11 AS "subscriber", c12 AS "peername", c13 AS "ip", c14 AS "node"
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" = 'message_dropped' THEN 'message.dropped' WHEN "event" IN ('delivery_dropped', 'message.delivery_dropped') THEN 'delivery.dropped' ELSE "event" END AS c1, "clientid" AS c2, "username" AS c3, "reason" AS c4, CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END AS c5, "topic" AS c6, "qos" AS c7, "id" AS c8, CASE WHEN "event" IN ('message.dropped', 'message_dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN "from_clientid" END AS c9, CASE WHEN "event" IN ('message.dropped', 'message_dropped') THEN "username" WHEN "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN "from_username" END AS c10, CASE WHEN "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN "clientid" END AS c11, "peername" AS c12, regexp_replace("peername", ':[0-9]+$', '') AS c13, "node" AS c14, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('message.dropped', 'message_dropped', 'delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') AND "topic" LIKE E'%50\\%%' AND "qos" > 0
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1000;
