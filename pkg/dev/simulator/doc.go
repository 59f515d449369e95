// Command simulator plays a small MQTT fleet, a part of which misbehaves, against the local stack's broker.
//
// Twenty sensors and the consumer historian behave well. The others are there to be found:
//
//   - stuck-consumer never acknowledges, and slow-consumer takes 2 seconds.
//   - sleeper is away while scheduler sends it QoS 0 commands.
//   - misspeller publishes to a topic that nobody hears, and wrong-topic to another device's.
//   - twin connects from two addresses, and flapper every 3 seconds.
//   - behind-nat loses its connection after 45 seconds, and frozen stops sending even pings.
//   - old-password retries a wrong password, and scanner-1 and scanner-2 try common ones.
//
// For the alert Mass disconnect, run "docker compose kill fleet". For Audit stale, run "docker compose stop emqx".
//
// The stack listens on 127.0.0.1. GreptimeDB has the ports 4003 and 4001, and the login audit with the password audit-demo.
// EMQX has 1883 and 18083, and the logins in provisioning/emqx/users.csv. GRAFANA_VERSION, GREPTIMEDB_VERSION and
// EMQX_VERSION choose other images. "go run ./pkg/dev/seed" adds the recording as tables whose names start with recorded_.
package main
