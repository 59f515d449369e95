-- {"queryType":"values","field":"attr.site"}

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('client.connack', 'client_connack') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;

SELECT CAST(count(hit) AS BIGINT) AS sampled, CAST(max(hit) AS BIGINT) AS found FROM (
SELECT CASE WHEN "event" IN ('message.publish', 'message_publish') THEN 1 ELSE 0 END AS hit FROM "emqx_full_link_events" LIMIT 200000
) some_rows LIMIT 1;

SELECT c1 FROM (
SELECT json_get_string(parse_json('{"v":' || (regexp_match("client_attrs", $1))[1] || '}'), 'v') AS c1
FROM "emqx_full_link_events"
WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z'
GROUP BY 1
) found
WHERE c1 IS NOT NULL
ORDER BY c1
LIMIT 1001;
-- $1 = "[{,]\\s*\"site\"\\s*:\\s*(\"(?:[^\"\\\\\\u0000-\\u001F]|\\\\(?:[\"\\\\/bfnrt]|u(?:[1-9a-cefA-CEF][0-9a-fA-F]{3}|[dD][0-7][0-9a-fA-F]{2}|0[1-9a-fA-F][0-9a-fA-F]{2}|00[1-9a-fA-F][0-9a-fA-F]|000[1-9a-fA-F]|[dD][89abAB][0-9a-fA-F]{2}\\\\u[dD][c-fC-F][0-9a-fA-F]{2})))*\")"
