"""The Prometheus series of a watched folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from service.files.watching.folder import WatchedFolder


@dataclass(eq=False)
class FolderMetrics(Collector):
    folder: WatchedFolder

    def collect(self) -> Iterator[Metric]:
        problems, top = set(self.folder.problems.copy()), self.folder.path
        files = sorted(problems - {top})
        for name, meaning, value in (
            ("folder_reachable", "1 if the folder can be listed.", top not in problems),
            ("files", "Record files in use.", len(self.folder.contents)),
            ("unreadable_files", "Files that cannot be used as they stand.", len(files)),
        ):
            yield GaugeMetricFamily(f"panfill_{name}", meaning, value)
        each = GaugeMetricFamily(
            "panfill_file_unreadable", "1 for each such file.", labels=["file"]
        )
        for path in files:
            shown = path.relative_to(top) if path.is_relative_to(top) else path
            each.add_metric([shown.as_posix().encode(errors="replace").decode()], 1)
        yield each
