apiVersion: 1
providers:
  - name: EMQX Audit
    type: file
    folder: EMQX Audit
    options:
      path: /var/lib/grafana/plugins/mqttaudit-emqx-datasource/dashboards
