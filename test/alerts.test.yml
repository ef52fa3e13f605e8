# Run with `promtool test rules`. Each case lists all the alerts that fire, so it also shows that the others do not.
rule_files: [../docs/alerts.yml]

tests:
  - name: a healthy fleet, with the blips that any has
    interval: 1m
    input_series:
      - &api { series: 'endcap_instance_info{job="api",instance="a",prefix="shop",role="api"}', values: 1x90 }
      - &worker
        series: endcap_instance_info{job="worker",instance="w",prefix="shop",role="worker"}
        values: 1x90
      - { series: 'endcap_flush_interval_seconds{instance="a"}', values: 60x90 }
      - { series: 'endcap_flush_lag_seconds{instance="a"}', values: 100x90 }
      - { series: 'endcap_flush_failures_total{instance="a"}', values: 0x5 1x80 }
      - { series: 'endcap_feed_degraded_total{instance="a"}', values: 0x5 1x80 }
      - { series: 'endcap_task_failures_total{instance="a",task="t"}', values: 0x5 1x80 }
      - { series: 'endcap_unconfirmed_money{instance="a"}', values: 0x5 20x5 0x80 }
      - { series: 'endcap_self_settling_money{instance="a"}', values: 0x90 }
      - { series: 'endcap_unconfirmed_money{instance="b"}', values: 20x12 0x80 }
      - { series: 'endcap_self_settling_money{instance="b"}', values: 20x12 0x80 }
      - { series: 'endcap_journal_backlog_spends{instance="a"}', values: 0x5 900x80 }
      - {
          series: 'endcap_queue_messages{job="api",instance="a",queue="audience-chunks"}',
          values: 0x5 900-10x80,
        }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[80m])
        eval_time: 80m
        exp_samples: []

  - name: nothing is scraped
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname, prefix) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="EndcapNotScraped"}', value: 1 }]

  - name: the last worker goes, and its queue grows, while another deployment is well
    interval: 1m
    input_series:
      - *api
      - {
          series: 'endcap_instance_info{job="worker",instance="w",prefix="shop",role="worker"}',
          values: 1x9 stale,
        }
      - { series: 'endcap_instance_info{job="api",instance="s",prefix="staging",role="all"}', values: 1x90 }
      - { series: 'endcap_queue_messages{job="api",instance="a",queue="events"}', values: 0x9 5+5x80 }
      - { series: 'endcap_queue_messages{job="api",instance="s",queue="events"}', values: 9000x90 }
    promql_expr_test:
      - { expr: *firing, eval_time: 11m, exp_samples: [] }
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="EndcapNoWorker",prefix="shop"}', value: 1 }
          - { labels: '{alertname="EndcapQueueGrowing",prefix="shop"}', value: 1 }
    alert_rule_test:
      - alertname: EndcapNoWorker
        eval_time: 12m
        exp_alerts:
          - exp_labels: { prefix: shop, severity: critical }
            exp_annotations:
              summary: No worker is running in shop.
              description: Events, imports and reports wait, and frequency caps do not count. Start `endcap serve --role worker`.

  - name: only a worker is left, and one dead letter is reported once
    interval: 1m
    input_series:
      - *worker
      - {
          series: 'endcap_instance_info{job="worker",instance="x",prefix="shop",role="worker"}',
          values: 1x90,
        }
      - {
          series: 'endcap_queue_messages{job="worker",instance="w",queue="events-dead-letters"}',
          values: 1x90,
        }
      - {
          series: 'endcap_queue_messages{job="worker",instance="x",queue="events-dead-letters"}',
          values: 1x90,
        }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples:
          - { labels: '{alertname="EndcapNoApiInstance",prefix="shop"}', value: 1 }
          - { labels: '{alertname="EndcapDeadLetters",prefix="shop"}', value: 1 }

  - name: money, where a late flush counts on one instance and failed ones on another
    interval: 1m
    input_series:
      - *api
      - *worker
      - { series: 'endcap_unconfirmed_money{instance="a"}', values: 0.5x90 }
      - { series: 'endcap_self_settling_money{instance="a"}', values: 0.25x90 }
      - {
          series: 'endcap_http_request_seconds_count{instance="a",route="POST /v1/spend",status="503"}',
          values: 0+60x90,
        }
      - { series: 'endcap_charges_fenced_total{instance="w"}', values: 0x65 1x20 }
      - { series: 'endcap_order_conflicts_total{instance="w"}', values: 0x65 1x20 }
      - { series: 'endcap_journal_failures_total{instance="a"}', values: 0x69 1 }
      - { series: 'endcap_disk_free_bytes{instance="a"}', values: 900x60 90x30 }
      - { series: 'endcap_disk_reserve_bytes{instance="a"}', values: 100x90 }
      - { series: 'endcap_flush_interval_seconds{instance="a"}', values: 10x90 }
      - { series: 'endcap_flush_lag_seconds{instance="a"}', values: 31x90 }
      - { series: 'endcap_flush_failures_total{instance="b"}', values: 0+6x90 }
      - { series: 'endcap_journal_backlog_spends{instance="a"}', values: 0+100x90 }
      - { series: 'endcap_repeats_credited_total{instance="w"}', values: 0+1x90 }
      - { series: 'endcap_journal_damaged_spends_total{instance="a"}', values: 0x60 3x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="EndcapUnconfirmedMoney"}', value: 1 }
          - { labels: '{alertname="EndcapSettlingHeldUp"}', value: 1 }
          - { labels: '{alertname="EndcapSpendUnavailable"}', value: 1 }
          - { labels: '{alertname="EndcapChargesFenced"}', value: 1 }
          - { labels: '{alertname="EndcapOrderConflicts"}', value: 1 }
          - { labels: '{alertname="EndcapDiskFull"}', value: 1 }
          - { labels: '{alertname="EndcapJournalFailing"}', value: 1 }
          - { labels: '{alertname="EndcapJournalDamaged"}', value: 1 }
          - { labels: '{alertname="EndcapBudgetsNotWritten"}', value: 2 }
          - { labels: '{alertname="EndcapJournalBacklogGrowing"}', value: 1 }
          - { labels: '{alertname="EndcapRepeatedSpends"}', value: 1 }

  - name: serving, where a slow upload is no slow request
    interval: 1m
    input_series:
      - *api
      - *worker
      - { series: 'endcap_snapshot_age_seconds{instance="a"}', values: 0+60x20 }
      - { series: 'endcap_feed_degraded_total{instance="a"}', values: 0+1x20 }
      - { series: 'endcap_dynamodb_throttles_total{instance="a",table="stock"}', values: 0+1x20 }
      - { series: 'endcap_feed_costly_partitions_total{instance="a",kind="hot"}', values: 0x14 1 }
      - { series: 'endcap_http_shed_total{instance="a"}', values: 0+1x20 }
      - { series: 'endcap_task_failures_total{instance="a",task="t"}', values: 0+1x20 }
      - { series: 'endcap_http_request_seconds_bucket{route="POST /v1/spend",le="1"}', values: 0+90x20 }
      - { series: 'endcap_http_request_seconds_bucket{route="POST /v1/spend",le="5"}', values: 0+100x20 }
      - { series: 'endcap_http_request_seconds_bucket{route="POST /v1/spend",le="+Inf"}', values: 0+100x20 }
      - { series: 'endcap_http_request_seconds_bucket{route="POST /v1/events/imports",le="5"}', values: 0x20 }
      - {
          series: 'endcap_http_request_seconds_bucket{route="POST /v1/events/imports",le="+Inf"}',
          values: 0+1x20,
        }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="EndcapSnapshotStale"}', value: 1 }
          - { labels: '{alertname="EndcapFeedDegraded"}', value: 1 }
          - { labels: '{alertname="EndcapTableThrottled"}', value: 1 }
          - { labels: '{alertname="EndcapCostlyPartition"}', value: 1 }
          - { labels: '{alertname="EndcapSheddingLoad"}', value: 1 }
          - { labels: '{alertname="EndcapTaskFailing"}', value: 1 }
          - { labels: '{alertname="EndcapSlowRequests"}', value: 1 }

  - name: an event file is damaged, and the ledger has set it aside, while a damaged index is soon made again
    interval: 1m
    input_series:
      - *api
      - *worker
      - { series: 'endcap_damaged_files{instance="w",folder="events"}', values: 0x5 1x80 }
      - { series: 'endcap_damaged_files{instance="w",folder="index/events"}', values: 0x5 1 0x80 }
      - { series: 'endcap_files_set_aside{instance="w",consumer="ledger"}', values: 0x5 1x80 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="EndcapFileDamaged"}', value: 1 }
          - { labels: '{alertname="EndcapFileSetAside"}', value: 1 }

  - name: messages are missing, and one clock runs ahead
    interval: 1m
    input_series:
      - *api
      - *worker
      - { series: 'endcap_watermark_stalled_senders{instance="w"}', values: 0x5 1x80 }
      - { series: 'endcap_clock_lead_seconds{instance="w"}', values: 1x5 3600x80 }
      - { series: 'endcap_clock_lead_seconds{instance="a"}', values: 1x90 }
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples:
          - { labels: '{alertname="EndcapWatermarkStalled"}', value: 1 }
          - { labels: '{alertname="EndcapClocksDiffer"}', value: 1 }
