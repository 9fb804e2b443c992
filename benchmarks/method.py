"""What the manual's method shows of the model: its parameters, a worked day and a picture."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from benchmarks.tables import ROOT, publish
from service.model import terms
from service.model.forward import Model
from service.model.kalman import FIRST_TERM, N_LEVELS, SHIFT, YESTERDAY
from service.model.pan import LEARNED_DAYS
from service.model.settings import Settings
from service.network.fill import fill_network
from service.record.days import Days
from service.record.tables import records_of
from simulators.synthetic import network

STATION, DAY = "synthetic-arid-1", 800
_PARAMETER = re.compile(r"^(?:# (.+)|([A-Z_0-9]+) = (.+?)  # (\w+): (.+))$", re.MULTILINE)


def station() -> pd.DataFrame:
    table = network(stations=8, years=4).query("station == @STATION")
    return table.astype({"station": str}).reset_index(drop=True)


def parameters(path: str) -> list[list[str]]:
    source = (ROOT / "service/model" / path).read_text(encoding="utf-8")
    return [
        [f"**{title}**", "", "", ""] if title else [f"`{name}`", value.strip("()"), meaning, basis]
        for title, name, value, basis, meaning in _PARAMETER.findall(source)
    ]


def worked_day(table: pd.DataFrame) -> list[list[str]]:
    record = records_of(table)[STATION]
    (days,), model = record.days(), Model(Settings(), record.site, record.extras)
    model.run(Days(days.first_day, days.facts[:DAY], days.weather[:DAY]))
    today = Days(days.first_day + DAY, days.facts[DAY:][:1], days.weather[DAY:][:1])
    unread, facts = model.copy(), today.facts.copy()
    facts["observed_mm"] = np.nan
    unread.run(today._replace(facts=facts))
    x, design = unread._pan.filter.mean, unread._pan.designs[today.first_day % LEARNED_DAYS]
    output = model.run(today)
    row, used, note = output.rows[-1], output.weather[-1], output.notes[-1]
    own = terms.Terms(*design[FIRST_TERM:][: terms.N_TERMS] / x[SHIFT])
    of = terms.Terms(*x[FIRST_TERM:][: terms.N_TERMS])
    physics_mm = of.radiative_mm * own.radiative_mm + of.aerodynamic_mm * own.aerodynamic_mm
    shared_mm = x[FIRST_TERM:] @ design[FIRST_TERM:] / x[SHIFT]
    return [
        [
            f"The weather of {row['date']}",
            f"{used['tmin_c']:.1f} to {used['tmax_c']:.1f} °C, humidity {used['rh_pct']:.0f} %, "
            f"wind {used['wind_ms']:.1f} m/s, radiation {used['solar_mj_m2']:.1f} MJ/m²",
        ],
        ["PenPan's *R* and *A*", f"{own.radiative_mm:.2f} and {own.aerodynamic_mm:.2f} mm"],
        [
            "Times this pan's coefficients",
            f"{of.radiative_mm:.3f} *R* + {of.aerodynamic_mm:.3f} *A* = {physics_mm:.2f} mm",
        ],
        ["The other terms", f"{shared_mm - physics_mm:+.2f} mm"],
        ["The rules' deviation", f"{note['rules_mm']:+.2f} mm"],
        ["So the sound pan's *s* is", f"{shared_mm + note['rules_mm']:.2f} mm"],
        ["The three levels add", f"{x[:N_LEVELS] @ design[:N_LEVELS] / x[SHIFT]:+.2f} mm"],
        ["The shift *k*", f"{x[SHIFT]:.2f}"],
        ["Yesterday's error adds", f"{x[YESTERDAY] * design[YESTERDAY]:+.2f} mm"],
        ["**`estimate_mm`**", f"**{row['estimate_mm']:.2f} mm**"],
        [
            "Its variance: noise, guessed weather and state",
            " + ".join(f"{note[part + '_mm2']:.2f}" for part in ("noise", "guessed", "state"))
            + " mm²",
        ],
        ["`lower_mm` and `upper_mm`", f"{row['lower_mm']:.2f} and {row['upper_mm']:.2f} mm"],
        ["The pan then read", f"{row['observed_mm']:.1f} mm"],
    ]


def picture(table: pd.DataFrame) -> str:
    """A gap and then a leak, as SVG."""
    day = (table["date"] - table["date"][0]).dt.days - 900
    pan_mm = table["pan_mm"].mask(day.between(30, 55))
    pan_mm += 3 * day.between(90, 170)
    (filled,) = fill_network(records_of(table.assign(pan_mm=pan_mm)), Settings())
    rows = filled.rows[900:1100]
    x = 40 + 3.7 * np.arange(len(rows))

    def y(value_mm: np.ndarray) -> np.ndarray:
        return 270 - 240 * value_mm / rows["upper_mm"].max()

    def points(x: np.ndarray, value_mm: np.ndarray) -> str:
        return " ".join(f"{a:.0f},{b:.0f}" for a, b in zip(x, y(value_mm), strict=True))

    band = f"{points(x, rows['upper_mm'])} {points(x[::-1], rows['lower_mm'][::-1])}"
    read, spell = ~np.isnan(rows["observed_mm"]), ~np.isnan(rows["shift_pct"])
    alarm_x = x[(rows["flags"] & 3 > 0).argmax()]
    dots = zip(x[read], y(rows["observed_mm"][read]), strict=True)
    ticks = np.arange(0, rows["upper_mm"].max(), 5)
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 300" font-family="sans-serif" '
        'font-size="13"><rect width="800" height="300" fill="white"/>',
        f'<rect x="{x[spell][0]:.0f}" y="30" width="{np.ptp(x[spell]):.0f}" height="240" '
        'fill="#fdf0dc"/>',
        f'<polygon points="{band}" fill="#cfe0f3"/>',
        f'<polyline points="{points(x, rows["estimate_mm"])}" fill="none" stroke="#2563a8"/>',
        f'<polyline points="{points(x[spell], rows["adjusted_mm"][spell])}" fill="none" '
        'stroke="#b45309"/>',
        *(f'<circle cx="{a:.0f}" cy="{b:.0f}" r="1.7"/>' for a, b in dots),
        *(f'<text x="30" y="{y(t) + 4:.0f}" text-anchor="end">{t:.0f}</text>' for t in ticks),
        f'<path d="M{alarm_x:.0f} 30V270" stroke="#b91c1c"/><path d="M40 270H780" stroke="gray"/>',
        f'<text x="{alarm_x + 4:.0f}" y="44" fill="#b91c1c">alarm</text>',
        '<text x="8" y="18">mm a day</text><text x="410" y="290" text-anchor="middle">200 days'
        '</text><text x="120" y="18">● readings</text><text x="220" y="18" fill="#2563a8">'
        'estimate, with its 90 % interval</text><text x="450" y="18" fill="#b45309">the spell, '
        "and its adjusted values</text></svg>\n",
    ]
    return "\n".join(parts)


def run() -> None:
    header, table = ["Name", "Value", "Meaning", "Basis"], station()
    publish("parameters", header, parameters("parameters.py"))
    publish("final-parameters", header, parameters("hindsight/parameters.py"))
    publish("worked-day", ["Step", "Value"], worked_day(table))
    (ROOT / "docs/method.svg").write_text(picture(table), encoding="utf-8")
