"""The last release that wrote format 1, run from the project's history."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.kafka import CACHE, PATIENCE_S, Process

COMMIT = "d421083"


def source():
    """A folder with its packages. It is kept, so that its model is compiled only once."""
    folder = CACHE / f"release-{COMMIT}"
    if not folder.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=CACHE))
        command = ["git", "archive", "-o", draft / "all.tar", COMMIT]
        if subprocess.run(command, cwd=Path(__file__).parents[2], check=False).returncode:
            pytest.skip(f"the upgrade is tested against {COMMIT}, which this clone lacks")
        with tarfile.open(draft / "all.tar") as archive:
            archive.extractall(draft, filter="data")
        draft.rename(folder)
    return folder


def start(site, *arguments):
    """Start one of its commands on a site."""
    command = [sys.executable, "-P", "-c", "from panfill.cli import main; main()", *arguments]
    log_path = site.folder / f"released-{len(site.processes)}.log"
    site.processes.append(Process(command, log_path, site.env | {"PYTHONPATH": str(source())}))
    return site.processes[-1]


def run(site, *arguments, fails=False):
    process = start(site, *arguments)
    assert bool(process.wait(PATIENCE_S)) == fails, process.log
    return process.log
