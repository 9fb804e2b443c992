"""What a writer that is killed leaves behind."""

import signal
import subprocess
import sys

import pytest

from service.files.atomic import remove_drafts

KILLED = """
import os, pathlib, signal, sys
from service.files import atomic
if sys.argv[2] == "share":
    atomic._nameless_file = lambda folder: None
with atomic.atomic_write(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize(("disk", "drafts"), [("local", 0), ("share", 1)])
def test_a_kill_leaves_the_old_file_and_no_lasting_draft(tmp_path, disk, drafts):
    path = tmp_path / "out.csv"
    path.write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED, path, disk]).returncode == -signal.SIGKILL
    remove_drafts(tmp_path / "another.csv")
    assert len(list(tmp_path.iterdir())) == 1 + drafts
    remove_drafts(path)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"out.csv": b"old"}
