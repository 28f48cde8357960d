# Prometheus loads this file as it is. docs/operations.md says what to do about each alert.
groups:
  - name: tidegate
    rules:
      # Each drops the pod's labels and bridges a gap, so that a new leader does not start the wait again.
      - alert: TidegateRolloutStuck
        expr: max without (instance, pod) (max_over_time(tidegate_rollout_stuck[2m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Rollout {{ $labels.rollout }} is stuck with {{ $labels.reason }}.
          description: It will not go on by itself. Its message names the cause; mend that, and retry or abort.
      - alert: TidegatePoolEmpty
        expr: max without (instance, pod) (max_over_time(tidegate_standby_pool_empty[2m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Standby pool {{ $labels.pool }} has no ready pod.
          description: A scale-out would start cold. The pool's conditions say why.
      - alert: TidegateClusterUnreachable
        expr: max without (instance, pod) (max_over_time(tidegate_cluster_unreachable[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Member cluster {{ $labels.member }} does not answer.
          description: It gets no changes, and its workloads run on. Its condition Reachable says why.
      - alert: TidegateCacheDown
        expr: min without (instance, pod) (tidegate_cache_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Tidegate cannot reach Redis.
          description: Answers stay right, but each read costs calls to kube-apiserver.
      - alert: TidegateCacheUntrusted
        expr: max without (instance, pod) (tidegate_cache_trusted) == 0 and min without (instance, pod) (tidegate_cache_up) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Redis answers, but Tidegate's leader does not keep it current.
          description: Reads go to kube-apiserver. Redis may be full or read-only, or the leader cut off; its log says which.
      - alert: TidegateNoLeader
        expr: max without (instance, pod) (tidegate_leader) == 0 or absent(tidegate_leader)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No Tidegate controller leads.
          description: Workloads serve on, but no rollout moves or aborts, and the alerts about objects are blind.
      - alert: TidegateNotificationsFailing
        expr: sum without (instance, pod, result) (increase(tidegate_notifications_total{result!="delivered"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tidegate cannot deliver notifications.
          description: Each is given up after an hour. The leader's log has the receiver's answer.
