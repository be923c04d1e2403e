groups:
  - name: resilience
    rules:
      - alert: ResilienceCorePathShed
        expr: max by (job) (resilience_shedding_level) >= 4
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} has no room for its P0 calls. Add capacity."
      - alert: ResilienceShedding
        expr: max by (job) (resilience_shedding_level) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} is overloaded, and lesser features are giving way."
      - alert: ResilienceBreakerOpen
        expr: max by (job, name) (max_over_time(resilience_circuit_breakers_open[1m])) > 0
        for: 3m
        labels:
          severity: warning
        annotations:
          summary: "The breaker {{ $labels.name }} of {{ $labels.job }} keeps opening."
      - alert: ResilienceFeatureDegraded
        expr: |
          sum by (job, name) (rate(resilience_calls_total{kind="features", outcome=~"stale|fallback|error"}[5m]))
            / sum by (job, name) (rate(resilience_calls_total{kind="features", outcome=~"served|stale|fallback|error"}[5m]))
            > 0.1
          and min by (job, name) (resilience_features_available) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Over 10% of the calls to {{ $labels.name }} get a substitute or an error, though it is switched on."
      - alert: ResilienceLimitRefusing
        expr: |
          sum by (job, kind, name) (rate(resilience_calls_total{kind=~"rate-limits|bulkheads", outcome="refused"}[5m]))
            / sum by (job, kind, name) (rate(resilience_calls_total{kind=~"rate-limits|bulkheads", outcome=~"admitted|refused"}[5m]))
            > 0.2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }}.{{ $labels.name }} refuses over 20% of its calls."
      - alert: ResilienceSwitchLeftOn
        expr: max by (job) (resilience_degradation_level + resilience_degradation_read_only) > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.job }} has been degraded or read-only for two hours. Is that still meant?"
      - alert: ResilienceChangeSkipped
        expr: max by (job) (resilience_changes_skipped) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "A stored change does not hold in {{ $labels.job }}. See /actuator/resiliencechanges."
      - alert: ResilienceDrillRunning
        expr: max by (job) (resilience_drills_active) > 0
        labels:
          severity: info
        annotations:
          summary: "A fault drill is running in {{ $labels.job }}."
