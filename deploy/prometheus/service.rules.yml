# For whoever runs the service.
groups:
  - name: panfill-service
    rules:
      - record: job:panfill_consumer_lag:sum
        expr: sum by (job) (panfill_consumer_lag)

      # A stopped container leaves DNS, and then has no `up` series at all. `watch` needs no worker.
      - alert: WorkerDown
        expr: >-
          up{job="panfill-worker"} == 0
          or (absent(up{job="panfill-worker"}) unless on () up{job="panfill-watch"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ with $labels.instance }}Worker {{ . }} is down{{ else }}No worker is running{{ end }}'
          action: >-
            Read the last lines of its log, which say what to do if it stopped on purpose, and start
            it again. Readings wait in Kafka, so nothing is lost.

      - alert: FolderNotWatched
        expr: up{job=~"panfill-(watch|follow)"} == 0 or panfill_folder_reachable == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} is down, or cannot reach its folder"
          action: >-
            Read its log. Start it again, or mount the share. It catches up by itself, so nothing is
            lost.

      # A file that is only being copied is whole again long before this.
      - alert: FileUnreadable
        expr: max by (file) (panfill_file_unreadable)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.file }} cannot be used as it stands"
          action: >-
            The log names the line and the cause. Until the file is mended, nothing new in it counts.

      - alert: OutputNotWritten
        expr: panfill_failed_outputs > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A file or database that watch keeps is out of date
          action: >-
            The page and the log say which, and why. It is written as soon as that is put right.

      - alert: StationNotFilled
        expr: sum by (job) (panfill_failed_stations) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} of the stations could not be filled by {{ $labels.job }}"
          action: >-
            The log names each, with the error. Their readings are kept, and the other stations go
            on.

      - alert: ComparatorDown
        expr: up{job="panfill-comparator"} == 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: Comparator worker {{ $labels.instance }} is down
          action: Read its log and start it again. Fills do not depend on it.

      - alert: WorkerWithoutPartitions
        expr: sum by (job) (panfill_partitions{job="panfill-worker"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Workers are running, but none holds a partition
          action: >-
            Ask a worker's /readyz why. Check that the broker is up and that the workers' address
            and credentials for it are right.

      # A backfill has a large lag too, but a falling one.
      - alert: LagNotFalling
        expr: >-
          job:panfill_consumer_lag:sum{job="panfill-worker"} > 0
          and deriv(job:panfill_consumer_lag:sum[10m]) >= 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ printf "%.0f" $value }} readings are waiting, and the workers are not catching up'
          action: >-
            If a worker's CPU is full, add workers, up to one for each partition. Otherwise look in
            the workers' logs for failed commits, and check the broker.

      # The second clause catches a count that was already above zero at its first scrape.
      - alert: MessagesRejected
        expr: >-
          sum by (reason) (
            increase(panfill_rejected_total{job="panfill-worker"}[1h]) > 0
            or (panfill_rejected_total{job="panfill-worker"} > 0
              unless panfill_rejected_total offset 1h)
          )
        labels: { severity: warning }
        annotations:
          summary: Messages were rejected in the last hour ({{ $labels.reason }})
          action: >-
            Read the rejected topic, which has each message with its origin and the reason. Mend the
            producer and send the readings again.
