# A local Grafana with the plugin, and a GreptimeDB for it to read. The password is public, so ports stay on loopback.
# Run "go tool mage build" first; docs/install.md has the steps.
name: emqx-audit

services:
  grafana:
    image: grafana/grafana:${GRAFANA_VERSION:-13.2.3}
    ports:
      - 127.0.0.1:3000:3000
    environment:
      GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS: mqttaudit-emqx-datasource
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      EMQX_AUDIT_PASSWORD: audit-demo
    volumes:
      - ./dist:/var/lib/grafana/plugins/mqttaudit-emqx-datasource:ro
      - ./provisioning:/etc/grafana/provisioning:ro
    depends_on:
      - greptimedb

  greptimedb:
    image: greptime/greptimedb:${GREPTIMEDB_VERSION:-v1.0.2}
    command:
      - standalone
      - start
      - --postgres-addr=0.0.0.0:4003
      - --rpc-bind-addr=0.0.0.0:4001
      - --user-provider=static_user_provider:cmd:audit=audit-demo
    environment:
      GREPTIMEDB_STANDALONE__ENABLE_TELEMETRY: 'false'
    ports:
      - 127.0.0.1:4001:4001 # for a broker's writes
      - 127.0.0.1:4003:4003
