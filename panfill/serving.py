"""What `dashboard` and `demo` share."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from wsgiref.types import WSGIApplication

from panfill.console import say

PAGE_PORT = 8050


@contextmanager
def serving_page(app: WSGIApplication, host: str, port: int) -> Iterator[None]:
    """Serve the page while the body runs. Ctrl-C and SIGTERM both end the body quietly."""
    from service.web.metrics.server import listening

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), listening(app, host, port) as url:
        say(f"Open {url} in a browser. Ctrl-C stops it.")
        yield
