groups:
  - name: gpu-usher
    rules:
      - alert: GpuUsherDown
        expr: absent(usher_watch_connected{job="gpu-usher"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica answers. GPU pods are refused or admitted unchanged, and routed ones wait."
      - alert: GpuUsherViewStale
        expr: usher_watch_connected{job="gpu-usher"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} has lost the API server, and answers from an old view."
      - alert: GpuUsherOptionalApiFailing
        expr: max by (resource) (usher_watch_failing{job="gpu-usher"}) == 1 unless on () usher_watch_connected{job="gpu-usher"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The API server fails to serve {{ $labels.resource }}, so Usher works from an old view of them, or none."
      - alert: GpuUsherSchedulerDown
        expr: max(usher_scheduler_alive{job="gpu-usher"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The bundled scheduler's Lease is stale. New GPU pods go to the default scheduler."
      - alert: GpuUsherAdmissionFaults
        expr: sum(increase(usher_admission_seconds_count{job="gpu-usher",outcome="fault"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A pod was admitted unchanged after an internal error. The log has the cause."
      - alert: GpuUsherExtenderErrors
        expr: sum(rate(usher_extender_errors_total{job="gpu-usher"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The extender keeps failing calls, so GPU pods wait."
      - alert: GpuUsherPodsUnmutated
        expr: max(usher_pods_unmutated{job="gpu-usher"}) > max(usher_pods_unmutated{job="gpu-usher"} offset 30m)
        labels: {severity: warning}
        annotations:
          summary: "New GPU pods have slipped past the webhook."
      - alert: GpuUsherCertificateExpiring
        expr: min(usher_certificate_expiry_timestamp_seconds{job="gpu-usher"}) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A certificate in use expires within a week."
      - alert: GpuUsherCertificateBroken
        expr: usher_certificate_broken{job="gpu-usher"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot use its certificate files, and would not start again."
      - alert: GpuUsherRegistryLoginFailing
        expr: max by (registry) (usher_registry_login_failing{job="gpu-usher"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The login for {{ $labels.registry }} no longer works, so private images are judged by their tags alone."
      - alert: GpuUsherGpuUnhealthy
        expr: max(usher_nodes{job="gpu-usher",state="unhealthy"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} nodes are refused for an unhealthy GPU. `usher doctor` names them."
      - alert: GpuUsherDriverUpgradeFailed
        expr: max(usher_nodes_upgrade_failed{job="gpu-usher"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The driver upgrade has failed on {{ $value }} nodes. `usher doctor` names them."
      - alert: GpuUsherPodsFitNowhere
        expr: max(usher_pods_unfit{job="gpu-usher"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} pods wait though no node would take them even if empty. `usher doctor` names them."
      - alert: GpuUsherAgentDead
        expr: max(usher_agents_dead{job="gpu-usher"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agents of {{ $value }} nodes have stopped. No new GPU fault is seen there, and one that they reported stands."
      - alert: GpuUsherEventsStuck
        expr: max(usher_events_outbox_oldest_age_seconds{job="gpu-usher"}) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events have not reached Kafka for ten minutes. They are kept until the outbox is full."
      - alert: GpuUsherOutboxNotDurable
        expr: usher_events_outbox_durable{job="gpu-usher"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot write its outbox, and keeps events only in memory."
      - alert: GpuUsherNodeRuntimeBroken
        expr: max(usher_failures_lessons{job="gpu-usher",scope!="container",suspended="false"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A node cannot start GPU containers. usher failures names it."
      - alert: GpuUsherFailuresWidespread
        expr: max(usher_failures_lessons{job="gpu-usher",scope!="container",suspended="true"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Many nodes seem unable to start GPU containers, so none is closed for it."
      - alert: GpuUsherLessonsNotDurable
        expr: usher_failures_durable{job="gpu-usher"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} keeps what failures teach only in memory."
      - alert: GpuUsherEventGap
        expr: sum(increase(usher_events_gaps_total{job="gpu-usher"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A stream.gap event was published, so consumers may be missing events."
      - alert: GpuUsherTopicRetentionShort
        expr: min(usher_events_topic_retention_seconds{job="gpu-usher"} < 62 * 86400)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The topic keeps less than two months, so a monthly bill cannot be made from it."
