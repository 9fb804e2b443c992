"""Following the tutorial. `python -m tests.support.tutorial` takes its pictures afresh."""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def follow(folder):
    """Run the tutorial's commands in a folder, and return what each block printed."""
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return [
        subprocess.check_output(["bash", "-ec", block], cwd=folder, env=variables, text=True)
        for block in re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    ]
