# Alert rules for Prometheus. They take the servers of one service to be scraped as the job "hashgrove".
groups:
  - name: hashgrove
    rules:
      - alert: HashgroveDown
        expr: up{job="hashgrove"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A server does not answer Prometheus.
      - alert: HashgroveDataInDoubt
        expr: hashgrove_data_ok == 0
        labels: { severity: critical }
        annotations:
          summary: The database is damaged or has gone back. Run hashgrove database status.
      - alert: HashgroveStorageFailing
        expr: hashgrove_storage_ok == 0 and hashgrove_data_ok == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A server cannot use its database. Its log has the cause.
      - alert: HashgroveFailedCheck
        expr: hashgrove_failed_checks_total > 0
        labels: { severity: critical }
        annotations:
          summary: A device computed something wrongly. Its earlier keys need checking.
      - alert: HashgroveDeviceOutOfService
        expr: hashgrove_device_in_service == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A device makes no keys until an operator acts.
      - alert: HashgroveNoWorker
        expr: max(hashgrove_workers) == 0 and max(hashgrove_unfinished_jobs) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Jobs are waiting, and no server has a device at work.
      - alert: HashgroveNoProgress
        expr: max(hashgrove_workers) > 0 and max(hashgrove_unfinished_jobs) > 0 and sum(rate(hashgrove_launches_total[5m])) == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Jobs are waiting, and no launch has finished.
      - alert: HashgroveAuditFailing
        expr: hashgrove_audit_ok == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A server cannot write its audit log, and refuses every call.
      - alert: HashgroveDiskFull
        expr: hashgrove_disk_reserve_ok == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A server lives on the spare space of its disk.
      - alert: HashgroveConfigRefused
        expr: hashgrove_config_ok == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A server has refused its new configuration, and runs on the old one.
      - alert: HashgroveIssuerKeysStale
        expr: hashgrove_issuer_ok == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The key set of the OIDC provider cannot be fetched. The last one serves for a day.
      - alert: HashgroveCertificateExpiring
        expr: hashgrove_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The certificate of a server expires within two weeks.
      - alert: HashgroveCallsFailing
        expr: sum(rate(hashgrove_calls_total{code=~"INTERNAL|DATA_LOSS|UNAVAILABLE"}[5m])) > 0.05 * sum(rate(hashgrove_calls_total[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than one call in twenty fails through no fault of the caller.
