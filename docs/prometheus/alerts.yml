# Prometheus rules for pkseedd, scraped as the job "pkseed". `pkseed status` gives each fix.
groups:
  - name: pkseed
    rules:
      - alert: PkseedStoreRewound
        expr: pkseed_alert{name="store_rewound"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "The store has gone back in time, and counters have stopped."}
      - alert: PkseedSeveralWriters
        expr: pkseed_alert{name="several_writers"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "Daemons write to several servers, so nothing is reserved."}
      - alert: PkseedDaemonAwaited
        expr: pkseed_alert{name="daemon_awaited"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "Nothing is reserved until a silent daemon checks in."}
      - alert: PkseedNumbersMissing
        expr: pkseed_alert{name="numbers_missing"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "A gapless series has lost ledger rows, and refuses new keys."}
      - alert: PkseedReplicaNotSynchronous
        expr: pkseed_alert{name="replica_not_synchronous"} == 1
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Semi-synchronous replication has fallen back."}
      - alert: PkseedMarginInForce
        expr: pkseed_alert{name="margin_in_force"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "New counters skip a recovery's margin."}
      - alert: PkseedStoreUnreachable
        expr: pkseed_alert{name="store_unreachable"} == 1
        for: 15s
        labels: {severity: critical}
        annotations: {summary: "The store is out of reach; only caches are being served."}
      - alert: PkseedStoreSlow
        expr: pkseed_alert{name="store_slow"} == 1
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Visits to the store take a second or more."}
      - alert: PkseedLeaseAtRisk
        expr: pkseed_alert{name="lease_at_risk"} == 1
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "The snowflake node is not being renewed, or there is none."}
      - alert: PkseedCounterNearEnd
        expr: pkseed_alert{name="counter_near_end"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A counter is near the end of its numbers."}
      - alert: PkseedRangeNearEnd
        expr: pkseed_alert{name="range_near_end"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A series' granted ranges are about to run out or expire."}
      - alert: PkseedLayoutNearEnd
        expr: pkseed_alert{name="layout_near_end"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A snowflake layout has under two years left."}
      - alert: PkseedStoreNotDurable
        expr: pkseed_alert{name="store_not_durable"} == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The database can lose commits."}
      - alert: PkseedClockSteppedBack
        expr: pkseed_alert{name="clock_stepped_back"} == 1
        for: 0m
        labels: {severity: warning}
        annotations: {summary: "The clock stepped back."}
      - alert: PkseedImportUnfinished
        expr: pkseed_alert{name="import_unfinished"} == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "An import has not finished, so nothing is issued."}
      - alert: PkseedStoreRefused
        expr: pkseed_alert{name="store_refused"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "The store refuses this daemon, and waiting will not help."}
      - alert: PkseedUpgradeWaiting
        expr: pkseed_alert{name="upgrade_waiting"} == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "This daemon issues nothing until the older daemons have stopped."}
      - alert: PkseedCountersUsedUp
        expr: pkseed_alert{name="counters_used_up"} == 1
        for: 0m
        labels: {severity: critical}
        annotations: {summary: "max_counters is reached, so new counters are refused."}
      - alert: PkseedLimitNear
        expr: pkseed_alert{name="limit_near"} == 1
        for: 0m
        labels: {severity: warning}
        annotations: {summary: "80% of a limit is used; pkseed_limit_used_ratio says which."}
      - alert: PkseedReloadFailed
        expr: pkseed_alert{name="reload_failed"} == 1
        for: 0m
        labels: {severity: warning}
        annotations: {summary: "A reload met a bad file, and changed nothing."}
      - alert: PkseedDown
        expr: up{job="pkseed"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "pkseedd does not answer."}
