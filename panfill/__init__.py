"""The command line, one thin module per command, and the same work as Python calls."""

from panfill.notebook import fill_gaps, list_spells, read_files, sum_periods, validate_fills
from service.errors import PanfillError

__all__ = [
    "PanfillError",
    "fill_gaps",
    "list_spells",
    "read_files",
    "sum_periods",
    "validate_fills",
]
