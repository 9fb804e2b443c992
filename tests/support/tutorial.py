"""Following the tutorial. `python -m tests.support.tutorial` takes its pictures afresh."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.browser import chromium

DOCS = Path(__file__).parents[2] / "docs"


def follow(folder):
    """Run the tutorial's commands in a folder, and return what each block printed."""
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return [
        subprocess.check_output(["bash", "-ec", block], cwd=folder, env=variables, text=True)
        for block in re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    ]


def take_pictures(folder):
    pictures = {
        "daily": ("report", "period=2020-07-15..2021-01-15&date=2020-10-22", '[data-card="daily"]'),
        "spell": ("report", "overview=all", '[data-card="ratio"]'),
        "totals": (
            "reviewed",
            "overview=2021-07-01..2023-06-30",
            '.card:has(h2:text("Monthly totals"))',
        ),
    }
    with chromium() as browser:
        for name, (report, period, card) in pictures.items():
            page = browser.new_page(viewport={"width": 900, "height": 2400})
            page.goto(f"{(folder / report).as_uri()}.html#station=download&{period}")
            page.locator(card).scroll_into_view_if_needed()
            page.locator(f"{card} .main-svg").first.wait_for()
            page.locator(card).screenshot(path=DOCS / f"tutorial-{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        follow(Path(scratch))
        take_pictures(Path(scratch))
