"""The Grafana boards. After a change, write their JSON: `python -m deploy.grafana.build`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model

from deploy.grafana.panels import DATE, MM, PROMETHEUS, SHARE, Column, lines, listing, number

FOLDER = Path(__file__).with_name("boards")
RECENT, OVERALL, CHOSEN = 'window="recent"', 'window="overall"', 'station="$station"'
WORKERS, PANFILL = 'job="panfill-worker"', 'job=~"panfill-.+"'
ALERT = {"alertname": "Alert", "severity": "Severity"}


def each(metric: str, *matchers: str, by: str = "station") -> str:
    """A station series without the labels of the worker that happens to hold it."""
    return f"max by ({by}) (panfill_station_{metric}{{{','.join(matchers)}}})"


def filled_share(*matchers: str, by: str = "station") -> str:
    days, read = (
        f"sum by ({by}) ({each('values', *matchers, *source, by='station, source')})"
        for source in ([], ['source="observed"'])
    )
    return f"1 - {read} / {days}"


def alerts(matcher: str, labels: dict[str, str], width: int) -> Any:
    """The table of the alerts that are firing, or soon will be."""
    since = f"time() - min by ({', '.join(labels)}) (ALERTS_FOR_STATE{{{matcher}}})"
    help = "Prometheus's Alerts page says what to do about each."
    return listing("Alerts", help, labels, [Column("For", since, "s")], width=width, empty="None")


def network() -> list[Any]:
    def spread(title: str, help: str, query: str, unit: str) -> Any:
        quantiles = {"highest": 1, "median station": 0.5, "lowest": 0}
        return lines(
            title, help, {n: f"quantile({q}, {query})" for n, q in quantiles.items()}, unit
        )

    rmse, coverage = each("rmse_mm", RECENT), each("coverage_ratio", RECENT)
    by_source = f"sum by (source) ({each('values', by='station, source')})"
    latest = "1000 * network:panfill_last_reading:timestamp_seconds"
    shift = [
        Column("Shift", each("shift_ratio"), SHARE),
        Column("Since about", f"1000 * {each('shift_start_timestamp_seconds')}", DATE),
    ]
    overview = [
        Column("Recent RMSE", rmse, MM, 2),
        Column("Overall RMSE", each("rmse_mm", OVERALL), MM, 2),
        Column("Recent bias", each("bias_mm", RECENT), MM, 2),
        Column("Inside interval", coverage, SHARE),
        Column("Days filled", filled_share(), SHARE),
        Column("Suspect readings", each("suspect_readings")),
        Column("Days silent", "max by (station) (station:panfill_silent:days)"),
        Column("Days pan unread", "max by (station) (station:panfill_pan_unread:days)"),
    ]
    return [
        number(
            "Drifting", "Pans under a drift alarm.", f"sum({each('drift')} != bool 0)", bad_from=1
        ),
        number(
            "Silent",
            "Stations more than three days behind the latest reading. Their days are still filled.",
            "sum(station:panfill_silent:days > bool 3)",
            bad_from=1,
        ),
        number(
            "Uncalibrated", "Stations with too few pan readings.", f"sum(1 - {each('calibrated')})"
        ),
        number("Stations", "Held by any worker, or by watch.", f"count({each('rules')})"),
        number("Days filled", "Days without a daily reading to use.", filled_share(by=""), SHARE),
        number("Latest reading", "The newest date from any station.", latest, DATE),
        alerts('station!=""', {"station": "Station", **ALERT}, width=14),
        listing(
            "Shifted pans",
            "How far each reads from its accepted level.",
            {"station": "Station"},
            shift,
            width=10,
            empty="None",
        ),
        listing("Stations", "Click one to open it.", {"station": "Station"}, overview, width=24),
        spread("Recent RMSE", "Of each day's estimate, made before its reading.", rmse, MM),
        spread("Readings inside the 90 % interval", "Should stay near 90 %.", coverage, SHARE),
        lines("Days by source", "Whole records.", {"{{source}}": by_source}, "short", stacked=True),
    ]


def station() -> list[Any]:
    def windows(title: str, help: str, metric: str, unit: str = "none") -> Any:
        return lines(title, help, {"{{window}}": each(metric, CHOSEN, by="window")}, unit)

    def date(title: str, help: str, event: str) -> Any:
        return number(title, help, f"1000 * {each(f'{event}_timestamp_seconds', CHOSEN)}", DATE)

    drift = {1: ("Reads high", "orange"), -1: ("Reads low", "orange"), 0: ("None", "text")}
    shift = each("shift_ratio", CHOSEN)
    rivals = f"max by (model) (panfill_comparator_rmse_mm{{{CHOSEN}}})"
    counts = {"rules": "rules", "suspect readings": "suspect_readings", "alarms": "alarms_total"}
    return [
        number(
            "Drift alarm", "Raised for a while after a shift.", each("drift", CHOSEN), words=drift
        ),
        number("Shift", "From the pan's accepted level.", shift, SHARE, missing="None"),
        date("Shifted since about", "An estimate of when the pan moved.", "shift_start"),
        date("Last reading", "Of any kind.", "last_reading"),
        date("Last pan reading", "Later days are filled.", "last_pan"),
        number("Days filled", "Days without a daily reading to use.", filled_share(CHOSEN), SHARE),
        lines(
            "Shift",
            "Above zero, the pan reads higher than its accepted level.",
            {"shift": f"{shift} or 0 * {each('drift', CHOSEN)}"},
            SHARE,
        ),
        windows("Bias", "Estimate minus reading.", "bias_mm", MM),
        windows(
            "Readings inside the 90 % interval", "Should stay near 90 %.", "coverage_ratio", SHARE
        ),
        windows("RMSE", "Of each day's estimate, made before its reading.", "rmse_mm", MM),
        windows("MAE", "Mean absolute error.", "mae_mm", MM),
        lines(
            "RMSE by model",
            "DENFIS and its comparators, on the same days.",
            {"{{model}}": rivals},
            MM,
        ),
        windows("Nash-Sutcliffe", "1 is perfect; 0 is no better than the mean.", "nash_sutcliffe"),
        lines(
            "Days by source",
            "The whole record.",
            {"{{source}}": each("values", CHOSEN, by="source")},
            stacked=True,
        ),
        lines("Counts", "So far.", {name: each(metric, CHOSEN) for name, metric in counts.items()}),
    ]


def service() -> list[Any]:
    def rate(metric: str, by: str) -> str:
        return f"sum by ({by}) (rate({metric}[$__rate_interval]))"

    worker = "{{job}} {{instance}}"
    commits = rate(f"panfill_commit_seconds_bucket{{{WORKERS}}}", "le")
    rejected = f"panfill_rejected_total{{{WORKERS}}}"
    lag = f"panfill_consumer_lag{{{WORKERS}}}"
    return [
        number("Workers up", "Without comparator workers.", f"sum(up{{{WORKERS}}})", missing="0"),
        number("Partitions", "Held by the workers.", f"sum(panfill_partitions{{{WORKERS}}})"),
        number("Stations", "Held by the workers.", f"sum(panfill_stations{{{WORKERS}}})"),
        number("Waiting", "Messages not yet processed.", f"sum({lag})", "short"),
        number("Rejected", "Since the workers started.", f"sum({rejected})", "short", bad_from=1),
        number(
            "Comparator failures", "They change no fill.", "sum(panfill_comparator_failures_total)"
        ),
        number("Failed stations", "The log says why.", "sum(panfill_failed_stations)", bad_from=1),
        number(
            "Stations behind",
            "Their readings are stored, and their estimates follow once the worker catches up.",
            f"sum(panfill_dirty_stations{{{WORKERS}}})",
        ),
        number("Record files", "In the watched folder.", "sum(panfill_files)"),
        number(
            "Unreadable files", "The log says why.", "sum(panfill_unreadable_files)", bad_from=1
        ),
        number(
            "Folders out of reach",
            "Nothing changes until they are back.",
            "sum(1 - panfill_folder_reachable)",
            bad_from=1,
        ),
        number(
            "Forwarded",
            "Readings that came to another worker's partition, since the workers started.",
            f"sum(panfill_forwarded_total{{{WORKERS}}})",
            "short",
        ),
        alerts('station=""', ALERT, width=8).height(8),
        lines(
            "Messages a second",
            "Read from the topic.",
            {"{{job}}": rate("panfill_messages_total", "job")},
        ),
        lines(
            "Lag",
            "Messages not yet processed.",
            {"{{job}}": "job:panfill_consumer_lag:sum"},
            "short",
        ),
        lines(
            "Rejections and reconnections, a second",
            "A worker reconnects whenever Kafka fails it, and goes on from its last commit.",
            {
                "{{reason}}": rate(rejected, "reason"),
                "reconnections": rate(f"panfill_reconnects_total{{{WORKERS}}}", ""),
            },
        ),
        lines(
            "Commit time",
            "Estimates become visible when their transaction commits.",
            {
                "median": f"histogram_quantile(0.5, {commits})",
                "99th percentile": f"histogram_quantile(0.99, {commits})",
            },
            "s",
        ),
        lines(
            "Comparator retraining time",
            "The slowest station's.",
            {"{{model}}": "max by (model) (panfill_comparator_retrain_seconds)"},
            "s",
        ),
        lines(
            "CPU",
            "Near 100 % with a growing lag, add a worker.",
            {worker: rate(f"process_cpu_seconds_total{{{PANFILL}}}", "job, instance")},
            SHARE,
        ),
        lines(
            "Memory", "Resident.", {worker: f"process_resident_memory_bytes{{{PANFILL}}}"}, "bytes"
        ),
        lines(
            "Scrape time",
            "Grows with stations.",
            {worker: f"scrape_duration_seconds{{{PANFILL}}}"},
            "s",
        ),
    ]


def boards() -> dict[str, str]:
    """Each board's JSON, by file name."""
    chooser = (
        dashboard.QueryVariable("station")
        .label("Station")
        .datasource(PROMETHEUS)
        .query("label_values(panfill_station_rules, station)")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
    others = dashboard.DashboardLink("").type(model.DashboardLinkType.DASHBOARDS).tags(["panfill"])
    files = {}
    for panels, variables in ((network, []), (station, [chooser]), (service, [])):
        name = panels.__name__
        board = (
            dashboard.Dashboard(f"panfill: {name}")
            .uid(f"panfill-{name}")
            .tags(["panfill"])
            .timezone("utc")  # dates are midnights in UTC, and would slip a day further west
            .time("now-1h", "now")
            .refresh("10s")
            .tooltip(model.DashboardCursorSync.CROSSHAIR)
            .variables([*variables])
            .link(others.keep_time(True))
        )
        for place, panel in enumerate(panels(), start=1):
            board.with_panel(panel.id(place))
        files[f"{name}.json"] = JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"
    return files


if __name__ == "__main__":
    for file_name, text in boards().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
