-- {"queryType":"lifecycle","view":"rows","filters":[{"field":"client","op":"=","values":["nobody"]}]}

SELECT 1 AS found FROM (
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "clientid" = $1
UNION ALL
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped', 'message.delivered', 'message_delivered', 'message.acked', 'message_acked') AND "from_clientid" = $2 AND NOT COALESCE("clientid" = $3, FALSE)
) scans WHERE TRUE LIMIT 1;
-- $1 = "nobody"
-- $2 = "nobody"
-- $3 = "nobody"

SELECT 1 AS found FROM (
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "clientid" = $1 AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
UNION ALL
SELECT "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped', 'message.delivered', 'message_delivered', 'message.acked', 'message_acked') AND "from_clientid" = $2 AND NOT COALESCE("clientid" = $3, FALSE) AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
) scans WHERE TRUE LIMIT 1;
-- $1 = "nobody"
-- $2 = "nobody"
-- $3 = "nobody"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "clientid" ~ $1
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "^(?:[\\u0009-\\u000A\\u000C-\\u000D ])*(?:[Nn][Oo][Bb][Oo][Dd][Yy]|(?:[^\\n]){0,2}[Oo][Bb][Oo][Dd][Yy]|[Nn](?:[^\\n]){0,2}[Bb][Oo][Dd][Yy]|[Oo][Nn][Bb][Oo][Dd][Yy]|[Nn](?:[Oo](?:[^\\n]){0,2}[Oo][Dd][Yy]|[Bb][Oo][Oo][Dd][Yy]|[Oo](?:[Bb](?:[^\\n]){0,2}[Dd][Yy]|[Oo][Bb][Dd][Yy]|[Bb](?:[Oo](?:[^\\n]){0,2}[Yy]|[Dd][Oo][Yy]|[Oo](?:[Dd](?:[^\\n]){0,2}|[Yy][Dd])))))(?:[\\u0009-\\u000A\\u000C-\\u000D ])*$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' LIMIT 1;

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;

SELECT at_ms, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, CASE WHEN is_flagged THEN 1 ELSE 0 END AS flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "clientid" AS c2, "username" AS c3, CASE WHEN "event" IN ('client.connected', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') THEN "reason" WHEN "event" IN ('client.check_authn_complete', 'client.connack') THEN "reason_code" END AS c4, CASE WHEN "event" = 'client.disconnected' THEN CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'node_lost', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END END AS c5, "topic" AS c6, "qos" AS c7, "peername" AS c8, regexp_replace("peername", ':[0-9]+$', '') AS c9, "sockname" AS c10, "node" AS c11, "keepalive" AS c12, CAST("clean_start" AS VARCHAR) AS c13, CASE WHEN "event" IN ('client.check_authn_complete', 'client.connected', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') THEN "expiry_interval" WHEN "event" = 'client.connack' THEN ("expiry_interval" / 1000) END AS c14, "connected_at" AS c15, "disconnected_at" AS c16, CASE WHEN FALSE THEN 1 ELSE 0 END AS c17, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:08:00Z' AND "event" IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') AND "clientid" = $1
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1001;
-- $1 = "nobody"

SELECT at_ms, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, CASE WHEN is_flagged THEN 1 ELSE 0 END AS flagged
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, "clientid" AS c2, "username" AS c3, CASE WHEN "event" IN ('client.connected', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') THEN "reason" WHEN "event" IN ('client.check_authn_complete', 'client.connack') THEN "reason_code" END AS c4, CASE WHEN "event" = 'client.disconnected' THEN CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'node_lost', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END END AS c5, "topic" AS c6, "qos" AS c7, "peername" AS c8, regexp_replace("peername", ':[0-9]+$', '') AS c9, "sockname" AS c10, "node" AS c11, "keepalive" AS c12, CAST("clean_start" AS VARCHAR) AS c13, CASE WHEN "event" IN ('client.check_authn_complete', 'client.connected', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') THEN "expiry_interval" WHEN "event" = 'client.connack' THEN ("expiry_interval" / 1000) END AS c14, "connected_at" AS c15, "disconnected_at" AS c16, CASE WHEN FALSE THEN 1 ELSE 0 END AS c17, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T12:08:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') AND "clientid" = $1
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1001;
-- $1 = "nobody"

-- Edit as SQL
SELECT at_time AS "time", c1 AS "event", c2 AS "clientid", c3 AS "username", c4 AS "reason", c5 AS "class", c6 AS "topic", c7 AS "qos", c8 AS "peername", c9 AS "ip", c10 AS "sockname", c11 AS "node", c12 AS "keepalive", c13 AS "clean_start", c14 AS "expiry_interval", c15 AS "connected_at", c16 AS "disconnected_at"
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN "event" = 'client_check_authn_complete' THEN 'client.check_authn_complete' WHEN "event" = 'client_connected' THEN 'client.connected' WHEN "event" = 'client_connack' THEN 'client.connack' WHEN "event" = 'session_subscribed' THEN 'session.subscribed' WHEN "event" = 'session_unsubscribed' THEN 'session.unsubscribed' WHEN "event" = 'client_disconnected' THEN 'client.disconnected' ELSE "event" END AS c1, "clientid" AS c2, "username" AS c3, CASE WHEN "event" IN ('client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected') THEN "reason" WHEN "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connack', 'client_connack') THEN "reason_code" END AS c4, CASE WHEN "event" IN ('client.disconnected', 'client_disconnected') THEN CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'node_lost', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END END AS c5, "topic" AS c6, "qos" AS c7, "peername" AS c8, regexp_replace("peername", ':[0-9]+$', '') AS c9, "sockname" AS c10, "node" AS c11, "keepalive" AS c12, CAST("clean_start" AS VARCHAR) AS c13, CASE WHEN "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connected', 'client_connected', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected') THEN "expiry_interval" WHEN "event" IN ('client.connack', 'client_connack') THEN ("expiry_interval" / 1000) END AS c14, "connected_at" AS c15, "disconnected_at" AS c16, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('client.check_authn_complete', 'client_check_authn_complete', 'client.connected', 'client_connected', 'client.connack', 'client_connack', 'session.subscribed', 'session_subscribed', 'session.unsubscribed', 'session_unsubscribed', 'client.disconnected', 'client_disconnected') AND "clientid" = 'nobody'
) population
WHERE is_counted
ORDER BY at_time DESC
LIMIT 1000;
