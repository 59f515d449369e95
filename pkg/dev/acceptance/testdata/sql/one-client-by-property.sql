-- {"queryType":"drops","view":"totals","groupBy":["client.username"],"filters":[{"field":"publisher","op":"prefix","values":["queue"]}],"lookbackSeconds":60}

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT * FROM (
SELECT of_client_id
FROM (
SELECT "clientid" AS of_client_id
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connected'
GROUP BY 1
) connects
) of_client_connect RIGHT JOIN (
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'message.dropped' AND "clientid" ~ $1 AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
UNION ALL
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'delivery.dropped' AND "from_clientid" ~ $2 AND NOT COALESCE("event" = 'message.dropped' AND "clientid" ~ $3, FALSE) AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) scans ON of_client_id = "clientid"
) of_client_joined
WHERE "clientid" LIKE $4 AND NOT COALESCE(of_client_id LIKE $5, FALSE)
) population
LIMIT 250001;
-- $1 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $2 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $3 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $4 = "%%"
-- $5 = "%%"

SELECT CAST(1768475400000 AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, of_client_1 AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT * FROM (
SELECT of_client_id, replace(replace(substr(NULLIF(split_part(newest, ' ', 3), ''), 2), '%20', ' '), '%25', '%') AS of_client_1
FROM (
SELECT "clientid" AS of_client_id, max((CAST(CAST("timestamp" AS BIGINT) + 1000000000000000 AS VARCHAR) || ' ' || COALESCE('=' || replace(replace("peername", '%', '%25'), ' ', '%20'), '') || ' ' || COALESCE('=' || replace(replace("username", '%', '%25'), ' ', '%20'), ''))) AS newest
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:09:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" = 'client.connected'
GROUP BY 1
) connects
) of_client_connect RIGHT JOIN (
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'message.dropped' AND "clientid" ~ $1 AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
UNION ALL
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" = 'delivery.dropped' AND "from_clientid" ~ $2 AND NOT COALESCE("event" = 'message.dropped' AND "clientid" ~ $3, FALSE) AND "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.dropped', 'delivery.dropped')
) scans ON of_client_id = "clientid"
) of_client_joined
WHERE TRUE
) population
GROUP BY slice_ms, c1
LIMIT 250001;
-- $1 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $2 = "^queue(?:(?:[^\\n]|\\n))*$"
-- $3 = "^queue(?:(?:[^\\n]|\\n))*$"

-- Edit as SQL
SELECT CAST(c1 AS VARCHAR) AS "client.username", COALESCE(counted, 0) AS "count"
FROM (
SELECT CAST($__from AS BIGINT) AS slice_ms, c1, CAST(sum(CASE WHEN is_counted THEN 1 ELSE 0 END) AS BIGINT) AS counted, CAST(sum(CASE WHEN is_other THEN 1 ELSE 0 END) AS BIGINT) AS others, CAST(sum(CASE WHEN is_flagged THEN 1 ELSE 0 END) AS BIGINT) AS flagged, CAST(0 AS BIGINT) AS statistic
FROM (
SELECT "timestamp" AS at_time, CAST("timestamp" AS BIGINT) AS at_ms, of_client_1 AS c1, TRUE AS is_counted, NOT COALESCE(TRUE, FALSE) AS is_other, FALSE AS is_flagged
FROM (
SELECT * FROM (
SELECT of_client_id, replace(replace(substr(NULLIF(split_part(newest, ' ', 3), ''), 2), '%20', ' '), '%25', '%') AS of_client_1
FROM (
SELECT "clientid" AS of_client_id, max((CAST(CAST("timestamp" AS BIGINT) + 1000000000000000 AS VARCHAR) || ' ' || COALESCE('=' || replace(replace("peername", '%', '%25'), ' ', '%20'), '') || ' ' || COALESCE('=' || replace(replace("username", '%', '%25'), ' ', '%20'), ''))) AS newest
FROM "emqx_full_link_events"
WHERE "timestamp" >= $__timeFrom(-60s) AND "timestamp" < $__timeTo() AND "event" IN ('client.connected', 'client_connected')
GROUP BY 1
) connects
) of_client_connect RIGHT JOIN (
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('message.dropped', 'message_dropped') AND "clientid" ~ E'^queue(?:(?:[^\\n]|\\n))*\x24' AND "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('message.dropped', 'message_dropped', 'delivery.dropped', 'delivery_dropped', 'message.delivery_dropped')
UNION ALL
SELECT "clientid", "event", "from_clientid", "timestamp" FROM "emqx_full_link_events" WHERE "event" IN ('delivery.dropped', 'delivery_dropped', 'message.delivery_dropped') AND "from_clientid" ~ E'^queue(?:(?:[^\\n]|\\n))*\x24' AND NOT COALESCE("event" IN ('message.dropped', 'message_dropped') AND "clientid" ~ E'^queue(?:(?:[^\\n]|\\n))*\x24', FALSE) AND "timestamp" >= $__timeFrom() AND "timestamp" < $__timeTo() AND "event" IN ('message.dropped', 'message_dropped', 'delivery.dropped', 'delivery_dropped', 'message.delivery_dropped')
) scans ON of_client_id = "clientid"
) of_client_joined
WHERE TRUE
) population
GROUP BY slice_ms, c1
) tallies
WHERE counted <> 0
ORDER BY 2 DESC, COALESCE(CAST(c1 AS VARCHAR), '(none)')
LIMIT 10000;
