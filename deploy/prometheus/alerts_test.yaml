# For promtool test rules.
rule_files: [alerts.yaml]
tests:
  - name: a sound service raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="hashgrove"}', values: 1+0x90 }
      - { series: 'hashgrove_data_ok', values: 1+0x90 }
      - { series: 'hashgrove_storage_ok', values: 1+0x90 }
      - { series: 'hashgrove_failed_checks_total', values: 0+0x90 }
      - { series: 'hashgrove_device_in_service', values: 1+0x90 }
      - { series: 'hashgrove_workers', values: 1+0x90 }
      - { series: 'hashgrove_unfinished_jobs', values: 1+0x90 }
      - { series: 'hashgrove_launches_total', values: 0+60x90 }
      - { series: 'hashgrove_audit_ok', values: 1+0x90 }
      - { series: 'hashgrove_disk_reserve_ok', values: 1+0x90 }
      - { series: 'hashgrove_config_ok', values: 1+0x90 }
      - { series: 'hashgrove_issuer_ok', values: 1+0x90 }
      - { series: 'hashgrove_certificate_expiry_timestamp_seconds', values: 9000000+0x90 }
      - { series: 'hashgrove_calls_total{code="OK"}', values: 0+60x90 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples: []
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="hashgrove"}', values: 0+0x90 }
      - { series: 'hashgrove_data_ok', values: 1+0x90 }
      - { series: 'hashgrove_storage_ok', values: 0+0x90 }
      - { series: 'hashgrove_failed_checks_total', values: 1+0x90 }
      - { series: 'hashgrove_device_in_service', values: 0+0x90 }
      - { series: 'hashgrove_workers', values: 0+0x90 }
      - { series: 'hashgrove_unfinished_jobs', values: 1+0x90 }
      - { series: 'hashgrove_launches_total', values: 0+0x90 }
      - { series: 'hashgrove_audit_ok', values: 0+0x90 }
      - { series: 'hashgrove_disk_reserve_ok', values: 0+0x90 }
      - { series: 'hashgrove_config_ok', values: 0+0x90 }
      - { series: 'hashgrove_issuer_ok', values: 0+0x90 }
      - { series: 'hashgrove_certificate_expiry_timestamp_seconds', values: 0+0x90 }
      - { series: 'hashgrove_calls_total{code="OK"}', values: 0+60x90 }
      - { series: 'hashgrove_calls_total{code="UNAVAILABLE"}', values: 0+6x90 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="HashgroveDown"}', value: 1 }
          - { labels: '{alertname="HashgroveStorageFailing"}', value: 1 }
          - { labels: '{alertname="HashgroveFailedCheck"}', value: 1 }
          - { labels: '{alertname="HashgroveDeviceOutOfService"}', value: 1 }
          - { labels: '{alertname="HashgroveNoWorker"}', value: 1 }
          - { labels: '{alertname="HashgroveAuditFailing"}', value: 1 }
          - { labels: '{alertname="HashgroveDiskFull"}', value: 1 }
          - { labels: '{alertname="HashgroveConfigRefused"}', value: 1 }
          - { labels: '{alertname="HashgroveIssuerKeysStale"}', value: 1 }
          - { labels: '{alertname="HashgroveCertificateExpiring"}', value: 1 }
          - { labels: '{alertname="HashgroveCallsFailing"}', value: 1 }
  - name: doubt is not also reported as a failing disk
    interval: 1m
    input_series:
      - { series: 'hashgrove_data_ok', values: 0+0x90 }
      - { series: 'hashgrove_storage_ok', values: 0+0x90 }
      - { series: 'hashgrove_workers', values: 1+0x90 }
      - { series: 'hashgrove_unfinished_jobs', values: 1+0x90 }
      - { series: 'hashgrove_launches_total', values: 0+0x90 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="HashgroveDataInDoubt"}', value: 1 }
          - { labels: '{alertname="HashgroveNoProgress"}', value: 1 }
