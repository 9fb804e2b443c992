# For whoever looks after the pans. Taking `max by (station)` drops the worker's labels, so an alert
# carries on when its station moves to another worker.
groups:
  - name: panfill-stations
    rules:
      # Silence is counted from the network's latest date, so that a replay raises no false alarm.
      - record: network:panfill_last_reading:timestamp_seconds
        expr: max(panfill_station_last_reading_timestamp_seconds)
      - record: station:panfill_silent:days
        expr: >-
          (scalar(network:panfill_last_reading:timestamp_seconds)
          - max by (station) (panfill_station_last_reading_timestamp_seconds)) / 86400
      - record: station:panfill_pan_unread:days
        expr: >-
          (scalar(network:panfill_last_reading:timestamp_seconds)
          - max by (station) (panfill_station_last_pan_timestamp_seconds)) / 86400

      - alert: PanDrifting
        expr: >-
          max by (station) (panfill_station_shift_ratio)
          and on (station) panfill_station_drift != 0
        labels: { severity: warning }
        annotations:
          summary: &shift >-
            {{ $labels.station }} has read
            {{ $value | humanizePercentage | reReplaceAll "^-|[.][0-9]+" "" }}
            {{ if gt $value 0.0 }}high{{ else }}low{{ end }} since about
            {{ range printf "max(panfill_station_shift_start_timestamp_seconds{station=%q})" $labels.station | query -}}
            {{ .Value | humanizeTimestamp | reReplaceAll " .*" "" }}{{ end }}
          action: >-
            Visit the pan. If it reads high, look for a leak or for animals drinking; if low, for
            shade, shelter or a new bird guard. Check the weather sensors too. Once it is right,
            send a reading with pan_serviced set to true. If the readings were right, accept them on
            the page.

      # A retired pan can never return to its level, so its alert would never clear.
      - alert: PanStillShifted
        expr: >-
          max by (station) (panfill_station_shift_ratio)
          and on (station) panfill_station_drift == 0
          unless on (station) station:panfill_pan_unread:days > 365
        labels: { severity: info }
        annotations:
          summary: *shift
          action: >-
            Its readings and fills carry the flag "shifted". Repair the pan or, if the new level is
            right, accept it on the page.

      - alert: StationSilent
        expr: station:panfill_silent:days > 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.station }} has sent nothing for {{ $value }} days"
          action: >-
            Look for an unreadable file or rejected messages, then check its logger, power and link.
            Its days are being estimated. Send the missed readings when you have them.

      # After a year the pan counts as retired, and its days are marked "extrapolated".
      - alert: PanNotRead
        expr: >-
          station:panfill_pan_unread:days > 7 < 365
          unless station:panfill_silent:days > 3
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.station }} has had no pan reading for {{ $value }} days"
          action: >-
            Ask the observer why, unless the pan is frozen or closed for the season. Its days are
            being estimated from the weather.

      - alert: NetworkSilent
        expr: >-
          (time() - network:panfill_last_reading:timestamp_seconds) / 86400 > 4
          and changes(network:panfill_last_reading:timestamp_seconds[15m]) == 0
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: 'The latest reading from any station is {{ printf "%.0f" $value }} days old'
          action: >-
            Check whatever writes to the folder, or to the readings topic with the workers' broker
            and prefix. A finished replay of old records raises this too.

      # Errors are larger every summer, so only a doubling counts.
      - alert: ErrorRising
        expr: >-
          max by (station) (panfill_station_rmse_mm{window="recent"})
          / max by (station) (panfill_station_rmse_mm{window="overall"}) > 2
          and on (station) panfill_station_scored_readings{window="recent"} >= 30
          and on (station) panfill_station_scored_readings{window="overall"} >= 365
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: >-
            The recent error at {{ $labels.station }} is {{ printf "%.1f" $value }} times its usual
          action: >-
            Open the station on the dashboard. Look for a weather sensor that has failed or changed
            its unit, a new observer, or readings dated a day late.

      - alert: IntervalsTooNarrow
        expr: >-
          max by (station) (panfill_station_coverage_ratio{window="recent"}) < 0.7
          and on (station) panfill_station_scored_readings{window="recent"} >= 30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: >-
            Only {{ $value | humanizePercentage }} of recent readings at {{ $labels.station }} lie
            inside the 90% interval
          action: >-
            Treat its recent fills as less sure than their intervals say, and check the pan and the
            weather sensors for a change.
