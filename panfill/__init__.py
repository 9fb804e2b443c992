"""The command line, one thin module per command, and the same work as Python calls."""

from typing import TYPE_CHECKING

from panfill.notebook import fill_gaps, list_spells, read_files, sum_periods, validate_fills
from service.errors import PanfillError

if TYPE_CHECKING:
    from panfill.regressor import PanRegressor

__all__ = [
    "PanRegressor",
    "PanfillError",
    "fill_gaps",
    "list_spells",
    "read_files",
    "sum_periods",
    "validate_fills",
]


def __getattr__(name: str) -> object:
    """Import the regressor on first use, so that the command line does not wait for River."""
    if name != "PanRegressor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from panfill.regressor import PanRegressor

    return PanRegressor
