groups:
  - name: diptych
    rules:
      - alert: DiptychPagesFailing
        expr: sum(rate(diptych_public_requests_total{status="5xx"}[5m])) / sum(rate(diptych_public_requests_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "More than 1% of public requests fail"
          runbook: docs/operations.md#diptychpagesfailing

      - alert: DiptychApiFailing
        expr: sum(rate(diptych_requests_total{method=~"(Draft|Publish)Service/.*",code=~"Unavailable|Internal"}[5m])) / sum(rate(diptych_requests_total{method=~"(Draft|Publish)Service/.*"}[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "More than 5% of draft and publish calls fail"
          runbook: docs/operations.md#diptychapifailing

      - alert: DiptychPublishSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(diptych_request_duration_seconds_bucket{method="PublishService/Publish"}[15m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Publishing takes more than a second at p95"
          runbook: docs/operations.md#diptychpublishslow

      - alert: DiptychCacheUnreachable
        expr: diptych_cache_up == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "A gateway cannot reach Redis"
          runbook: docs/operations.md#diptychcacheunreachable

      - alert: DiptychEdgeStale
        expr: max by (consumer) (diptych_outbox_age_seconds{consumer=~"(varnish|fastly|cloudflare):.*"}) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.consumer }} has not been purged within sixty seconds"
          runbook: docs/operations.md#diptychedgestale

      - alert: DiptychConsumerBehind
        expr: max by (consumer) (diptych_outbox_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.consumer }} is more than 15 minutes behind"
          runbook: docs/operations.md#diptychconsumerbehind

      - alert: DiptychEventsMissed
        expr: max by (consumer) (diptych_outbox_missed) > max by (consumer) (diptych_outbox_missed offset 1h)
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: "Events passed the retention before {{ $labels.consumer }} had them"
          runbook: docs/operations.md#diptycheventsmissed

      - alert: DiptychScheduleOverdue
        expr: max(diptych_schedules_overdue) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A scheduled publish cannot be made"
          runbook: docs/operations.md#diptychscheduleoverdue

      - alert: DiptychLaunchBlocked
        expr: max(diptych_launches_blocked) > 0
        labels: { severity: warning }
        annotations:
          summary: "A scheduled launch can no longer go live whole"
          runbook: docs/operations.md#diptychlaunchblocked

      - alert: DiptychLaunchOverdue
        expr: max(diptych_launches_overdue) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A scheduled launch cannot be made"
          runbook: docs/operations.md#diptychlaunchoverdue

      - alert: DiptychPublisherAbsent
        expr: absent(diptych_schedules_overdue)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No publish process is reporting"
          runbook: docs/operations.md#diptychpublisherabsent
