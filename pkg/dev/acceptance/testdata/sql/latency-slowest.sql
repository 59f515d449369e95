-- {"queryType":"latency","view":"rows","stage":"device"}

SELECT 1 AS found FROM "emqx_full_link_events" WHERE "event" IN ('message.publish', 'message_publish') LIMIT 1;

SELECT 1 AS found FROM "emqx_full_link_events" WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "event" IN ('message.publish', 'message_publish') LIMIT 1;

SELECT 1 AS found FROM "mqtt_message_traces" WHERE "publish_at" IS NOT NULL LIMIT 1;

SELECT 1 AS found FROM "mqtt_message_traces" WHERE "timestamp" >= '2026-01-15T11:10:00Z' AND "timestamp" < '2026-01-15T12:10:00Z' AND "publish_at" IS NOT NULL LIMIT 1;
