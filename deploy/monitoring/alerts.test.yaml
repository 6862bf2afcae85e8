rule_files: [alerts.yaml]

tests:
  - name: a dead webhook is not a stale edge
    interval: 1m
    input_series:
      - { series: 'diptych_outbox_age_seconds{consumer="varnish:edge:80"}', values: "0+60x5" }
      - { series: 'diptych_outbox_age_seconds{consumer="webhook:default"}', values: "0+60x5" }
    alert_rule_test:
      - { eval_time: 1m, alertname: DiptychEdgeStale, exp_alerts: [] }
      - eval_time: 4m
        alertname: DiptychEdgeStale
        exp_alerts:
          - exp_labels: { severity: critical, consumer: "varnish:edge:80" }
            exp_annotations:
              summary: varnish:edge:80 has not been purged within sixty seconds
              runbook: docs/operations.md#diptychedgestale

  - name: missing pages are not failures
    interval: 1m
    input_series:
      - { series: 'diptych_public_requests_total{status="4xx"}', values: "0+100x30" }
      - { series: 'diptych_public_requests_total{status="5xx"}', values: "0+0x15 0+10x15" }
    alert_rule_test:
      - { eval_time: 15m, alertname: DiptychPagesFailing, exp_alerts: [] }
      - eval_time: 28m
        alertname: DiptychPagesFailing
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: More than 1% of public requests fail
              runbook: docs/operations.md#diptychpagesfailing
