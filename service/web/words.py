"""Dates and sizes as a person writes them."""

from __future__ import annotations

from datetime import date

from service.model.spells import Spell


def long_date(day: date) -> str:
    """Such as "3 March 2024"."""
    return f"{day.day} {day:%B %Y}"


def size(spell: Spell) -> str:
    """Such as "18 % high" or "18 % high (1.5 mm a day)"."""
    offset = "" if spell.offset_mm is None else f" ({abs(spell.offset_mm):.1f} mm a day)"
    return f"{abs(spell.size_pct):.0f} % {'high' if spell.size_pct > 0 else 'low'}{offset}"
