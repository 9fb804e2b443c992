"""The choices that shape a station's model."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real

from service.errors import PanfillError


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

    def __post_init__(self) -> None:
        if not isinstance(self.max_rules, Integral) or not 1 <= int(self.max_rules) <= 256:
            raise PanfillError(f"max_rules is a whole number from 1 to 256, not {self.max_rules!r}")
        if not isinstance(self.dthr, Real) or not 0 < float(self.dthr) < math.inf:
            raise PanfillError(f"dthr is a number above 0, not {self.dthr!r}")
