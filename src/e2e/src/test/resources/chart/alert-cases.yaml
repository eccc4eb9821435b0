# For `promtool test rules`.
rule_files: [alerts.yaml]
tests:
  - name: an agent that restarts, or a replica that so counts from zero, raises nothing
    interval: 1m
    input_series:
      - {series: 'usher_watch_connected{job="gpu-usher",pod="a"}', values: 1x60}
      - {series: 'usher_watch_connected{job="gpu-usher",pod="b"}', values: 1x29 0 1x29}
      - {series: 'usher_scheduler_alive{job="gpu-usher",pod="a"}', values: 1x60}
      - {series: 'usher_scheduler_alive{job="gpu-usher",pod="b"}', values: 1x29 0 1x29}
      - {series: 'usher_pods_unmutated{job="gpu-usher",pod="a"}', values: 7x60}
      - {series: 'usher_pods_unmutated{job="gpu-usher",pod="b"}', values: 7x29 0 7x29}
      - {series: 'usher_events_topic_retention_seconds{job="gpu-usher",pod="a"}', values: 34560000x60}
      - {series: 'usher_agents_dead{job="gpu-usher",pod="a"}', values: 0x29 1 1 0x28}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}
  - name: no replica at all
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="GpuUsherDown"}', value: 1}]
  - name: an optional API fails, and the required ones work
    interval: 1m
    input_series:
      - {series: 'usher_watch_connected{job="gpu-usher"}', values: 1x30}
      - {series: 'usher_watch_failing{job="gpu-usher",resource="nodepools"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname, resource) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="GpuUsherOptionalApiFailing",resource="nodepools"}', value: 1}]
  - name: everything else goes wrong
    interval: 1m
    input_series:
      - {series: 'usher_watch_connected{job="gpu-usher"}', values: 0x70}
      - {series: 'usher_scheduler_alive{job="gpu-usher"}', values: 0x70}
      - {series: 'usher_admission_seconds_count{job="gpu-usher",outcome="fault"}', values: 0+1x70}
      - {series: 'usher_extender_errors_total{job="gpu-usher"}', values: 0+1x70}
      - {series: 'usher_pods_unmutated{job="gpu-usher"}', values: 0+1x70}
      - {series: 'usher_certificate_expiry_timestamp_seconds{job="gpu-usher"}', values: 86400x70}
      - {series: 'usher_registry_login_failing{job="gpu-usher",registry="r.example"}', values: 1x70}
      - {series: 'usher_certificate_broken{job="gpu-usher"}', values: 1x70}
      - {series: 'usher_nodes{job="gpu-usher",state="unhealthy"}', values: 1x70}
      - {series: 'usher_agents_dead{job="gpu-usher"}', values: 1x70}
      - {series: 'usher_events_outbox_oldest_age_seconds{job="gpu-usher"}', values: 0+60x70}
      - {series: 'usher_events_outbox_durable{job="gpu-usher"}', values: 0x70}
      - {series: 'usher_events_topic_retention_seconds{job="gpu-usher",pod="a"}', values: 604800x70}
      - {series: 'usher_events_topic_retention_seconds{job="gpu-usher",pod="b"}', values: NaN}
      - {series: 'usher_events_gaps_total{job="gpu-usher"}', values: 0+1x70}
      - {series: 'usher_failures_lessons{job="gpu-usher",scope="cluster",suspended="false"}', values: 1x70}
      - {series: 'usher_failures_lessons{job="gpu-usher",scope="namespace",suspended="true"}', values: 1x70}
      - {series: 'usher_failures_durable{job="gpu-usher"}', values: 0x70}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 70m, exp_samples: [{labels: '{}', value: 17}]}
