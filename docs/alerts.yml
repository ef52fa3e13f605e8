# Prometheus rules for Endcap. List this file under `rule_files`, and scrape /metrics on every instance, workers too.
# `critical` means that users or money are affected now, and `warning` that somebody should look today.
# The label `prefix` is ENDCAP_RESOURCE_PREFIX, which tells deployments apart.
groups:
  - name: endcap-fleet
    rules:
      - alert: EndcapNotScraped
        expr: absent(endcap_instance_info)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No instance answers Prometheus, so no other alert can fire.
          description: Check the instances, and that the scrape's key has the scope `metrics`.

      - alert: EndcapNoWorker
        expr: count by (prefix) (endcap_instance_info) unless count by (prefix) (endcap_instance_info{role!="api"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is running in {{ $labels.prefix }}.
          description: Events, imports and reports wait, and frequency caps do not count. Start `endcap serve --role worker`.

      - alert: EndcapNoApiInstance
        expr: count by (prefix) (endcap_instance_info) unless count by (prefix) (endcap_instance_info{role!="worker"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No API instance is running in {{ $labels.prefix }}.
          description: Nothing serves feeds or takes spend. Start `endcap serve --role api`. With `disk` durability, start one on each one's data folder.

      - alert: EndcapTaskFailing
        expr: increase(endcap_task_failures_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The background task {{ $labels.task }} keeps failing on {{ $labels.instance }}.
          description: The instance's log has the cause, under the task's name.

      - alert: EndcapJournalDamaged
        expr: increase(endcap_journal_damaged_spends_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: Spends in the journal of {{ $labels.instance }} did not match their checksum, and could not be sent.
          description: Their budgets have counted them, and the ledger books the sum as a settlement. Replace the instance's disk.

      - alert: EndcapFileDamaged
        expr: max by (folder) (endcap_damaged_files) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A stored file in {{ $labels.folder }} is missing or does not match its checksum.
          description: Whatever needs the file waits or fails. GET /v1/damaged-files names it. Put it back from a backup, and it returns by itself. If no backup has it, give it up.

      - alert: EndcapFileSetAside
        expr: max by (consumer) (endcap_files_set_aside) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An event file cannot be read for {{ $labels.consumer }}, and has been set aside.
          description: The other files go on, and this one is tried again at least hourly. A worker's log has the file and the cause.

  - name: endcap-money
    rules:
      - alert: EndcapWatermarkStalled
        expr: max(endcap_watermark_stalled_senders) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Events that were sent have not arrived, so some reversals and statements wait.
          description: Look for a backlog in the event queue, and replay its dead letters.

      - alert: EndcapClocksDiffer
        expr: endcap_clock_lead_seconds > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The clock of {{ $labels.instance }} is ahead of another instance's.
          description: Days end by the slowest clock, so statements may be late. Check NTP on every instance.

      - alert: EndcapChargesFenced
        expr: increase(endcap_charges_fenced_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: Charges came after their data folder was settled, and were dropped.
          description: That is expected if an instance woke after a long pause. Otherwise, check whether SQS held messages back.

      - alert: EndcapUnconfirmedMoney
        expr: endcap_unconfirmed_money - endcap_self_settling_money > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An instance died holding leases worth {{ $value }}, which need a person.
          description: Start an instance on its data folder. If the folder is lost, settle the leases.

      - alert: EndcapSettlingHeldUp
        expr: max(endcap_self_settling_money) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Leases worth {{ $value }} should have settled by themselves by now.
          description: Look for a backlog in the event queue, dead letters, damaged files, and instances that keep dying.

      - alert: EndcapSpendUnavailable
        expr: sum by (job, instance) (rate(endcap_http_request_seconds_count{route=~"POST /v1/spend.*",status="503"}[2m])) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Spend gets 503 on {{ $labels.instance }}.
          description: Its log has the cause. With `queue` durability, check SQS first.

      - alert: EndcapDiskFull
        expr: endcap_disk_free_bytes < endcap_disk_reserve_bytes
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The disk of {{ $labels.instance }} is down to its reserve, so imports and ingestion wait.
          description: Make room before the journal uses the rest.

      - alert: EndcapJournalFailing
        expr: increase(endcap_journal_failures_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Spend is getting 503 on {{ $labels.instance }}, which cannot write its journal.
          description: Free or replace that instance's disk.

      - alert: EndcapBudgetsNotWritten
        expr: endcap_flush_lag_seconds > 3 * endcap_flush_interval_seconds or increase(endcap_flush_failures_total[1m]) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Budgets cannot be written from {{ $labels.instance }}, so spend answers `retry`.
          description: Check DynamoDB, and the role's credentials and policy.

      - alert: EndcapJournalBacklogGrowing
        expr: endcap_journal_backlog_spends > endcap_journal_backlog_spends offset 2m
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Spends on {{ $labels.instance }} are not reaching the ledger, and its journal grows.
          description: Check SQS.

      - alert: EndcapRepeatedSpends
        expr: increase(endcap_repeats_credited_total[15m]) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A caller keeps sending spend ids again, late or to other instances.
          description: Each repeat is given back, but holds money until then. Look at the caller's retries.

  - name: endcap-serving
    rules:
      - alert: EndcapSnapshotStale
        expr: endcap_snapshot_age_seconds > 30
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Edits and revoked keys are not reaching {{ $labels.instance }}.
          description: Check SQL.

      - alert: EndcapFeedDegraded
        expr: increase(endcap_feed_degraded_total[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Users of {{ $labels.instance }} are missing their targeted campaigns.
          description: Check DynamoDB's latency and throttling.

      - alert: EndcapTableThrottled
        expr: increase(endcap_dynamodb_throttles_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The DynamoDB table {{ $labels.table }} is at its capacity.
          description: Raise its warm throughput or its quota, or lower ENDCAP_IMPORT_WRITES_PER_SECOND.

      - alert: EndcapCostlyPartition
        expr: increase(endcap_feed_costly_partitions_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A user has very many rows, or is asked for very often.
          description: GET /v1/diagnostics/partitions on {{ $labels.instance }} names them.

      - alert: EndcapSheddingLoad
        expr: increase(endcap_http_shed_total[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Requests are being refused by {{ $labels.instance }}.
          description: It is overloaded, or waiting on a store. Add instances, unless another alert names the store.

      - alert: EndcapSlowRequests
        expr: |
          histogram_quantile(0.99, sum by (job, instance, route, le) (
            rate(endcap_http_request_seconds_bucket{route=~".*/v1/(spend|users/[^/]+/campaigns)"}[5m])
          )) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One in a hundred calls of {{ $labels.route }} takes over a second on {{ $labels.instance }}.
          description: It is overloaded, or waiting on a store. Add instances, unless another alert names the store.

  - name: endcap-queues
    rules:
      # Every instance reports every queue.
      - record: prefix_queue:endcap_queue_messages:max
        expr: max by (prefix, queue) (endcap_queue_messages * on (job, instance) group_left (prefix) endcap_instance_info)

      - alert: EndcapQueueGrowing
        expr: prefix_queue:endcap_queue_messages:max > prefix_queue:endcap_queue_messages:max offset 5m
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The workers of {{ $labels.prefix }} are behind on the queue {{ $labels.queue }}.
          description: Read their logs, or add workers. While `impressions` is behind, frequency caps bite late.

      - alert: EndcapOrderConflicts
        expr: increase(endcap_order_conflicts_total[1h]) > 0
        labels: { severity: warning }
        annotations:
          summary: Orders were dropped as repeats, although their values differed.
          description: GET /v1/events/conflicts lists them. A sender gives different orders of one user the same id.

      - alert: EndcapDeadLetters
        expr: prefix_queue:endcap_queue_messages:max{queue="events-dead-letters"} > 0
        labels: { severity: warning }
        annotations:
          summary: Events are missing from the analytics of {{ $labels.prefix }}.
          description: GET /v1/events/dead-letters shows them. Replay them within 14 days, or they are lost.
