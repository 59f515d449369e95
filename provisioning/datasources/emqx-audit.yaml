# The data source of docker-compose.yaml. For EMQX Tables, change the host and user and remove tlsMode.
apiVersion: 1
datasources:
  - name: EMQX Audit
    uid: emqx-audit
    type: mqttaudit-emqx-datasource
    access: proxy
    editable: true
    jsonData:
      host: greptimedb:4003
      database: public
      user: audit
      tlsMode: disable
    secureJsonData:
      password: $EMQX_AUDIT_PASSWORD
