-- {"queryType":"disconnects","view":"totals","table":"emqx_client_lifecycle_logs","groupBy":["class"],"filters":[{"field":"ip","op":"cidr","values":["203.0.113.0/24"]}]}

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478400000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_client_lifecycle_logs"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event_type" IN ('client.disconnected', 'client_disconnected') AND replace(regexp_replace("peerhost", ':[0-9]+$', ''), '::', ':' || repeat('0:', CAST(8 - (char_length(regexp_replace("peerhost", ':[0-9]+$', '')) - char_length(replace(regexp_replace("peerhost", ':[0-9]+$', ''), ':', ''))) AS INTEGER))) ~ $1 AND (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IS NULL
) population
GROUP BY slice_ms
LIMIT 250001;
-- $1 = "^203\\.0\\.113\\.(?:[0-9])+$"

SELECT CASE WHEN at_ms >= 1768475400000 AND at_ms < 1768478400000 THEN at_ms / 300000 * 300000 ELSE at_ms / 60000 * 60000 END AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('tcp_closed', 'ssl_closed', 'keepalive_timeout', 'timeout', 'closed', 'einval', 'etimedout', 'ehostunreach', 'enetunreach', 'econnreset', 'econnaborted', 'enotconn', 'epipe') THEN 'network' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('takenover', 'discarded') THEN 'replaced' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('kicked', 'not_authorized', 'use_another_server') THEN 'admin' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('protocol_error', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'frame_too_large', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'bad_subqos', 'bad_frame_header', 'bad_packet_id', 'invalid_packet_id', 'malformed_properties', 'malformed_variable_byte_integer', 'utf8_string_invalid') THEN 'protocol' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IS NOT NULL THEN 'other' END AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_client_lifecycle_logs"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event_type" IN ('client.disconnected', 'client_disconnected') AND replace(regexp_replace("peerhost", ':[0-9]+$', ''), '::', ':' || repeat('0:', CAST(8 - (char_length(regexp_replace("peerhost", ':[0-9]+$', '')) - char_length(replace(regexp_replace("peerhost", ':[0-9]+$', ''), ':', ''))) AS INTEGER))) ~ $1
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "^203\\.0\\.113\\.(?:[0-9])+$"

-- Edit as SQL
SELECT CAST(c1 AS VARCHAR) AS "class", COALESCE(counted, 0) AS "count"
FROM (
SELECT CAST($__from AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, CASE WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('normal', 'disconnect_with_will_message') THEN 'clean' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('tcp_closed', 'ssl_closed', 'keepalive_timeout', 'timeout', 'closed', 'einval', 'etimedout', 'ehostunreach', 'enetunreach', 'econnreset', 'econnaborted', 'enotconn', 'epipe') THEN 'network' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('takenover', 'discarded') THEN 'replaced' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('kicked', 'not_authorized', 'use_another_server') THEN 'admin' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IN ('protocol_error', 'topic_name_invalid', 'topic_filter_invalid', 'topic_alias_invalid', 'frame_too_large', 'receive_maximum_exceeded', 'qos_not_supported', 'retain_not_supported', 'subscription_identifiers_not_supported', 'bad_subqos', 'bad_frame_header', 'bad_packet_id', 'invalid_packet_id', 'malformed_properties', 'malformed_variable_byte_integer', 'utf8_string_invalid') THEN 'protocol' WHEN (regexp_match("raw_event", E'[{,]\\s*"reason"\\s*:\\s*"([^"\\\\]*)"'))[1] IS NOT NULL THEN 'other' END AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM "emqx_client_lifecycle_logs"
WHERE "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event_type" IN ('client.disconnected', 'client_disconnected') AND replace(regexp_replace("peerhost", ':[0-9]+$', ''), '::', ':' || repeat('0:', CAST(8 - (char_length(regexp_replace("peerhost", ':[0-9]+$', '')) - char_length(replace(regexp_replace("peerhost", ':[0-9]+$', ''), ':', ''))) AS INTEGER))) ~ E'^203\\.0\\.113\\.(?:[0-9])+\x24'
) population
GROUP BY slice_ms, c1
) tallies
WHERE counted <> 0
ORDER BY 2 DESC, COALESCE(CAST(c1 AS VARCHAR), '(none)')
LIMIT 10000;
