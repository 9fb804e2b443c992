"""A real Prometheus on 127.0.0.1, and promtool."""

import json
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import pytest

RULE_FILES = sorted((Path(__file__).parents[2] / "deploy" / "prometheus").glob("*.rules.yml"))
PATIENCE_S = 180  # only a failing test waits this long


class Prometheus:
    """Scrapes `targets`, a list of HOST:PORT for each job, every second."""

    def __init__(self, folder, targets, rule_files=()):
        jobs = [
            {"job_name": job, "static_configs": [{"targets": list(addresses)}]}
            for job, addresses in targets.items()
        ]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": jobs,
            "rule_files": [str(path) for path in rule_files],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))  # JSON is YAML
        self._log = folder / "log"
        with self._log.open("wb") as log:
            command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
            command.append("--web.listen-address=127.0.0.1:0")
            self._process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def api(self, path, **parameters):
        """The `data` of a call to the HTTP API."""
        self._until("be ready", lambda: "ready to receive" in self._log.read_text())
        address = self._until("listen", self._address)
        url = f"http://{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with urllib.request.urlopen(url, timeout=PATIENCE_S) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            pytest.fail(f"Prometheus refused {parameters}: {error.read().decode()}")

    def query(self, expression):
        """The labels and the value of each series that an instant query gives."""
        result = self.api("query", query=expression)["result"]
        return [(series["metric"], float(series["value"][1])) for series in result]

    def wait_for(self, expression):
        """As `query`, once that gives something."""
        return self._until(f"answer {expression}", lambda: self.query(expression))

    def _address(self):
        found = re.search(r'Listening on" .*?address=(127\.0\.0\.1:\d+)', self._log.read_text())
        return found and found[1]

    def _until(self, what, attempt):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := attempt()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"Prometheus did not {what}:\n{self._log.read_text()[-2000:]}")
            time.sleep(0.2)
        return result


def _require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed: apt-get install prometheus")


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """Starts a `Prometheus(targets, rule_files)`, which runs until the module's tests are over."""
    _require("prometheus")
    with ExitStack() as running:
        yield lambda *arguments: running.enter_context(
            Prometheus(tmp_path_factory.mktemp("prometheus"), *arguments)
        )


@pytest.fixture(scope="session")
def promtool():
    """Runs promtool, and fails with its words if it finds fault."""
    _require("promtool")

    def run(*arguments, stdin=b""):
        done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()

    return run


@pytest.fixture(scope="session")
def check_metrics(promtool):
    """Checks a scrape's syntax and naming."""
    return lambda scrape: promtool("check", "metrics", stdin=scrape)
