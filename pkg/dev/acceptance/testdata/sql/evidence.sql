-- {"queryType":"trace","view":"evidence","filters":[{"field":"subscriber","op":"=","values":["noack-never"]}],"limit":2}

SELECT "clientid" AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CAST("timestamp" AS BIGINT)) AS last_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:27:49.479Z' AND "event" = 'message.delivered' AND "id" IN ($1, $2) AND "publish_received_at" < CAST("timestamp" AS BIGINT) - 20
GROUP BY 1
LIMIT 1001;
-- $1 = "0006486BEF0B9B4BF46C00001642000D"
-- $2 = "0006486BEF0B92DAF46C00001642000C"

SELECT "clientid" AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CAST("timestamp" AS BIGINT)) AS last_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:57:49.479Z' AND "event" = 'message.delivered' AND "id" IN ($1, $2) AND "publish_received_at" < CAST("timestamp" AS BIGINT) - 20
GROUP BY 1
LIMIT 1001;
-- $1 = "0006486BEF0B9B4BF46C00001642000D"
-- $2 = "0006486BEF0B92DAF46C00001642000C"

SELECT CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS client, "reason" AS why
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:57:49.478Z' AND "timestamp" < '2026-01-16T11:57:49.479Z' AND "event" = 'client.disconnected' AND "clientid" = $1
LIMIT 250001;
-- $1 = "noack-never"

SELECT CAST(sum(spelled) AS BIGINT) AS sampled, CAST(sum(CASE WHEN event_name IN ('client.check_authn_complete', 'client_check_authn_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_1, CAST(sum(CASE WHEN event_name IN ('client.connected', 'client_connected') THEN 1 ELSE 0 END) AS BIGINT) AS is_2, CAST(sum(CASE WHEN event_name IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END) AS BIGINT) AS is_4, CAST(sum(CASE WHEN event_name IN ('client.ping', 'client_ping') THEN 1 ELSE 0 END) AS BIGINT) AS is_8, CAST(sum(CASE WHEN event_name IN ('client.check_authz_complete', 'client_check_authz_complete', 'client.check_acl_complete', 'client_check_acl_complete') THEN 1 ELSE 0 END) AS BIGINT) AS is_16, CAST(sum(CASE WHEN event_name IN ('session.subscribed', 'session_subscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_32, CAST(sum(CASE WHEN event_name = 'message.transformation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_64, CAST(sum(CASE WHEN event_name = 'schema.validation_failed' THEN 1 ELSE 0 END) AS BIGINT) AS is_128, CAST(sum(CASE WHEN event_name IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END) AS BIGINT) AS is_256, CAST(sum(CASE WHEN event_name IN ('message.dropped', 'message_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_512, CAST(sum(CASE WHEN event_name IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') THEN 1 ELSE 0 END) AS BIGINT) AS is_1024, CAST(sum(CASE WHEN event_name IN ('message.delivered', 'message_delivered') THEN 1 ELSE 0 END) AS BIGINT) AS is_2048, CAST(sum(CASE WHEN event_name IN ('message.acked', 'message_acked') THEN 1 ELSE 0 END) AS BIGINT) AS is_4096, CAST(sum(CASE WHEN event_name IN ('session.unsubscribed', 'session_unsubscribed') THEN 1 ELSE 0 END) AS BIGINT) AS is_8192, CAST(sum(CASE WHEN event_name IN ('client.disconnected', 'client_disconnected') THEN 1 ELSE 0 END) AS BIGINT) AS is_16384, CAST(sum(CASE WHEN event_name = 'alarm.activated' THEN 1 ELSE 0 END) AS BIGINT) AS is_32768, CAST(sum(CASE WHEN event_name = 'alarm.deactivated' THEN 1 ELSE 0 END) AS BIGINT) AS is_65536 FROM (
SELECT event_name, count(event_name) AS spelled FROM (
SELECT COALESCE("event", '') AS event_name FROM "emqx_full_link_events" LIMIT 200000
) some_rows GROUP BY 1
) spellings LIMIT 1;

SELECT at_ms, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, CASE WHEN is_flagged THEN 1 ELSE 0 END AS flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "clientid" AS c2, "username" AS c3, "reason" AS c4, CASE WHEN "event" = 'client.disconnected' THEN CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'node_lost', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END END AS c5, "action" AS c6, "result" AS c7, "authz_source" AS c8, "topic" AS c9, "qos" AS c10, "id" AS c11, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS c12, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "username" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_username" END AS c13, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS c14, "peername" AS c15, regexp_replace("peername", ':[0-9]+$', '') AS c16, "sockname" AS c17, "node" AS c18, "connected_at" AS c19, "disconnected_at" AS c20, CASE WHEN FALSE THEN 1 ELSE 0 END AS c21, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT "action", "authz_source", "clientid", "connected_at", "disconnected_at", "event", "from_clientid", "from_username", "id", "node", "peername", "qos", "reason", "result", "sockname", "timestamp", "topic", "username" FROM "emqx_full_link_events" WHERE "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "timestamp" >= '2026-01-15T11:56:49.477Z' AND "timestamp" < '2026-01-15T11:58:49.481Z' AND "id" IN ($1, $2) AND ("event" IN ('message.publish', 'message.dropped') OR "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $3) AND "timestamp" >= '2026-01-15T11:56:49.477Z' AND "timestamp" < '2026-01-15T11:58:49.481Z' AND "event" IN ('client.check_authz_complete', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'client.disconnected')
UNION ALL
SELECT "action", "authz_source", "clientid", "connected_at", "disconnected_at", "event", "from_clientid", "from_username", "id", "node", "peername", "qos", "reason", "result", "sockname", "timestamp", "topic", "username" FROM "emqx_full_link_events" WHERE "event" = 'client.disconnected' AND "timestamp" >= '2026-01-15T11:57:50.746Z' AND "timestamp" < '2026-01-15T11:57:50.747Z' AND "clientid" = $4 AND "timestamp" >= '2026-01-15T11:56:49.477Z' AND "timestamp" < '2026-01-15T11:58:49.481Z' AND "event" IN ('client.check_authz_complete', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'client.disconnected')
) scans
WHERE TRUE
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 10001;
-- $1 = "0006486BEF0B92DAF46C00001642000C"
-- $2 = "0006486BEF0B9B4BF46C00001642000D"
-- $3 = "noack-never"
-- $4 = "noack-never"

SELECT instants, replay, published_as, message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,
max(published) OVER (PARTITION BY message) AS published_as
FROM (
SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
CAST(count(sent_at) AS BIGINT) AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published, CAST(count(DISTINCT sent_at) AS BIGINT) AS instants
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $1 THEN 1 ELSE 0 END AS wanted, "topic" AS topic_text, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS sender, "qos" AS qos_level, "publish_received_at" AS received_at,
CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END AS published_at, CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END AS sent_at, CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END AS acked_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END AS dropped_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END AS lost_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END AS why, CASE WHEN CASE WHEN "event" IN ('message.publish', 'message.dropped') AND COALESCE("peername", '') = '' THEN substr("id", 1, 16) >= lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 315360000000) * 1000)), 16, '0') AND substr("id", 1, 16) < lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 250) * 1000)), 16, '0') END THEN 1 ELSE 0 END AS will, CAST(NULL AS BIGINT) AS replay
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:27:49.479Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" IN ($3, $4) AND "id" IS NOT NULL
) message_rows
GROUP BY 1, 2, 3
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 3;
-- $1 = "noack-never"
-- $2 = "loss"
-- $3 = "0006486BEF0B9B4BF46C00001642000D"
-- $4 = "0006486BEF0B92DAF46C00001642000C"

SELECT instants, replay, published_as, message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,
max(published) OVER (PARTITION BY message) AS published_as
FROM (
SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
CAST(count(sent_at) AS BIGINT) AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published, CAST(count(DISTINCT sent_at) AS BIGINT) AS instants
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $1 THEN 1 ELSE 0 END AS wanted, "topic" AS topic_text, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS sender, "qos" AS qos_level, "publish_received_at" AS received_at,
CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END AS published_at, CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END AS sent_at, CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END AS acked_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END AS dropped_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END AS lost_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END AS why, CASE WHEN CASE WHEN "event" IN ('message.publish', 'message.dropped') AND COALESCE("peername", '') = '' THEN substr("id", 1, 16) >= lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 315360000000) * 1000)), 16, '0') AND substr("id", 1, 16) < lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 250) * 1000)), 16, '0') END THEN 1 ELSE 0 END AS will, CAST(NULL AS BIGINT) AS replay
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:57:49.479Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" IN ($3, $4) AND "id" IS NOT NULL
) message_rows
GROUP BY 1, 2, 3
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 3;
-- $1 = "noack-never"
-- $2 = "loss"
-- $3 = "0006486BEF0B9B4BF46C00001642000D"
-- $4 = "0006486BEF0B92DAF46C00001642000C"

SELECT message, max(first_ms) AS newest_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,
max(published) OVER (PARTITION BY message) AS published_as
FROM (
SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
CAST(count(sent_at) AS BIGINT) AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "timestamp" >= '2026-01-15T11:38:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' THEN 1 ELSE 0 END AS wanted, "topic" AS topic_text, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS sender, "qos" AS qos_level, "publish_received_at" AS received_at,
CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END AS published_at, CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END AS sent_at, CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END AS acked_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END AS dropped_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 THEN CAST("timestamp" AS BIGINT) END AS lost_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END AS why, CASE WHEN CASE WHEN "event" IN ('message.publish', 'message.dropped') AND COALESCE("peername", '') = '' THEN substr("id", 1, 16) >= lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 315360000000) * 1000)), 16, '0') AND substr("id", 1, 16) < lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 250) * 1000)), 16, '0') END THEN 1 ELSE 0 END AS will, CAST(NULL AS BIGINT) AS replay
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:37:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $2 AND "id" IS NOT NULL
) message_rows
GROUP BY 1, 2, 3
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
GROUP BY message
ORDER BY newest_ms DESC, message DESC
LIMIT 3;
-- $1 = "loss"
-- $2 = "noack-never"

SELECT message, max(first_ms) AS newest_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms,
max(published) OVER (PARTITION BY message) AS published_as
FROM (
SELECT message, subscriber, replay, min(at_ms) AS first_ms, max(wanted) AS is_wanted,
max(topic_text) AS topic_name, max(sender) AS publisher, max(qos_level) AS level, min(COALESCE(received_at, published_at)) AS origin_ms,
CAST(count(sent_at) AS BIGINT) AS sends, min(sent_at) AS first_send_ms, max(sent_at) AS last_send_ms, min(acked_at) AS ack_ms,
max(dropped_at) AS drop_ms, max(lost_at) AS loss_ms, COALESCE(max(CASE WHEN lost_at IS NOT NULL THEN why END), max(why)) AS drop_reason,
max(CASE WHEN published_at IS NOT NULL THEN will END) AS published
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "timestamp" >= '2026-01-15T12:08:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' THEN 1 ELSE 0 END AS wanted, "topic" AS topic_text, CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END AS sender, "qos" AS qos_level, "publish_received_at" AS received_at,
CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END AS published_at, CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END AS sent_at, CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END AS acked_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END AS dropped_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $1 THEN CAST("timestamp" AS BIGINT) END AS lost_at, CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END AS why, CASE WHEN CASE WHEN "event" IN ('message.publish', 'message.dropped') AND COALESCE("peername", '') = '' THEN substr("id", 1, 16) >= lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 315360000000) * 1000)), 16, '0') AND substr("id", 1, 16) < lpad(upper(to_hex((COALESCE("publish_received_at", CAST("timestamp" AS BIGINT)) - 250) * 1000)), 16, '0') END THEN 1 ELSE 0 END AS will, CAST(NULL AS BIGINT) AS replay
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T12:07:00Z' AND "timestamp" < '2026-01-15T12:11:00Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "clientid" = $2 AND "id" IS NOT NULL
) message_rows
GROUP BY 1, 2, 3
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
GROUP BY message
ORDER BY newest_ms DESC, message DESC
LIMIT 3;
-- $1 = "loss"
-- $2 = "noack-never"
