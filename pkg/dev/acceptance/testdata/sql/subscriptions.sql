-- {"queryType":"trace","filters":[{"field":"msg_id","op":"=","values":["0006486BEB998CDDF46C000003B00002"]}],"lookbackSeconds":60,"expectSubscribers":true}

SELECT "id" AS message, max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, COALESCE(max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END), min("publish_received_at")) AS published_ms, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "id" = $1 THEN 1 ELSE 0 END) - max(CASE WHEN "event" = 'message.dropped' THEN 1 ELSE 0 END) AS is_expected
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $2
GROUP BY 1
LIMIT 250001;
-- $1 = "0006486BEB998CDDF46C000003B00002"
-- $2 = "0006486BEB998CDDF46C000003B00002"

SELECT DISTINCT stored
FROM (
SELECT "topic" AS stored, regexp_replace("topic", '^[$](?:share/[^/]+|queue)/', '') AS bare
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:55:51.673Z' AND "timestamp" < '2026-01-15T11:56:51.674Z' AND "event" = 'session.subscribed'
) subscribes
WHERE split_part(bare, '/', 1) IN ($1, $2, $3, $4) AND split_part(bare, '/', 2) IN ($5, $6, $7, $8) AND split_part(bare, '/', 3) IN ($9, $10, $11, $12) AND split_part(bare, '/', 4) IN ($13, $14, $15) AND split_part(bare, '/', 5) IN ($16, $17, $18) AND split_part(bare, '/', 6) IN ($19, $20, $21) AND split_part(bare, '/', 7) IN ($22, $23, $24) AND split_part(bare, '/', 8) IN ($25, $26, $27)
LIMIT 250001;
-- $1 = ""
-- $2 = "#"
-- $3 = "+"
-- $4 = "factory"
-- $5 = ""
-- $6 = "#"
-- $7 = "+"
-- $8 = "normal"
-- $9 = ""
-- $10 = "#"
-- $11 = "+"
-- $12 = "q0"
-- $13 = ""
-- $14 = "#"
-- $15 = "+"
-- $16 = ""
-- $17 = "#"
-- $18 = "+"
-- $19 = ""
-- $20 = "#"
-- $21 = "+"
-- $22 = ""
-- $23 = "#"
-- $24 = "+"
-- $25 = ""
-- $26 = "#"
-- $27 = "+"

SELECT client, moment
FROM (
SELECT client, moment, CASE WHEN lead(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lead(CASE WHEN is_subscription = 0 THEN moment END) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) END AS next_moment
FROM (
SELECT pairs.*, previous_step = 1 AND NOT COALESCE(stamp > COALESCE(previous_stamp, previous_moment / 8), FALSE) AS is_paired
FROM (
SELECT events.*, lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_moment, lag(stamp) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_stamp, CASE WHEN lag(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) % 8 END AS previous_step
FROM (
SELECT pairs_first.*, previous_step_first = 1 AND NOT COALESCE(stamp > COALESCE(previous_stamp_first, previous_moment_first / 8), FALSE) AS is_paired_first
FROM (
SELECT events_first.*, lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_moment_first, lag(stamp) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_stamp_first, CASE WHEN lag(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) % 8 END AS previous_step_first
FROM (
SELECT "clientid" AS client, CASE WHEN "event" = 'client.connected' THEN 1 WHEN "event" = 'client.disconnected' THEN 5 END AS step, CASE WHEN "event" = 'client.connected' THEN "connected_at" WHEN "event" = 'client.disconnected' THEN "connected_at" END AS stamp, CASE WHEN "event" IN ('session.subscribed', 'session.unsubscribed') THEN 1 ELSE 0 END AS is_subscription, CAST("timestamp" AS BIGINT) * 8 + CASE WHEN "event" = 'client.connected' THEN 1 WHEN "event" = 'client.disconnected' THEN 5 END AS moment
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:55:51.673Z' AND "timestamp" < '2026-01-15T11:56:51.674Z' AND "event" IN ('client.connected', 'client.disconnected') AND "clientid" IS NOT NULL AND "clientid" = $1 AND NOT COALESCE("event" = 'client.disconnected' AND CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END = $2, FALSE)
) events_first
) pairs_first
WHERE NOT COALESCE(step = 5 AND (previous_step_first = 1 AND stamp < COALESCE(previous_stamp_first, previous_moment_first / 8 - 1000) OR previous_step_first = 5 AND COALESCE(stamp <= previous_stamp_first, moment = previous_moment_first)), FALSE)
) events
) pairs
WHERE NOT COALESCE(step = 5 AND (previous_step = 1 AND stamp < COALESCE(previous_stamp, previous_moment / 8 - 1000) OR previous_step = 5 AND COALESCE(stamp <= previous_stamp, moment = previous_moment)), FALSE)
) changes
) followed
WHERE NOT COALESCE(next_moment < 14147825693384, FALSE)
LIMIT 250001;
-- $1 = "normal-pub"
-- $2 = "replaced"

SELECT message, outcome, drop_reason, topic_name, publisher, subscriber, level, sends, first_ms, received_ms, first_send_ms, last_send_ms, ack_ms, drop_ms
FROM (
SELECT pairs.*, CASE WHEN ack_ms IS NOT NULL THEN 'acked' WHEN sends = 0 AND drop_ms IS NOT NULL THEN 'dropped' WHEN sends = 0 OR level IS NULL THEN 'unknown' WHEN level = 0 THEN 'sent' WHEN loss_ms >= last_send_ms THEN 'dropped' WHEN first_send_ms >= 1768478940000 THEN 'pending' ELSE 'unacked' END AS outcome,
count(subscriber) OVER (PARTITION BY message) AS subscribers, min(origin_ms) OVER (PARTITION BY message) AS received_ms
FROM (
SELECT "id" AS message, CASE WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "clientid" END AS subscriber, min(CAST("timestamp" AS BIGINT)) AS first_ms, max(CASE WHEN "id" = $1 THEN 1 ELSE 0 END) AS is_wanted,
max("topic") AS topic_name, max(CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN "clientid" WHEN "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') THEN "from_clientid" END) AS publisher, max("qos") AS level, min(COALESCE("publish_received_at", CASE WHEN "event" IN ('message.publish', 'message.dropped') THEN CAST("timestamp" AS BIGINT) END)) AS origin_ms,
CAST(sum(CASE WHEN "event" = 'message.delivered' THEN 1 ELSE 0 END) AS BIGINT) AS sends, min(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS first_send_ms, max(CASE WHEN "event" = 'message.delivered' THEN CAST("timestamp" AS BIGINT) END) AS last_send_ms, min(CASE WHEN "event" = 'message.acked' THEN CAST("timestamp" AS BIGINT) END) AS ack_ms,
max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN CAST("timestamp" AS BIGINT) END) AS drop_ms, max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $2 THEN CAST("timestamp" AS BIGINT) END) AS loss_ms, COALESCE(max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') AND CASE WHEN "reason" = 'no_subscribers' THEN 'unrouted' WHEN "reason" IN ('no_local', 'subscription_filter', 'packet_identifier_inuse') THEN 'intended' WHEN "reason" IS NOT NULL THEN 'loss' END = $3 THEN "reason" END), max(CASE WHEN "event" IN ('message.dropped', 'delivery.dropped') THEN "reason" END)) AS drop_reason
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('message.publish', 'message.dropped', 'delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $4 AND "id" IS NOT NULL
GROUP BY 1, 2
) pairs
) fates
WHERE is_wanted = 1 AND (subscriber IS NOT NULL OR drop_ms IS NOT NULL OR subscribers = 0) AND outcome IN ('acked', 'unacked', 'pending', 'sent', 'dropped', 'denied', 'notSent', 'unknown')
ORDER BY first_ms DESC, message DESC, subscriber DESC NULLS LAST
LIMIT 1001;
-- $1 = "0006486BEB998CDDF46C000003B00002"
-- $2 = "loss"
-- $3 = "loss"
-- $4 = "0006486BEB998CDDF46C000003B00002"

SELECT message_no, client, sure_filter, CAST(sum(CASE WHEN sure_filter IS NULL THEN 1 ELSE 0 END) OVER () AS BIGINT) AS unsure
FROM (
SELECT message_no, client, min(CASE WHEN is_sure = 1 THEN filter_no END) AS sure_filter
FROM (
SELECT clients.*, max(got) OVER (PARTITION BY message_no, filter_no) AS group_got, max(is_stranger) OVER (PARTITION BY message_no) AS stranger_got
FROM (
SELECT both_sides.*, max(is_reached) OVER (PARTITION BY message_no, client) AS got, min(is_reached) OVER (PARTITION BY message_no, client) AS is_stranger
FROM (
SELECT CAST(message_no AS BIGINT) AS message_no, client, CAST(filter_no AS BIGINT) AS filter_no, CASE WHEN is_shared = 1 THEN 1 ELSE 0 END AS is_shared, CASE WHEN began < earliest AND held_until > latest THEN 1 ELSE 0 END AS is_sure, CASE WHEN TRUE THEN 1 ELSE 0 END AS is_wanted, 0 AS is_reached
FROM (
SELECT subscriptions.*, CAST(CASE WHEN stored = $1 THEN 0 END AS BIGINT) AS own_filter
FROM (
SELECT client, stored, moment, began, held_until, gone_by
FROM (
SELECT client, stored, moment, held_until, gone_by, is_renewed, CASE WHEN is_renewal = 1 THEN lag(moment) OVER (ORDER BY client, stored, moment ROWS UNBOUNDED PRECEDING) ELSE moment END AS began
FROM (
SELECT client, stored, moment, held_until, gone_by, is_renewed, COALESCE(lag(is_renewed) OVER (ORDER BY client, stored, moment ROWS UNBOUNDED PRECEDING), 0) AS is_renewal
FROM (
SELECT client, stored, moment, CASE WHEN again < CASE WHEN doubt < session_end THEN doubt ELSE session_end END THEN again ELSE CASE WHEN doubt < session_end THEN doubt ELSE session_end END END AS held_until, CASE WHEN again < session_end THEN again ELSE session_end END AS gone_by, CASE WHEN again < CASE WHEN doubt < session_end THEN doubt ELSE session_end END AND again % 8 = 2 THEN 1 ELSE 0 END AS is_renewed
FROM (
SELECT client, stored, moment, step, session_end, doubt, CASE WHEN lead(client) OVER (ORDER BY client, stored, moment ROWS UNBOUNDED PRECEDING) = client AND lead(stored) OVER (ORDER BY client, stored, moment ROWS UNBOUNDED PRECEDING) = stored THEN lead(moment) OVER (ORDER BY client, stored, moment ROWS UNBOUNDED PRECEDING) ELSE 4611686018427387904 END AS again
FROM (
SELECT client, stored, moment, step, min(ends) OVER (PARTITION BY client ORDER BY moment DESC ROWS UNBOUNDED PRECEDING) AS session_end, min(may_end) OVER (PARTITION BY client ORDER BY moment DESC ROWS UNBOUNDED PRECEDING) AS doubt
FROM (
SELECT client, stored, moment, step, CASE WHEN step = 1 AND is_clean THEN moment WHEN step = 5 AND CASE WHEN is_kicked = 1 THEN 0 WHEN is_paired AND previous_expiry BETWEEN 0 AND 4294967295 THEN previous_expiry END = 0 THEN moment WHEN step = 5 AND NOT COALESCE(back_ms < (moment / 8 + CASE WHEN is_kicked = 1 THEN 0 WHEN is_paired AND previous_expiry BETWEEN 0 AND 4294967295 THEN previous_expiry END * 1000), FALSE) AND (moment / 8 + CASE WHEN is_kicked = 1 THEN 0 WHEN is_paired AND previous_expiry BETWEEN 0 AND 4294967295 THEN previous_expiry END * 1000) < 1768478211674 THEN (moment / 8 + CASE WHEN is_kicked = 1 THEN 0 WHEN is_paired AND previous_expiry BETWEEN 0 AND 4294967295 THEN previous_expiry END * 1000) * 8 ELSE 4611686018427387904 END AS ends, CASE WHEN (step = 1 AND is_clean IS NULL OR step = 5 AND CASE WHEN is_kicked = 1 THEN 0 WHEN is_paired AND previous_expiry BETWEEN 0 AND 4294967295 THEN previous_expiry END IS NULL) THEN moment ELSE 4611686018427387904 END AS may_end
FROM (
SELECT pairs.*, previous_step = 1 AND NOT COALESCE(stamp > COALESCE(previous_stamp, previous_moment / 8), FALSE) AS is_paired
FROM (
SELECT events.*, lag(expiry) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_expiry, CASE WHEN lead(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lead(CASE WHEN is_subscription = 0 THEN CASE WHEN step = 1 THEN moment / 8 ELSE COALESCE(stamp, moment / 8) END END) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) END AS back_ms, lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_moment, lag(stamp) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_stamp, CASE WHEN lag(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) % 8 END AS previous_step
FROM (
SELECT pairs_first.*, previous_step_first = 1 AND NOT COALESCE(stamp > COALESCE(previous_stamp_first, previous_moment_first / 8), FALSE) AS is_paired_first
FROM (
SELECT events_first.*, lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_moment_first, lag(stamp) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) AS previous_stamp_first, CASE WHEN lag(client) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) = client THEN lag(moment) OVER (ORDER BY client, is_subscription, moment, stamp ROWS UNBOUNDED PRECEDING) % 8 END AS previous_step_first
FROM (
SELECT "topic" AS stored, CAST("clean_start" AS VARCHAR) = 'true' AS is_clean, "expiry_interval" AS expiry, CASE WHEN "event" = 'client.disconnected' AND "reason" = $2 THEN 1 ELSE 0 END AS is_kicked, "clientid" AS client, CASE WHEN "event" = 'client.connected' THEN 1 WHEN "event" = 'session.subscribed' THEN 2 WHEN "event" = 'session.unsubscribed' THEN 4 WHEN "event" = 'client.disconnected' THEN 5 END AS step, CASE WHEN "event" = 'client.connected' THEN "connected_at" WHEN "event" = 'client.disconnected' THEN "connected_at" END AS stamp, CASE WHEN "event" IN ('session.subscribed', 'session.unsubscribed') THEN 1 ELSE 0 END AS is_subscription, CAST("timestamp" AS BIGINT) * 8 + CASE WHEN "event" = 'client.connected' THEN 1 WHEN "event" = 'session.subscribed' THEN 2 WHEN "event" = 'session.unsubscribed' THEN 4 WHEN "event" = 'client.disconnected' THEN 5 END AS moment
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:55:51.673Z' AND "timestamp" < '2026-01-15T11:56:51.674Z' AND "event" IN ('client.connected', 'session.subscribed', 'session.unsubscribed', 'client.disconnected') AND "clientid" IS NOT NULL AND "clientid" IN (
SELECT "clientid"
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:55:51.673Z' AND "timestamp" < '2026-01-15T11:56:51.674Z' AND "event" = 'session.subscribed' AND "topic" = $3
) AND ("event" IN ('client.connected', 'client.disconnected') OR "topic" = $4) AND NOT COALESCE("event" = 'client.disconnected' AND CASE WHEN "reason" IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN "reason" IN ('tcp_closed', 'ssl_closed', 'sock_closed', 'remote', 'tls_alert', 'keepalive_timeout', 'heartbeat_timeout', 'keepalive_recv_timeout', 'asleep_timeout', 'idle_timeout', 'timeout', 'send_timeout', 'busy', 'closed', 'einval', 'etimedout', 'ehostunreach', 'ehostdown', 'enetunreach', 'enetdown', 'econnreset', 'econnaborted', 'econnrefused', 'enotconn', 'epipe') THEN 'network' WHEN "reason" IN ('takenover', 'takeovered', 'session_taken_over', 'discarded') THEN 'replaced' WHEN "reason" IN ('kicked', 'not_authorized', 'acl_denied', 'expired', 'banned', 'bad_username_or_password', 'bad_authentication_method', 'use_another_server', 'server_moved', 'server_shutting_down', 'maximum_connect_time') THEN 'admin' WHEN "reason" IN ('protocol_error', 'malformed_packet', 'packet_too_large', 'payload_format_invalid', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'shared_subscriptions_not_supported', 'wildcard_subscriptions_not_supported', 'frame_too_large', 'emsgsize', 'frame_error', 'bad_subqos', 'bad_frame_header', 'zero_remaining_len', 'bad_packet_id', 'invalid_packet_id', 'invalid_property_code', 'malformed_properties', 'malformated_user_property', 'malformed_user_property_value', 'malformed_user_property_missing_value', 'user_property_not_enough_bytes', 'malformed_variable_byte_integer', 'malformed_binary_data', 'malformed_binary_data_length', 'malformed_utf8_string', 'malformed_utf8_string_length', 'utf8_string_invalid', 'unexpected_packet', 'unexpected_frame', 'unexpected_ws_frame', 'subscription_id_inused', 'topic_already_subscribed') THEN 'protocol' WHEN "reason" IS NOT NULL THEN 'other' END = $5, FALSE)
) events_first
) pairs_first
WHERE NOT COALESCE(step = 5 AND (previous_step_first = 1 AND stamp < COALESCE(previous_stamp_first, previous_moment_first / 8 - 1000) OR previous_step_first = 5 AND COALESCE(stamp <= previous_stamp_first, moment = previous_moment_first)), FALSE)
) events
) pairs
WHERE NOT COALESCE(step = 5 AND (previous_step = 1 AND stamp < COALESCE(previous_stamp, previous_moment / 8 - 1000) OR previous_step = 5 AND COALESCE(stamp <= previous_stamp, moment = previous_moment)), FALSE)
) changes
) judged
WHERE (step IN (2, 4) OR ends < 4611686018427387904 OR may_end < 4611686018427387904)
) sessions
WHERE stored IS NOT NULL AND step IN (2, 4)
) followed
WHERE again > moment AND step = 2
) subscribes
) renewals
WHERE is_renewed + is_renewal < 2
) newest
WHERE is_renewed = 0
) subscriptions
) numbered JOIN (VALUES (0, 0, 0, 14147825693387, 14147825693387)) AS pairs (filter_no, message_no, is_shared, earliest, latest) ON own_filter = filter_no
WHERE began < latest AND gone_by > earliest
UNION ALL
SELECT CAST(CASE WHEN "id" = $6 THEN 0 END AS BIGINT) AS message_no, "clientid" AS client, CAST(NULL AS BIGINT) AS filter_no, 0 AS is_shared, 0 AS is_sure, 0 AS is_wanted, 1 AS is_reached
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-16T11:56:51.673Z' AND "event" IN ('delivery.dropped', 'message.delivered', 'message.acked') AND "id" = $7
) both_sides
) clients
) served
WHERE is_wanted = 1 AND got = 0 AND (is_shared = 0 OR group_got + stranger_got = 0)
GROUP BY message_no, client
) misses
ORDER BY sure_filter IS NULL, message_no, client DESC
LIMIT 1001;
-- $1 = "factory/normal/#"
-- $2 = "kicked"
-- $3 = "factory/normal/#"
-- $4 = "factory/normal/#"
-- $5 = "replaced"
-- $6 = "0006486BEB998CDDF46C000003B00002"
-- $7 = "0006486BEB998CDDF46C000003B00002"
