"""Tables of figures in the manual, written by the benchmarks that measure them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table, and put it between `<!-- table: NAME -->` and `<!-- end -->` in the manual."""
    table = markdown(header, rows)
    print(f"\n## {name}\n\n{table}", flush=True)
    place = re.compile(rf"(<!-- table: {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text, found = place.subn(lambda m: m[1] + table + m[2], page.read_text(encoding="utf-8"))
        if found:
            page.write_text(text, encoding="utf-8")
