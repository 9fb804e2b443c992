"""The compose file, the alert rules and the boards. Docker and Grafana themselves do not run."""

import json
import re
import shutil
import subprocess
import urllib.request
from pathlib import Path

import pytest
import yaml

from deploy.grafana.build import FOLDER, boards
from service.stream import clients
from service.web.metrics.stations import METRICS, PREFIX
from simulators.synthetic import LAST_DATE
from tests.support.prometheus import RULE_FILES

ROOT = Path(__file__).parents[2]
PROMETHEUS = ROOT / "deploy" / "prometheus"
LEAKING = "synthetic-arid-1"


def read_yaml(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


SERVICES = read_yaml(ROOT / "docker-compose.yml")["services"]
RULES = [rule for path in RULE_FILES for g in read_yaml(path)["groups"] for rule in g["rules"]]
ALERTS = [rule for rule in RULES if "alert" in rule]


def test_compose_accepts_the_file_without_preparation():
    if not (program := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not installed: apt-get install docker-compose")
    done = subprocess.run([program, "config", "--quiet"], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", SERVICES)
def test_every_container_is_pinned_confined_and_watched(name):
    service = SERVICES[name]
    dockerfile = (ROOT / "Dockerfile").read_text(encoding="utf-8")
    images = [service["image"]] if "image" in service else re.findall(r"FROM (\S+)", dockerfile)
    assert all(re.search(r":v?\d+\.\d+\.\d+", image) for image in images)
    assert service["user"] not in ("0", "root")
    assert service["cap_drop"] == ["ALL"]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    assert "test" in service["healthcheck"] or service["restart"] == "no"
    for mount in service.get("volumes", []):
        source = re.sub(r"\$\{\w+:-(.*)\}", r"\1", mount).split(":")[0]
        if source.startswith("."):
            assert mount.endswith(":ro")
            assert (ROOT / source).is_dir()


def test_grafana_has_no_account_and_visitors_only_look():
    settings = SERVICES["grafana"]["environment"]
    assert settings["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"


@pytest.mark.prometheus
def test_promtool_accepts_the_configuration_and_the_alerts_fire_as_they_should(promtool):
    promtool("check", "config", PROMETHEUS / "prometheus.yml")
    promtool("test", "rules", PROMETHEUS / "rules.test.yml")


def test_every_alert_says_what_to_do_and_is_tested():
    cases = (PROMETHEUS / "rules.test.yml").read_text(encoding="utf-8")
    for rule in ALERTS:
        assert rule["annotations"].keys() == {"summary", "action"}
        assert rule["alert"] in cases


def test_the_manual_lists_every_alert_and_station_series():
    manual = (ROOT / "docs" / "monitoring.md").read_text(encoding="utf-8")
    names = [rule["alert"] for rule in ALERTS] + [metric.name for metric in METRICS]
    assert [name for name in names if f"`{name}`" not in manual] == []
    assert PREFIX in manual


def test_the_boards_on_disk_are_current():
    on_disk = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()}
    assert on_disk == boards(), "run python -m deploy.grafana.build"


@pytest.mark.kafka
@pytest.mark.prometheus
def test_every_panel_has_data_after_the_replay_that_compose_runs(
    site, prometheus, check_metrics, tmp_path
):
    records, targets = tmp_path / "records", {}
    records.mkdir()
    (records / "broken.csv").write_text("not a record\n")
    mounts = {"/records": records, "--state-dir=/home/panfill/sent": f"--state-dir={tmp_path}"}
    for name in ("worker", "comparator", "follow"):
        words = [mounts.get(word, word) for word in SERVICES[name]["command"]]
        worker = site.start(*words, env={"PANFILL_REFIT_EVERY": "1000"})  # which saves a minute
        targets[f"panfill-{name}"] = [worker.wait_for_log(r"http://([\d.:]+)/metrics")[1]]
    server = prometheus(targets, RULE_FILES)
    server.wait_for("count(panfill_partitions > 0) == 2")

    site.run(*SERVICES["replay"]["command"], "--speed=1000")
    with clients.producer(site.connection) as producer:
        producer.send(site.connection.topic("readings"), b"not JSON").get()
    at_the_end = f"{PREFIX}last_reading_timestamp_seconds == {LAST_DATE.timestamp():.0f}"
    server.wait_for(f"count({at_the_end}) == 7")  # the eighth has fallen silent
    for alert in ("MessagesRejected", "StationSilent", "PanStillShifted", "FileUnreadable"):
        server.wait_for(f'ALERTS{{alertname="{alert}"}}')
    server.wait_for(f'ALERTS{{alertname="PanDrifting",station="{LEAKING}"}}')
    server.wait_for(f'panfill_comparator_retrain_seconds{{station="{LEAKING}"}}')

    empty = []
    for board in map(json.loads, boards().values()):
        for panel in board["panels"]:
            for target in panel["targets"]:
                query = target["expr"].replace("$station", LEAKING)
                found = server.query(query.replace("$__rate_interval", "10m"))
                wanted = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
                if not any(value == value and wanted <= labels.keys() for labels, value in found):
                    empty.append((board["title"], panel["title"], query))
    assert empty == []

    chooser = json.loads(boards()["station.json"])["templating"]["list"][0]["query"]
    series, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", chooser).groups()
    assert LEAKING in server.api(f"label/{label}/values", **{"match[]": series})
    relied_on = set(re.findall(r"\bpanfill_\w+", " ".join(rule["expr"] for rule in ALERTS)))
    for series in relied_on - {"panfill_failed_outputs"}:  # which only `watch` has
        assert server.query(f'{{__name__=~".*{series}.*"}}'), f"an alert relies on {series}"
    span = f"{LEAKING},2024-11-01,2024-12-31"
    (records / "edits.csv").write_text(f"station,from,to,action\n{span},accept\n")
    server.wait_for(f'absent(ALERTS{{alertname=~"Pan.*(Drifting|Shifted)",station="{LEAKING}"}})')
    assert server.query(f'{PREFIX}drift{{station="{LEAKING}"}} == 0')
    for (address,) in targets.values():
        with urllib.request.urlopen(f"http://{address}/metrics") as scrape:
            check_metrics(scrape.read())
