"""Dates and counts as a person writes them."""

from __future__ import annotations

from datetime import date


def long_date(day: date) -> str:
    """Such as "3 March 2024"."""
    return f"{day.day} {day:%B %Y}"


def count(number: int, noun: str) -> str:
    """Such as "1 day" or "2 days"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
