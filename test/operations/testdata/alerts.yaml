rule_files: [../../../deploy/alerts.yaml]
tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'tidegate_leader{pod="a"}', values: 1x40}
      - {series: 'tidegate_leader{pod="b"}', values: 0x40}
      - {series: 'tidegate_cache_up{pod="a"}', values: 1x20 0 0 1x18}
      - {series: 'tidegate_cache_trusted{pod="a"}', values: 1x20 0 0 1x18}
      - {series: 'tidegate_standby_pool_empty{pod="a",pool="shop/web"}', values: _x18 1 1 1 stale}
      - {series: 'tidegate_notifications_total{pod="a",result="failed"}', values: 0x5 3x35}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m}
  - name: trouble, across a change of leader
    interval: 1m
    input_series:
      - {series: 'tidegate_leader{pod="a"}', values: 1x20}
      - {series: 'tidegate_rollout_stuck{pod="a",rollout="shop/web",reason="CheckFailed"}', values: 1x15 stale}
      - {series: 'tidegate_rollout_stuck{pod="b",rollout="shop/web",reason="CheckFailed"}', values: _x17 1x3}
      - {series: 'tidegate_standby_pool_empty{pod="a",pool="shop/web"}', values: 1x20}
      - {series: 'tidegate_cluster_unreachable{pod="a",member="eu"}', values: 1x20}
      - {series: 'tidegate_cache_up{pod="a"}', values: 0x20}
      - {series: 'tidegate_cache_trusted{pod="a"}', values: 0x20}
      - {series: 'tidegate_notifications_total{pod="a",result="failed"}', values: 0+1x20}
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TidegateRolloutStuck"}', value: 1}
          - {labels: '{alertname="TidegatePoolEmpty"}', value: 1}
          - {labels: '{alertname="TidegateClusterUnreachable"}', value: 1}
          - {labels: '{alertname="TidegateCacheDown"}', value: 1}
          - {labels: '{alertname="TidegateNotificationsFailing"}', value: 1}
  - name: no controller runs
    interval: 1m
    input_series:
      - {series: 'tidegate_cache_up{pod="a"}', values: 1x20}
      - {series: 'tidegate_cache_trusted{pod="a"}', values: 0x20}
    promql_expr_test:
      - expr: sum by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TidegateNoLeader"}', value: 1}
          - {labels: '{alertname="TidegateCacheUntrusted"}', value: 1}
