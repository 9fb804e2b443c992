"""Run the named benchmarks, or all of them, and write each one's table into the manual."""

import argparse
import importlib
from pathlib import Path

from benchmarks.tables import publish

NAMES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef run(" in path.read_text(encoding="utf-8")
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
for name in parser.parse_args().names or NAMES:
    if name not in NAMES:
        parser.error(f"no benchmark is called {name}; choose from {', '.join(NAMES)}")
    figures = importlib.import_module(f"benchmarks.{name}").run() or ()
    if rows := [figure.cells() for figure in figures]:  # others publish tables of their own
        publish(name, ["Work", "panfill", "Peer", "Its figure", "Ratio"], rows)
