-- {"queryType":"sessions","view":"totals","groupBy":["username"],"filters":[{"field":"clientid","op":"prefix","values":["keep"]}],"lookbackSeconds":60}

-- Not sent: 14 slices of this statement came from the cache.
SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" IN ('client.connected', 'client_connected', 'client.disconnected', 'client_disconnected') AS is_counted, NOT COALESCE("event" IN ('client.connected', 'client_connected', 'client.disconnected', 'client_disconnected'), FALSE) AS is_other, "event" IN ('client.connected', 'client_connected', 'client.disconnected', 'client_disconnected') AND NOT COALESCE("connected_at" > 0, FALSE) AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "clientid" ~ $1
) population
GROUP BY slice_ms;
-- $1 = "^keep(?:(?:[^\\n]|\\n))*$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" IN ('client.connected', 'client.disconnected') AS is_counted, NOT COALESCE("event" IN ('client.connected', 'client.disconnected'), FALSE) AS is_other, "event" IN ('client.connected', 'client.disconnected') AND NOT COALESCE("connected_at" > 0, FALSE) AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "clientid" ~ $1
) population
GROUP BY slice_ms
LIMIT 250001;
-- $1 = "^keep(?:(?:[^\\n]|\\n))*$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478100000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND ("event" IS NULL OR "event" NOT IN ('client.check_authn_complete', 'client.connected', 'client.connack', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.transformation_failed', 'schema.validation_failed', 'message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked', 'session.unsubscribed', 'client.disconnected', 'alarm.activated', 'alarm.deactivated'))
) population
GROUP BY slice_ms, c1
LIMIT 250001;

SELECT CASE WHEN counted <> 0 THEN 1 ELSE 0 END AS listed, CAST(sum(CASE WHEN counted <> 0 THEN 1 ELSE 0 END) OVER () AS BIGINT) AS all_listed, CAST(sum(CASE WHEN counted <> 0 AND NOT COALESCE(TRUE, FALSE) THEN 1 ELSE 0 END) OVER () AS BIGINT) AS all_too_few, CAST(sum(counted) OVER () AS BIGINT) AS all_counted, CAST(sum(others) OVER () AS BIGINT) AS all_others, CAST(sum(flagged) OVER () AS BIGINT) AS all_flagged, c1, counted, others, flagged, statistic
FROM (
SELECT CAST(0 AS BIGINT) AS slice_ms, c1, CAST(COALESCE(sum(counted), 0) AS BIGINT) AS counted, CAST(COALESCE(sum(others), 0) AS BIGINT) AS others, CAST(COALESCE(sum(flagged), 0) AS BIGINT) AS flagged, 0 AS statistic
FROM (
SELECT label_c1 AS c1, CASE WHEN during IN (1, 2) AND (reading % 2 = 1) THEN CASE WHEN opened_ms < 1768479000000 AND ended_ms >= 1768479000000 THEN 1 ELSE 0 END END AS counted, 0 AS others, CASE WHEN (in_range AND reading >= 2) THEN 1 ELSE 0 END AS flagged
FROM (
SELECT followed.*, CASE WHEN closed_ms < next_ms THEN closed_ms ELSE next_ms END AS ended_ms, CASE WHEN closed_ms IS NULL AND next_ms < 36028797018963967 THEN 2 ELSE 1 END AS during,
CASE WHEN next_basis > 1 THEN 0 WHEN left_cleanly THEN 4 ELSE 3 END AS afterwards,
COALESCE(opened_ms < 1768479000000 AND COALESCE(closed_ms, next_ms) >= 1768475400000 AND NOT (closed_ms IS NULL AND next_basis = 1 AND next_ms <= opened_ms), FALSE) AS in_range
FROM (
SELECT ordered.*, next_up / 4 AS next_ms, next_up % 4 AS next_basis
FROM (
SELECT judged.*, COALESCE(lead(opened_ms * 4 + basis) OVER (PARTITION BY client
ORDER BY CASE WHEN basis = 0 THEN start_ms ELSE opened_ms END, basis = 1, COALESCE(closed_ms, 36028797018963967), peer), 144115188075855868) AS next_up
FROM (
SELECT client AS client, start_ms AS start_ms, peer AS peer, CASE WHEN connect_ms IS NOT NULL THEN 0 WHEN start_ms IS NOT NULL THEN 1 ELSE 2 END AS basis, CASE WHEN closed_ms < COALESCE(connect_ms, start_ms, closed_ms) THEN closed_ms ELSE COALESCE(connect_ms, start_ms, closed_ms) END AS opened_ms, closed_ms AS closed_ms, clean_ms = closed_ms AS left_cleanly, end_reason AS end_reason, end_class AS end_class, asked_keepalive AS asked_keepalive, CAST(NULL AS BIGINT) AS unannounced_ms, CAST(0 AS BIGINT) AS wanted_logins, connects AS connects, disconnects AS disconnects, takeovers AS takeovers, label_c1 AS label_c1, reading AS reading, seen_ms AS seen_ms
FROM (
SELECT client, start_ms, peer,
min(CASE WHEN NOT is_end THEN at_ms END) AS connect_ms,
min(CASE WHEN is_end THEN at_ms END) AS closed_ms,
min(CASE WHEN is_clean THEN at_ms END) AS clean_ms,
NULLIF(substr(min(CASE WHEN is_end THEN (CAST(at_ms + 1000000000000000 AS VARCHAR) || why) END), 17), '') AS end_reason,
NULLIF(substr(min(CASE WHEN is_end THEN (CAST(at_ms + 1000000000000000 AS VARCHAR) || why_class) END), 17), '') AS end_class,
(min(CASE WHEN is_end THEN reading END) % 2 = 1) AS end_wanted,
min(CASE WHEN NOT is_end THEN asked_keepalive END) AS asked_keepalive,
max(CASE WHEN NOT is_end OR is_clean THEN at_ms END) AS seen_ms,
CAST(sum(CASE WHEN NOT is_end AND at_ms >= 1768475400000 THEN 1 ELSE 0 END) AS BIGINT) AS connects,
CAST(sum(CASE WHEN is_end AND at_ms >= 1768475400000 THEN 1 ELSE 0 END) AS BIGINT) AS disconnects,
CAST(sum(CASE WHEN is_takeover AND at_ms >= 1768475400000 THEN 1 ELSE 0 END) AS BIGINT) AS takeovers,
CASE WHEN min(CASE WHEN NOT is_end THEN at_ms END) IS NULL THEN min(CASE WHEN is_end THEN label_c1 END) ELSE min(CASE WHEN NOT is_end THEN label_c1 END) END AS label_c1,
CASE WHEN min(CASE WHEN NOT is_end THEN at_ms END) IS NULL THEN min(CASE WHEN is_end THEN reading END) ELSE min(CASE WHEN NOT is_end THEN reading END) END AS reading
FROM (
SELECT connections.*, COALESCE(stamp_ms, at_ms) AS start_ms
FROM (
SELECT "clientid" AS client, CASE WHEN TRUE THEN 1 ELSE 0 END AS reading, CAST("username" AS VARCHAR) AS label_c1, CAST("timestamp" AS BIGINT) AS at_ms, "event" = 'client.disconnected' AS is_end, COALESCE("peername", '') AS peer, CASE WHEN "connected_at" > 0 THEN "connected_at" END AS stamp_ms, "keepalive" AS asked_keepalive, COALESCE("reason", '') AS why, COALESCE(CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END, '') AS why_class, "event" = 'client.disconnected' AND CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END = $1 AS is_clean, "event" = 'client.disconnected' AND CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END = $2 AS is_takeover
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.connected', 'client.disconnected') AND "clientid" <> '' AND "clientid" ~ $3
) connections
) started
GROUP BY client, start_ms, peer
) paired
UNION ALL
SELECT client AS client, CAST(NULL AS BIGINT) AS start_ms, '' AS peer, 3 AS basis, opened_ms AS opened_ms, CAST(NULL AS BIGINT) AS closed_ms, FALSE AS left_cleanly, CAST(NULL AS VARCHAR) AS end_reason, CAST(NULL AS VARCHAR) AS end_class, CAST(NULL AS BIGINT) AS asked_keepalive, unannounced_ms AS unannounced_ms, wanted_logins AS wanted_logins, CAST(0 AS BIGINT) AS connects, CAST(0 AS BIGINT) AS disconnects, CAST(0 AS BIGINT) AS takeovers, label_c1 AS label_c1, reading AS reading, seen_ms AS seen_ms
FROM (
SELECT client, seen_ms, wanted_logins, CASE WHEN NOT COALESCE(first_ms + 1000 >= first_connect_ms, FALSE) THEN first_ms END AS unannounced_ms, CASE WHEN first_connect_ms IS NULL AND first_ms <= last_end_ms + 1000 AND last_ms > last_end_ms + 1000 THEN last_ms WHEN NOT COALESCE(first_ms + 1000 >= first_connect_ms, FALSE) AND NOT COALESCE(first_start_ms <= first_ms AND first_ms <= first_end_ms + 1000 OR last_start_ms <= first_ms AND first_ms <= last_end_ms + 1000, FALSE) THEN first_ms END AS opened_ms, CASE WHEN first_connect_ms IS NULL AND first_ms <= last_end_ms + 1000 AND last_ms > last_end_ms + 1000 THEN latest_label_c1 ELSE earliest_label_c1 END AS label_c1, CASE WHEN first_connect_ms IS NULL AND first_ms <= last_end_ms + 1000 AND last_ms > last_end_ms + 1000 THEN latest_reading ELSE earliest_reading END AS reading
FROM (
SELECT client,
min(first_ms) AS first_ms,
max(last_ms) AS last_ms,
min(first_connect_ms) AS first_connect_ms,
min(first_end_ms) AS first_end_ms,
max(last_end_ms) AS last_end_ms,
min(first_start_ms) AS first_start_ms,
max(last_start_ms) AS last_start_ms,
max(seen_ms) AS seen_ms,
max(wanted_logins) AS wanted_logins,
3 - min((1000000000000000 + reading / 2 * CAST(100000000000000 AS BIGINT) + first_ms) * 4 + 3 - reading) % 4 AS earliest_reading,
substr(NULLIF(substr(min((CAST((1000000000000000 + reading / 2 * CAST(100000000000000 AS BIGINT) + first_ms) * 4 + 3 - reading AS VARCHAR) || COALESCE('+' || label_c1, ''))), 17), ''), 2) AS earliest_label_c1,
3 - min((1000000000000000 + reading / 2 * CAST(100000000000000 AS BIGINT) + 90000000000000 - last_ms) * 4 + 3 - reading) % 4 AS latest_reading,
substr(NULLIF(substr(min((CAST((1000000000000000 + reading / 2 * CAST(100000000000000 AS BIGINT) + 90000000000000 - last_ms) * 4 + 3 - reading AS VARCHAR) || COALESCE('+' || label_c1, ''))), 17), ''), 2) AS latest_label_c1
FROM (
SELECT c1 AS client, c2 AS reading, CAST(c3 AS VARCHAR) AS label_c1, min(CASE WHEN shows = 0 THEN at_ms END) AS first_ms, max(CASE WHEN shows = 0 THEN at_ms END) AS last_ms, min(CASE WHEN shows = 3 THEN at_ms END) AS first_connect_ms, min(CASE WHEN shows = 4 THEN at_ms END) AS first_end_ms, max(CASE WHEN shows = 4 THEN at_ms END) AS last_end_ms, min(CASE WHEN shows = 4 THEN began_ms END) AS first_start_ms, max(CASE WHEN shows = 4 THEN began_ms END) AS last_start_ms, max(CASE WHEN shows < 3 THEN at_ms END) AS seen_ms, max(CASE WHEN shows = 1 THEN CASE WHEN (c2 % 2 = 1) THEN 1 ELSE 0 END END) AS wanted_logins
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "clientid" AS c1, CASE WHEN TRUE THEN 1 ELSE 0 END AS c2, "username" AS c3, CASE WHEN "event" = 'client.connected' THEN 3 WHEN "event" = 'client.disconnected' THEN 4 WHEN "event" IN ('message.publish', 'message.dropped') AND NOT COALESCE("peername" <> '', FALSE) THEN 2 ELSE 0 END AS shows, CASE WHEN "event" = 'client.disconnected' THEN CASE WHEN "connected_at" BETWEEN 1 AND CAST("timestamp" AS BIGINT) THEN "connected_at" ELSE CAST("timestamp" AS BIGINT) END END AS began_ms
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('client.connected', 'client.ping', 'client.check_authz_complete', 'session.subscribed', 'message.publish', 'message.dropped', 'message.acked', 'session.unsubscribed', 'client.disconnected') AND "clientid" <> '' AND "clientid" ~ $4
) activity
GROUP BY c1, c2, c3
) grouped
GROUP BY client
) landmarks
) activities
) judged
WHERE opened_ms IS NOT NULL
) ordered
) followed
) sessions
) weighed
GROUP BY slice_ms, c1
) tallies
ORDER BY listed DESC, counted DESC, COALESCE(CAST(c1 AS VARCHAR), '(none)')
LIMIT 10000;
-- $1 = "clean"
-- $2 = "replaced"
-- $3 = "^keep(?:(?:[^\\n]|\\n))*$"
-- $4 = "^keep(?:(?:[^\\n]|\\n))*$"

SELECT CAST("timestamp" AS BIGINT) AS at_ms FROM "emqx_full_link_events" WHERE "timestamp" >= '1970-01-01T00:00:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' LIMIT 1;

SELECT at_ms / 60000 * 60000 AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, "event" IN ('client.connected', 'client.disconnected') AS is_counted, NOT COALESCE("event" IN ('client.connected', 'client.disconnected'), FALSE) AS is_other, "event" IN ('client.connected', 'client.disconnected') AND NOT COALESCE("connected_at" > 0, FALSE) AS is_flagged
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:59:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "clientid" ~ $1
) population
GROUP BY slice_ms
LIMIT 250001;
-- $1 = "^keep(?:(?:[^\\n]|\\n))*$"
