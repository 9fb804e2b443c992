"""Assembling the page from the files in `static`, for the server and the report alike."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from importlib.metadata import version
from importlib.resources import files
from string import Template

from service.files.document import script_json

_STATIC = files(__package__) / "static"
_STYLES = (
    "theme.css",
    "frame.css",
    "parts.css",
    "network.css",
    "station.css",
    "review.css",
    "paper.css",
)


def head() -> str:
    """The styles and scripts. An import map lets the modules import each other inside one file."""
    modules = {
        path.name: f"data:text/javascript;base64,{b64encode(path.read_bytes()).decode()}"
        for path in _STATIC.iterdir()
        if path.name.endswith(".js")
    }
    return (
        f"<style>{''.join(map(_text, _STYLES))}</style>\n"
        f'<script type="importmap">{script_json({"imports": modules})}</script>'
    )


def body(*, label: str) -> str:
    """The frame that views are drawn in, with a label for its top."""
    return Template(_text("body.html")).substitute(label=escape(label), version=version("panfill"))


def _text(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")
