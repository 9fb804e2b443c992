# promtool test rules deploy/prometheus/rules.test.yml
# Each case has series that must raise the alert, beside near misses that must not.
rule_files: [stations.rules.yml, service.rules.yml]
evaluation_interval: 1m

tests:
  - name: a drifting pan is named with its direction, size and start
    interval: 1m
    input_series:
      - { series: 'panfill_station_drift{station="a\"b/c"}', values: 1x5 }
      - { series: 'panfill_station_shift_ratio{station="a\"b/c"}', values: 0.183x5 }
      - { series: 'panfill_station_shift_start_timestamp_seconds{station="a\"b/c"}', values: 1677801600x5 }
      - { series: 'panfill_station_drift{station="guarded"}', values: 0x5 }
      - { series: 'panfill_station_shift_ratio{station="guarded"}', values: -0.12x5 }
      - { series: 'panfill_station_shift_start_timestamp_seconds{station="guarded"}', values: 1577836800x5 }
      - { series: 'panfill_station_drift{station="sound"}', values: 0x5 }
      - { series: 'panfill_station_drift{station="retired"}', values: 0x5 }
      - { series: 'panfill_station_shift_ratio{station="retired"}', values: 0.2x5 }
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="retired"}', values: 86400000x5 }
      - { series: 'panfill_station_last_pan_timestamp_seconds{station="retired"}', values: 0x5 }
    alert_rule_test:
      - eval_time: 1m
        alertname: PanDrifting
        exp_alerts:
          - exp_labels: { station: a"b/c, severity: warning }
            exp_annotations:
              summary: a"b/c has read 18% high since about 2023-03-03
              action: >-
                Visit the pan. If it reads high, look for a leak or for animals drinking; if low,
                for shade, shelter or a new bird guard. Check the weather sensors too. Once it is
                right, send a reading with pan_serviced set to true. If the readings were right,
                accept them on the page.
      - eval_time: 1m
        alertname: PanStillShifted
        exp_alerts:
          - exp_labels: { station: guarded, severity: info }
            exp_annotations:
              summary: guarded has read 12% low since about 2020-01-01
              action: >-
                Its readings and fills carry the flag "shifted". Repair the pan or, if the new level
                is right, accept it on the page.

  - name: silence is judged against the network, and outlasts a move between workers
    interval: 1m
    input_series: # day 1000 is 86400000
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="unread"}', values: 86400000x30 }
      - { series: 'panfill_station_last_pan_timestamp_seconds{station="unread"}', values: 85708800x30 }
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="retired"}', values: 86400000x30 }
      - { series: 'panfill_station_last_pan_timestamp_seconds{station="retired"}', values: 0x30 }
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="slow"}', values: 86140800x30 }
      - { series: 'panfill_station_last_pan_timestamp_seconds{station="slow"}', values: 86140800x30 }
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="silent",instance="a"}', values: 85536000x9 stale }
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="silent",instance="b"}', values: _x9 85536000x21 }
      - { series: 'panfill_station_last_pan_timestamp_seconds{station="silent"}', values: 85536000x30 }
    promql_expr_test:
      - eval_time: 16m
        expr: ALERTS{station!=""}
        exp_samples:
          - { labels: 'ALERTS{alertname="StationSilent",alertstate="firing",severity="warning",station="silent"}', value: 1 }
          - { labels: 'ALERTS{alertname="PanNotRead",alertstate="firing",severity="info",station="unread"}', value: 1 }

  - name: the network is silent when its old latest date stands still, not while a replay moves it
    interval: 1m
    input_series:
      - { series: 'panfill_station_last_reading_timestamp_seconds{station="a"}', values: -86400000+86400x90 -78624000x100 }
    promql_expr_test:
      - { eval_time: 90m, expr: 'ALERTS{alertname="NetworkSilent"}', exp_samples: [] }
      - eval_time: 170m
        expr: ALERTS{alertname="NetworkSilent"}
        exp_samples:
          - { labels: 'ALERTS{alertname="NetworkSilent",alertstate="firing",severity="critical"}', value: 1 }

  - name: errors and coverage count only with enough readings
    interval: 1m
    input_series:
      - { series: 'panfill_station_rmse_mm{station="broken",window="recent"}', values: 2.5x20 }
      - { series: 'panfill_station_rmse_mm{station="broken",window="overall"}', values: 1x20 }
      - { series: 'panfill_station_coverage_ratio{station="broken",window="recent"}', values: 0.5x20 }
      - { series: 'panfill_station_scored_readings{station="broken",window="recent"}', values: 55x20 }
      - { series: 'panfill_station_scored_readings{station="broken",window="overall"}', values: 900x20 }
      - { series: 'panfill_station_rmse_mm{station="summer",window="recent"}', values: 1.6x20 }
      - { series: 'panfill_station_rmse_mm{station="summer",window="overall"}', values: 1x20 }
      - { series: 'panfill_station_coverage_ratio{station="summer",window="recent"}', values: 0.8x20 }
      - { series: 'panfill_station_scored_readings{station="summer",window="recent"}', values: 55x20 }
      - { series: 'panfill_station_scored_readings{station="summer",window="overall"}', values: 900x20 }
      - { series: 'panfill_station_rmse_mm{station="thawing",window="recent"}', values: 3x20 }
      - { series: 'panfill_station_rmse_mm{station="thawing",window="overall"}', values: 1x20 }
      - { series: 'panfill_station_coverage_ratio{station="thawing",window="recent"}', values: 0.5x20 }
      - { series: 'panfill_station_scored_readings{station="thawing",window="recent"}', values: 4x20 }
      - { series: 'panfill_station_scored_readings{station="thawing",window="overall"}', values: 900x20 }
    promql_expr_test:
      - eval_time: 16m
        expr: ALERTS{station!=""}
        exp_samples:
          - { labels: 'ALERTS{alertname="ErrorRising",alertstate="firing",severity="warning",station="broken"}', value: 1 }
          - { labels: 'ALERTS{alertname="IntervalsTooNarrow",alertstate="firing",severity="warning",station="broken"}', value: 1 }

  - name: a worker that is down or gone, but not one that restarts
    interval: 1m
    input_series:
      - { series: 'up{job="panfill-worker",instance="a"}', values: 1 0 1 1 0x5 stale }
      - { series: 'up{job="panfill-comparator",instance="b"}', values: 0x20 }
    promql_expr_test:
      - { eval_time: 3m, expr: 'ALERTS{alertname="WorkerDown"}', exp_samples: [] }
      - eval_time: 7m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - { labels: 'ALERTS{alertname="WorkerDown",alertstate="firing",instance="a",job="panfill-worker",severity="critical"}', value: 1 }
      - eval_time: 16m
        expr: ALERTS{alertstate="firing"}
        exp_samples:
          - { labels: 'ALERTS{alertname="WorkerDown",alertstate="firing",job="panfill-worker",severity="critical"}', value: 1 }
          - { labels: 'ALERTS{alertname="ComparatorDown",alertstate="firing",instance="b",job="panfill-comparator",severity="info"}', value: 1 }

  - name: a spare worker is fine, but no partitions at all is not
    interval: 1m
    input_series:
      - { series: 'panfill_partitions{job="panfill-worker",instance="a"}', values: 12x9 0x10 }
      - { series: 'panfill_partitions{job="panfill-worker",instance="spare"}', values: 0x20 }
    promql_expr_test:
      - { eval_time: 9m, expr: 'ALERTS{alertname="WorkerWithoutPartitions"}', exp_samples: [] }
      - eval_time: 16m
        expr: ALERTS{alertname="WorkerWithoutPartitions"}
        exp_samples:
          - { labels: 'ALERTS{alertname="WorkerWithoutPartitions",alertstate="firing",job="panfill-worker",severity="critical"}', value: 1 }

  - name: lag counts once it stops falling
    interval: 1m
    input_series:
      - { series: 'panfill_consumer_lag{job="panfill-worker",partition="0"}', values: 300040-10000x30 40x40 }
    promql_expr_test:
      - { eval_time: 30m, expr: 'ALERTS{alertname="LagNotFalling"}', exp_samples: [] }
      - eval_time: 60m
        expr: ALERTS{alertname="LagNotFalling"}
        exp_samples:
          - { labels: 'ALERTS{alertname="LagNotFalling",alertstate="firing",job="panfill-worker",severity="warning"}', value: 1 }

  - name: one rejected message shows for an hour
    interval: 1m
    input_series:
      - { series: 'panfill_rejected_total{job="panfill-worker",reason="later"}', values: 0x69 1x80 }
      - { series: 'panfill_rejected_total{job="panfill-worker",reason="at_first_scrape"}', values: _x70 1x80 }
      - { series: 'panfill_rejected_total{job="panfill-worker",reason="never"}', values: 0x150 }
    promql_expr_test:
      - eval_time: 75m
        expr: ALERTS{alertname="MessagesRejected"}
        exp_samples:
          - { labels: 'ALERTS{alertname="MessagesRejected",alertstate="firing",reason="later",severity="warning"}', value: 1 }
          - { labels: 'ALERTS{alertname="MessagesRejected",alertstate="firing",reason="at_first_scrape",severity="warning"}', value: 1 }
      - { eval_time: 140m, expr: 'ALERTS{alertname="MessagesRejected"}', exp_samples: [] }

  - name: a watched folder needs no worker, and a short mishap raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="panfill-watch",instance="a"}', values: 1x40 }
      - { series: 'up{job="panfill-follow",instance="b"}', values: 1x20 0x20 }
      - { series: 'panfill_folder_reachable{job="panfill-watch",instance="a"}', values: 0x2 1x20 0x20 }
      - { series: 'panfill_file_unreadable{file="copied.csv"}', values: 1x10 stale }
      - { series: 'panfill_file_unreadable{file="broken.csv"}', values: _x10 1x30 }
      - { series: 'panfill_failed_outputs{job="panfill-watch"}', values: 0x10 1x30 }
      - { series: 'panfill_failed_stations{job="panfill-watch"}', values: 0x20 1x20 }
    promql_expr_test:
      - { eval_time: 19m, expr: 'ALERTS{alertstate="firing"}', exp_samples: [] }
      - eval_time: 35m
        expr: count by (alertname, instance, file) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="FolderNotWatched",instance="a"}', value: 1 }
          - { labels: '{alertname="FolderNotWatched",instance="b"}', value: 1 }
          - { labels: '{alertname="FileUnreadable",file="broken.csv"}', value: 1 }
          - { labels: '{alertname="OutputNotWritten"}', value: 1 }
          - { labels: '{alertname="StationNotFilled"}', value: 1 }
