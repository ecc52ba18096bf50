rule_files: [../../docs/prometheus/alerts.yml]
evaluation_interval: 15s
tests:
  # Each alert is off for ten minutes, and then on.
  - interval: 1m
    input_series:
      - {series: 'pkseed_alert{name="store_rewound"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="store_unreachable"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="store_slow"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="lease_at_risk"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="counter_near_end"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="layout_near_end"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="store_not_durable"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="clock_stepped_back"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="import_unfinished"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="store_refused"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="upgrade_waiting"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="counters_used_up"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="limit_near"}', values: 0x10 1x10}
      - {series: 'pkseed_alert{name="reload_failed"}', values: 0x10 1x10}
      - {series: 'up{job="pkseed"}', values: 1x10 0x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: PkseedStoreRewound}
      - eval_time: 17m
        alertname: PkseedStoreRewound
        exp_alerts:
          - exp_labels: {name: store_rewound, severity: critical}
            exp_annotations: {summary: "The store has gone back in time, and counters have stopped."}
      - {eval_time: 10m, alertname: PkseedStoreUnreachable}
      - eval_time: 17m
        alertname: PkseedStoreUnreachable
        exp_alerts:
          - exp_labels: {name: store_unreachable, severity: critical}
            exp_annotations: {summary: "The store is out of reach; only caches are being served."}
      - {eval_time: 10m, alertname: PkseedStoreSlow}
      - eval_time: 17m
        alertname: PkseedStoreSlow
        exp_alerts:
          - exp_labels: {name: store_slow, severity: warning}
            exp_annotations: {summary: "Visits to the store take a second or more."}
      - {eval_time: 10m, alertname: PkseedLeaseAtRisk}
      - eval_time: 17m
        alertname: PkseedLeaseAtRisk
        exp_alerts:
          - exp_labels: {name: lease_at_risk, severity: warning}
            exp_annotations: {summary: "The snowflake node is not being renewed, or there is none."}
      - {eval_time: 10m, alertname: PkseedCounterNearEnd}
      - eval_time: 17m
        alertname: PkseedCounterNearEnd
        exp_alerts:
          - exp_labels: {name: counter_near_end, severity: warning}
            exp_annotations: {summary: "A counter is near the end of its numbers."}
      - {eval_time: 10m, alertname: PkseedLayoutNearEnd}
      - eval_time: 17m
        alertname: PkseedLayoutNearEnd
        exp_alerts:
          - exp_labels: {name: layout_near_end, severity: warning}
            exp_annotations: {summary: "A snowflake layout has under two years left."}
      - {eval_time: 10m, alertname: PkseedStoreNotDurable}
      - eval_time: 17m
        alertname: PkseedStoreNotDurable
        exp_alerts:
          - exp_labels: {name: store_not_durable, severity: warning}
            exp_annotations: {summary: "The database can lose commits."}
      - {eval_time: 10m, alertname: PkseedClockSteppedBack}
      - eval_time: 17m
        alertname: PkseedClockSteppedBack
        exp_alerts:
          - exp_labels: {name: clock_stepped_back, severity: warning}
            exp_annotations: {summary: "The clock stepped back."}
      - {eval_time: 10m, alertname: PkseedImportUnfinished}
      - eval_time: 17m
        alertname: PkseedImportUnfinished
        exp_alerts:
          - exp_labels: {name: import_unfinished, severity: critical}
            exp_annotations: {summary: "An import has not finished, so nothing is issued."}
      - {eval_time: 10m, alertname: PkseedStoreRefused}
      - eval_time: 17m
        alertname: PkseedStoreRefused
        exp_alerts:
          - exp_labels: {name: store_refused, severity: critical}
            exp_annotations: {summary: "The store refuses this daemon, and waiting will not help."}
      - {eval_time: 10m, alertname: PkseedUpgradeWaiting}
      - eval_time: 17m
        alertname: PkseedUpgradeWaiting
        exp_alerts:
          - exp_labels: {name: upgrade_waiting, severity: critical}
            exp_annotations: {summary: "This daemon issues nothing until the older daemons have stopped."}
      - {eval_time: 10m, alertname: PkseedCountersUsedUp}
      - eval_time: 17m
        alertname: PkseedCountersUsedUp
        exp_alerts:
          - exp_labels: {name: counters_used_up, severity: critical}
            exp_annotations: {summary: "max_counters is reached, so new counters are refused."}
      - {eval_time: 10m, alertname: PkseedLimitNear}
      - eval_time: 17m
        alertname: PkseedLimitNear
        exp_alerts:
          - exp_labels: {name: limit_near, severity: warning}
            exp_annotations: {summary: "80% of a limit is used; pkseed_limit_used_ratio says which."}
      - {eval_time: 10m, alertname: PkseedReloadFailed}
      - eval_time: 17m
        alertname: PkseedReloadFailed
        exp_alerts:
          - exp_labels: {name: reload_failed, severity: warning}
            exp_annotations: {summary: "A reload met a bad file, and changed nothing."}
      - {eval_time: 10m, alertname: PkseedDown}
      - eval_time: 17m
        alertname: PkseedDown
        exp_alerts:
          - exp_labels: {job: pkseed, severity: critical}
            exp_annotations: {summary: "pkseedd does not answer."}
