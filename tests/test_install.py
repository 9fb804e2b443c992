"""The wheel, installed outside the checkout and run by a user who cannot write to it."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from simulators.synthetic import network
from tests.support.kafka import Process, wait_until

ROOT = Path(__file__).parents[1]
PACKAGES = ("evolving", "panfill", "service", "simulators")
# Root ignores permissions unless it gives that power up.
POWERLESS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

pytestmark = pytest.mark.xdist_group("install")


def uv(*arguments):
    subprocess.run([ROOT / "scripts" / "uv", "--quiet", *arguments], check=True, cwd=ROOT)


def install(folder, *requirement):
    uv("venv", "--python", sys.executable, folder / "env")
    uv("pip", "install", "--python", folder / "env", *requirement)
    return folder / "env"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def locked(home):
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "--output-file", home / "locked.txt")
    return home / "locked.txt"


@pytest.fixture(scope="module")
def panfill(home, locked):
    """The start of a command line that runs the installed wheel."""
    uv("build", "--out-dir", home / "dist")
    env = install(home, *home.glob("dist/*.whl"), "--constraint", locked, "--compile-bytecode")
    folders = [path for path in env.rglob("*") if path.is_dir() and not path.is_symlink()]
    for folder in folders:
        folder.chmod(0o555)
    yield [*POWERLESS, "env", "-C", home, f"XDG_CACHE_HOME={home}/cache", env / "bin" / "panfill"]
    for folder in folders:
        folder.chmod(0o755)
    shutil.rmtree(env)


def assert_fills_a_shipped_format(panfill, folder):
    """This publisher's layout is known only from a mapping file in the package."""
    lines = ["標題 - 山", "Daily Total Evaporation (mm) at Kite Hill"]
    lines += ["年/Year,月/Month,日/Day,數值/Value,數據完整性/data Completeness"]
    lines += [f"2020,5,{day},{'***' if day == 5 else 4.5},C" for day in range(1, 21)]
    (folder / "hill.csv").write_text("\n".join(lines), "utf-8")
    subprocess.run([*panfill, "fill", "hill.csv", "-o", "filled.csv"], check=True, cwd=folder)
    assert "Kite Hill,2020-05-05,," in (folder / "filled.csv").read_text("utf-8")


def test_the_wheel_has_the_shipped_formats(panfill, home):
    assert_fills_a_shipped_format(panfill, home)


def test_fill_writes_a_report_and_compiles_once(panfill, home):
    network(2, 10).to_csv(home / "in.csv", index=False)
    command = [*panfill, "fill", "in.csv", "-o", "out.csv", "--report", "out.html"]
    first, second = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert list(home.glob("cache/numba/**/*.nbi"))  # so the installation was not writable
    assert "synthetic-arid-1" in (home / "out.html").read_text(encoding="utf-8")


def test_the_demo_serves_its_page_and_metrics(panfill, home):
    demo = Process([*panfill, "demo", "--port", "0"], home / "demo.log")
    try:
        url = demo.wait_for_log(r"http://127\.0\.0\.1:\d+").group()
        assert b"<script" in urllib.request.urlopen(url).read()
        wait_until(
            lambda: b"synthetic" in urllib.request.urlopen(f"{url}/metrics").read(), "a station"
        )
    finally:
        demo.stop()


@pytest.mark.kafka
def test_a_worker_serves(panfill, site):
    for words in (["replay", "--synthetic", "1"], ["serve", "--until-idle"]):
        subprocess.run([*panfill, *words], check=True, env=os.environ | site.env)
    assert json.loads(site.records("estimates")[0].value)["station"] == "synthetic-arid-1"


def test_a_git_url_installs_every_file_and_fills(tmp_path, locked):
    env = install(tmp_path, f"git+file://{ROOT}", "--constraint", locked, "--no-compile-bytecode")
    (packages,) = env.glob("lib/*/site-packages")
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", *PACKAGES]
    tracked = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    assert [name for name in tracked if not (packages / name).exists()] == []
    assert_fills_a_shipped_format([env / "bin" / "panfill"], tmp_path)
