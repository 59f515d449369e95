# Generated from pkg/dev/dashboards. docs/alerts.md says how to tune your own copy.
apiVersion: 1
groups:
  - orgId: 1
    name: EMQX Audit
    folder: EMQX Audit
    interval: 1m
    rules:
      - uid: emqx-audit-subscriber-lost
        title: Subscriber lost
        condition: B
        for: 2m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 9
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "9"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: It held its subscription for most of a day, and did not unsubscribe. Its messages are dropped, or wait in its session until that expires. The alert lasts until the topic has a subscriber again.
          summary: '{{ $labels.clientid }} is no longer a live subscriber, and {{ $values.A.Value }} messages have since reached nobody'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "groupBy": ["clientid"], "filters": [{"field": "finding", "op": "=", "values": ["subscriberLost"]}], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1", "refId": "B", "type": "math"}
      - uid: emqx-audit-message-loss
        title: Message loss
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 13
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "13"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: The broker dropped messages that someone wanted. With queue_full, this client is too slow or has been away too long. Unrouted and intended drops are not counted.
          summary: '{{ $values.A.Value }} messages of {{ $labels.clientid }} were lost in 5 minutes ({{ $labels.reason }})'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "drops", "view": "totals", "measure": "count", "groupBy": ["clientid", "reason"], "filters": [{"field": "class", "op": "=", "values": ["loss"]}], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 5", "refId": "B", "type": "math"}
      - uid: emqx-audit-deny-rate
        title: Deny rate
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 9
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "9"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: The access rules keep refusing this client, and what it publishes is gone. If many clients fire at once, check the rules and their backend.
          summary: '{{ $labels.clientid }} was denied {{ $values.A.Value }} times in 5 minutes ({{ $labels.action }})'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "denials", "view": "totals", "measure": "count", "groupBy": ["clientid", "action"], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 10", "refId": "B", "type": "math"}
      - uid: emqx-audit-refused-logins
        title: Refused-login ratio
        condition: C
        for: 2m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-access
        panelId: 13
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-access
          __panelId__: "13"
          dashboard_url: '{{ externalURL }}d/emqx-audit-access?from=now-1h&to=now&var-datasource=emqx-audit'
          description: More than a tenth of at least 20 attempts in 5 minutes failed for one reason. Check for changed passwords, a ban, or an authentication backend that is down.
          summary: '{{ humanizePercentage $values.A.Value }} of logins were refused with {{ $labels.reason }}'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "loginFailures", "view": "totals", "measure": "ratio", "groupBy": ["reason"], "minSamples": 20}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "B", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: C
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A > 0.1 && $B < 120", "refId": "C", "type": "math"}
      - uid: emqx-audit-password-guessing
        title: Password guessing
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-overview
        panelId: 14
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-overview
          __panelId__: "14"
          dashboard_url: '{{ externalURL }}d/emqx-audit-overview?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Ten or more client ids or addresses that had never connected gave a bad password for this user. The finding says whether the user then logged in from a new address.
          summary: The password of {{ $labels.username }} was guessed at {{ $values.A.Value }} times in an hour
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 3600, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "groupBy": ["username"], "filters": [{"field": "finding", "op": "=", "values": ["passwordGuessing"]}], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1", "refId": "B", "type": "math"}
      - uid: emqx-audit-guessing-address
        title: Password guessing from one address
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-access
        panelId: 13
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-access
          __panelId__: "13"
          dashboard_url: '{{ externalURL }}d/emqx-audit-access?from=now-1h&to=now&var-datasource=emqx-audit&var-address={{ urlquery $labels.ip }}'
          description: 'Many usernames or client ids mean guessing: ban the address. One of each is more likely a device with an old password.'
          summary: '{{ $values.A.Value }} logins with wrong credentials came from {{ $labels.ip }} in 5 minutes'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "loginFailures", "view": "totals", "measure": "count", "groupBy": ["ip"], "filters": [{"field": "class", "op": "=", "values": ["credentials"]}, {"field": "ip", "op": "cidr", "values": ["0.0.0.0/0", "::/0"]}], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 10", "refId": "B", "type": "math"}
      - uid: emqx-audit-stalled-consumer
        title: Stalled consumer
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 13
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "13"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.subscriber }}'
          description: This subscriber got messages and did not acknowledge them within a minute. Once its in-flight window is full the broker queues the rest, and then drops them. The alert lasts until it acknowledges again or disconnects.
          summary: '{{ $labels.subscriber }} left {{ $values.A.Value }} deliveries unacknowledged'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "groupBy": ["subscriber"], "filters": [{"field": "finding", "op": "=", "values": ["notAcking"]}], "limit": 1000, "lookbackSeconds": 2592000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 10", "refId": "B", "type": "math"}
      - uid: emqx-audit-mass-disconnect
        title: Mass disconnect
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-connections
        panelId: 5
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-connections
          __panelId__: "5"
          dashboard_url: '{{ externalURL }}d/emqx-audit-connections?from=now-1h&to=now&var-datasource=emqx-audit'
          description: A fifth or more of the clients that were online on this node lost their connection without saying goodbye. See whether they share a subnet or a reason. The alert lasts while as many are still offline.
          summary: '{{ $values.A.Value }} clients broke off from {{ $labels.node }} within 5 minutes'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "groupBy": ["node"], "filters": [{"field": "finding", "op": "=", "values": ["massDisconnect"]}]}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 10", "refId": "B", "type": "math"}
      - uid: emqx-audit-duplicate-ids
        title: Duplicate client ids
        condition: B
        for: 1m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 10
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "10"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: 'Connections replaced each other in 10 minutes: 3 or more times from different addresses, or 10 from one. If several devices share the id, give each its own. If it is one device, stop it connecting while its old connection is up.'
          summary: Connections with the client id {{ $labels.clientid }} keep replacing each other
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 600, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "groupBy": ["clientid"], "filters": [{"field": "finding", "op": "=", "values": ["duplicateClientId"]}], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1", "refId": "B", "type": "math"}
      - uid: emqx-audit-fleet-quiet
        title: Fleet gone quiet
        condition: C
        for: 5m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-connections
        panelId: 10
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-connections
          __panelId__: "10"
          dashboard_url: '{{ externalURL }}d/emqx-audit-connections?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Rows still arrive, so the audit works, but more than half of the fleet has stopped talking. Look for a site, a carrier or a broker node that is down.
          summary: '{{ $values.A.Value }} fewer clients are active than before, which is more than half'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "diagnose", "view": "totals", "measure": "events", "filters": [{"field": "finding", "op": "=", "values": ["fleetQuiet"]}], "lookbackSeconds": 259200}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "B", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: C
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1 && $B < 120", "refId": "C", "type": "math"}
      - uid: emqx-audit-stale
        title: Audit stale
        condition: B
        for: 2m
        noDataState: Alerting
        execErrState: Alerting
        dashboardUid: emqx-audit-overview
        panelId: 20
        labels:
          severity: critical
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-overview
          __panelId__: "20"
          dashboard_url: '{{ externalURL }}d/emqx-audit-overview?from=now-1h&to=now&var-datasource=emqx-audit'
          description: The other EMQX Audit rules are blind until this ends. Run Save & test on the data source, then check the broker's connector and action. If both work, the whole fleet is silent.
          summary: The audit table has had no new row for 5 minutes, or cannot be read
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 300", "refId": "B", "type": "math"}
      - uid: emqx-audit-blind
        title: Rule blind
        condition: B
        for: 5m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-overview
        panelId: 20
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-overview
          __panelId__: "20"
          dashboard_url: '{{ externalURL }}d/emqx-audit-overview?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Grafana shows that rule in its last state, and it cannot fire. Ask the question Alert health in Explore for the error. If the table does not record what the rule reads, record it or pause the rule.
          summary: 'The alert rule {{ $labels.rule }} cannot see: its query keeps failing'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "alerts", "view": "totals", "measure": "count", "groupBy": ["rule"], "limit": 1000}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1", "refId": "B", "type": "math"}
      - uid: emqx-audit-unusual-losses
        title: Unusual losses
        condition: D
        for: 7m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-incident
        panelId: 6
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-incident
          __panelId__: "6"
          dashboard_url: '{{ externalURL }}d/emqx-audit-incident?from=now-1h&to=now&var-datasource=emqx-audit'
          description: The broker has dropped far more wanted messages than usual for 7 minutes. The Incident dashboard shows what the affected clients have in common.
          summary: 'Losses: {{ $values.A.Value }} in 3 minutes, where {{ $values.C.Value }} in 15 is usual at this time'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 180, to: 0}
            model: {"refId": "A", "queryType": "drops", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "=", "values": ["loss"]}]}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "B", "queryType": "drops", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "=", "values": ["loss"]}]}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 900, to: 0}
            model: {"refId": "C", "queryType": "drops", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "=", "values": ["loss"]}], "baseline": "expected"}
          - refId: D
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 20 && $A >= $C / 3 - 2 && $B >= 10 && $B >= $C / 6", "refId": "D", "type": "math"}
      - uid: emqx-audit-unusual-denials
        title: Unusual denials
        condition: D
        for: 7m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-incident
        panelId: 7
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-incident
          __panelId__: "7"
          dashboard_url: '{{ externalURL }}d/emqx-audit-incident?from=now-1h&to=now&var-datasource=emqx-audit'
          description: The access rules have refused far more than usual for 7 minutes. The Incident dashboard shows what the affected clients have in common.
          summary: 'Denials: {{ $values.A.Value }} in 3 minutes, where {{ $values.C.Value }} in 15 is usual at this time'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 180, to: 0}
            model: {"refId": "A", "queryType": "denials", "view": "totals", "measure": "count"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "B", "queryType": "denials", "view": "totals", "measure": "count"}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 900, to: 0}
            model: {"refId": "C", "queryType": "denials", "view": "totals", "measure": "count", "baseline": "expected"}
          - refId: D
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 20 && $A >= $C / 3 - 2 && $B >= 10 && $B >= $C / 6", "refId": "D", "type": "math"}
      - uid: emqx-audit-unusual-refusals
        title: Unusual refused logins
        condition: D
        for: 7m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-incident
        panelId: 8
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-incident
          __panelId__: "8"
          dashboard_url: '{{ externalURL }}d/emqx-audit-incident?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Far more logins than usual have been refused for 7 minutes. The Incident dashboard shows what the affected clients have in common.
          summary: 'Refused logins: {{ $values.A.Value }} in 3 minutes, where {{ $values.C.Value }} in 15 is usual at this time'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 180, to: 0}
            model: {"refId": "A", "queryType": "loginFailures", "view": "totals", "measure": "count"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "B", "queryType": "loginFailures", "view": "totals", "measure": "count"}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 900, to: 0}
            model: {"refId": "C", "queryType": "loginFailures", "view": "totals", "measure": "count", "baseline": "expected"}
          - refId: D
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 20 && $A >= $C / 3 - 2 && $B >= 10 && $B >= $C / 6", "refId": "D", "type": "math"}
      - uid: emqx-audit-unusual-breaks
        title: Unusual broken connections
        condition: D
        for: 7m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-incident
        panelId: 9
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-incident
          __panelId__: "9"
          dashboard_url: '{{ externalURL }}d/emqx-audit-incident?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Far more connections than usual have ended without a goodbye for 7 minutes. The Incident dashboard shows what the affected clients have in common.
          summary: 'Broken connections: {{ $values.A.Value }} in 3 minutes, where {{ $values.C.Value }} in 15 is usual at this time'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 180, to: 0}
            model: {"refId": "A", "queryType": "disconnects", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "!=", "values": ["clean"]}]}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "B", "queryType": "disconnects", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "!=", "values": ["clean"]}]}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 900, to: 0}
            model: {"refId": "C", "queryType": "disconnects", "view": "totals", "measure": "count", "filters": [{"field": "class", "op": "!=", "values": ["clean"]}], "baseline": "expected"}
          - refId: D
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 20 && $A >= $C / 3 - 2 && $B >= 10 && $B >= $C / 6", "refId": "D", "type": "math"}
      - uid: emqx-audit-few-publishes
        title: Unusually few publishes
        condition: E
        for: 2m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-incident
        panelId: 18
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-incident
          __panelId__: "18"
          dashboard_url: '{{ externalURL }}d/emqx-audit-incident?from=now-1h&to=now&var-datasource=emqx-audit'
          description: Rows still arrive, so the audit works, but a third or more of the usual messages do not. The Incident dashboard shows who has gone quiet.
          summary: The fleet publishes {{ humanizePercentage $values.A.Value }} of what is usual at this time
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 420, to: 0}
            model: {"refId": "A", "queryType": "publishes", "view": "totals", "measure": "count", "baseline": "change"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 420, to: 0}
            model: {"refId": "B", "queryType": "publishes", "view": "totals", "measure": "count", "baseline": "score"}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "C", "queryType": "publishes", "view": "totals", "measure": "count", "baseline": "change"}
          - refId: D
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "D", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: E
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A < 0.65 && $B < -3 && $C < 0.8 && $D < 120", "refId": "E", "type": "math"}
      - uid: emqx-audit-flood
        title: Client floods
        condition: C
        for: 5m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-client
        panelId: 14
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "14"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: For 5 minutes, this client alone has published at least twice as much as the whole fleet usually does at this time. Look for a loop in its firmware, and limit or ban it on the broker.
          summary: '{{ $labels.clientid }} published {{ $values.A.Value }} messages in 2 minutes, where the whole fleet usually has {{ $values.B.Value }} in 10'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 120, to: 0}
            model: {"refId": "A", "queryType": "publishes", "view": "totals", "measure": "count", "groupBy": ["clientid"], "having": {"op": ">=", "value": 60}, "limit": 1000}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 600, to: 0}
            model: {"refId": "B", "queryType": "publishes", "view": "totals", "measure": "count", "baseline": "expected"}
          - refId: C
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= $B * 0.4", "refId": "C", "type": "math"}
      - uid: emqx-audit-slow-delivery
        title: Slow delivery
        condition: D
        for: 7m
        noDataState: OK
        execErrState: KeepLast
        dashboardUid: emqx-audit-delivery
        panelId: 14
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-delivery
          __panelId__: "14"
          dashboard_url: '{{ externalURL }}d/emqx-audit-delivery?from=now-1h&to=now&var-datasource=emqx-audit'
          description: For 7 minutes, the p95 from the broker's receiving a message to its ack has been at least 10 seconds, and four times the usual. Look for a subscriber that has fallen behind, or an overloaded node.
          summary: One delivery in 20 takes {{ $values.A.Value }} ms or more, where {{ $values.B.Value }} ms is usual at this time
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 360, to: 0}
            model: {"refId": "A", "queryType": "latency", "view": "totals", "measure": "p95", "stage": "known"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 1800, to: 0}
            model: {"refId": "B", "queryType": "latency", "view": "totals", "measure": "p95", "stage": "known", "baseline": "expected"}
          - refId: C
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 360, to: 0}
            model: {"refId": "C", "queryType": "ackRatio", "view": "totals", "measure": "acked"}
          - refId: D
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 10000 && $A >= $B * 4 && $C >= 40", "refId": "D", "type": "math"}
      - uid: emqx-audit-missed-reports
        title: Missed reports
        condition: C
        for: 5m
        noDataState: OK
        execErrState: KeepLast
        isPaused: true
        dashboardUid: emqx-audit-client
        panelId: 12
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "12"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: This client should publish regularly, and has stopped. The alert lasts until it publishes again. To retire a device, leave it out with a filter, or set Look back in the query.
          summary: '{{ $labels.clientid }} missed {{ $values.A.Value }} reports in 5 minutes'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "gaps", "view": "totals", "measure": "missed", "groupBy": ["clientid"], "limit": 1000, "everySeconds": "60"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "B", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: C
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 3 && $B < 120", "refId": "C", "type": "math"}
      - uid: emqx-audit-unanswered-commands
        title: Unanswered commands
        condition: C
        for: 2m
        noDataState: OK
        execErrState: KeepLast
        isPaused: true
        dashboardUid: emqx-audit-commands
        panelId: 12
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-commands
          __panelId__: "12"
          dashboard_url: '{{ externalURL }}d/emqx-audit-commands?from=now-1h&to=now&var-datasource=emqx-audit&var-target={{ urlquery $labels.target }}'
          description: No reply came within the reply window. The Commands dashboard shows whether each was sent, delivered and acknowledged.
          summary: '{{ $values.A.Value }} commands to {{ $labels.target }} got no reply in 5 minutes'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "commands", "view": "totals", "measure": "unanswered", "groupBy": ["target"], "limit": 1000, "requestTopic": "cmd/+/req", "replyTopic": "cmd/+/res", "replyWindowSeconds": "30"}
          - refId: B
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "B", "queryType": "pipeline", "view": "totals", "measure": "age"}
          - refId: C
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1 && $B < 120", "refId": "C", "type": "math"}
      - uid: emqx-audit-new-address
        title: Login from a new address
        condition: B
        for: 0m
        noDataState: OK
        execErrState: KeepLast
        isPaused: true
        dashboardUid: emqx-audit-client
        panelId: 10
        labels:
          severity: warning
          source: emqx-audit
        annotations:
          __dashboardUid__: emqx-audit-client
          __panelId__: "10"
          dashboard_url: '{{ externalURL }}d/emqx-audit-client?from=now-1h&to=now&var-datasource=emqx-audit&var-client={{ urlquery $labels.clientid }}'
          description: This client did not connect from this address in the query's look-back. It may be new, have moved, or have had its credentials copied.
          summary: '{{ $labels.clientid }} connected from {{ $labels.ip }}, which is new for it'
        data:
          - refId: A
            datasourceUid: emqx-audit
            relativeTimeRange: {from: 300, to: 0}
            model: {"refId": "A", "queryType": "lifecycle", "view": "totals", "measure": "count", "groupBy": ["clientid", "ip"], "filters": [{"field": "event", "op": "=", "values": ["client.connected"]}], "limit": 1000, "lookbackSeconds": 518400, "only": "new"}
          - refId: B
            datasourceUid: __expr__
            relativeTimeRange: {from: 0, to: 0}
            model: {"datasource": {"type": "__expr__", "uid": "__expr__"}, "expression": "$A >= 1", "refId": "B", "type": "math"}
