"""The choices that shape a station's model. A snapshot only opens under those it was made with."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """How finely DENFIS divides a station's weather.

    Attributes
    ----------
    max_rules
        The cap on rules per station. With 1 the model is a single linear rule.
    dthr
        ECM's largest cluster radius. Smaller values grow more rules.
    """

    max_rules: int = 32
    dthr: float = 0.1
