"""The HTML document around a page of charts."""

from __future__ import annotations

from html import escape
from importlib.resources import files

import orjson

# With this policy the browser itself refuses to fetch anything from another host.
_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; base-uri 'none'; form-action 'none'"


def plotly_js() -> str:
    """The plotly.js that the plotly package bundles."""
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def script_json(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    options = orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(value, option=options).decode().replace("<", r"\u003c")


def document(title: str, *, head: str, body: str) -> str:
    """A whole document. `title` is text; `head` and `body` are HTML."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
{head}
</head>
<body>
{body}
</body>
</html>
"""


def offline_document(title: str, *, head: str, body: str) -> str:
    """A document that carries plotly.js inside it, and so opens without a network."""
    return document(title, head=f"{head}\n<script>{plotly_js()}</script>", body=body)
