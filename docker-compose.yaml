# Grafana with the plugin, GreptimeDB, EMQX and a simulated fleet. The passwords are public, so ports stay on loopback.
# Run "go tool mage build" first; docs/install.md has the steps.
name: emqx-audit

x-greptimedb-image: &greptimedb-image greptime/greptimedb:${GREPTIMEDB_VERSION:-v1.0.2}

x-simulator: &simulator
  image: golang:1.26.8
  working_dir: /src
  environment:
    CGO_ENABLED: '0'
    GOCACHE: /go/cache
    GOFLAGS: -buildvcs=false
  volumes:
    - .:/src:ro
    - go:/go
  init: true
  depends_on:
    emqx:
      condition: service_healthy

services:
  grafana:
    image: grafana/grafana:${GRAFANA_VERSION:-13.2.3}
    ports:
      - 127.0.0.1:3000:3000
    environment:
      GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS: mqttaudit-emqx-datasource
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/plugins/mqttaudit-emqx-datasource/dashboards/overview.json
      EMQX_AUDIT_PASSWORD: audit-demo
    volumes:
      - type: bind
        source: ./dist
        target: /var/lib/grafana/plugins/mqttaudit-emqx-datasource
        read_only: true
        bind:
          create_host_path: false # Fail if the plugin has not been built.
      - ./provisioning:/etc/grafana/provisioning:ro
    depends_on:
      table:
        condition: service_completed_successfully

  greptimedb:
    image: *greptimedb-image
    command:
      - standalone
      - start
      - --http-addr=0.0.0.0:4000
      - --postgres-addr=0.0.0.0:4003
      - --rpc-bind-addr=0.0.0.0:4001
      - --user-provider=static_user_provider:cmd:audit=audit-demo
    environment:
      GREPTIMEDB_STANDALONE__ENABLE_TELEMETRY: 'false'
    ports:
      - 127.0.0.1:4001:4001 # for another broker's writes
      - 127.0.0.1:4003:4003
    healthcheck:
      test: [CMD, curl, --fail, --silent, 'http://127.0.0.1:4000/health']
      interval: 2s
      retries: 60

  # A table that the broker created would not be in append mode, so the audit table and its companion come first.
  table:
    image: *greptimedb-image
    entrypoint: [curl, --fail-with-body, --no-progress-meter, --user, 'audit:audit-demo']
    command: [--data-urlencode, sql@/table.sql, 'http://greptimedb:4000/v1/sql?db=public']
    volumes:
      - ./provisioning/emqx/table.sql:/table.sql:ro
    depends_on:
      greptimedb:
        condition: service_healthy

  emqx:
    image: emqx/emqx-enterprise:${EMQX_VERSION:-5.10.4}
    ports:
      - 127.0.0.1:1883:1883
      - 127.0.0.1:18083:18083 # EMQX's own dashboard
    volumes:
      - ./provisioning/emqx/base.hocon:/opt/emqx/etc/base.hocon:ro
      - ./provisioning/emqx/acl.conf:/opt/emqx/etc/acl.conf:ro
      - ./provisioning/emqx/users.csv:/opt/emqx/etc/auth-built-in-db-bootstrap.csv:ro
    healthcheck:
      test: [CMD, /opt/emqx/bin/emqx, ctl, status]
      interval: 5s
      timeout: 25s
      retries: 24
    depends_on:
      table:
        condition: service_completed_successfully

  fleet:
    <<: *simulator
    command: [go, run, ./pkg/dev/simulator, -broker=emqx:1883, -cast=fleet]

  # A container of its own, because a duplicate id and password guessing are told by their address.
  outsiders:
    <<: *simulator
    command: [go, run, ./pkg/dev/simulator, -broker=emqx:1883, -cast=outsiders]

volumes:
  go:
