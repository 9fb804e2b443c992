"""What comparators get unless told otherwise. No heavy imports: help texts show these."""

PAPER_INPUTS = ("tmax_c", "tmin_c", "solar_mj_m2", "wind_ms", "rh_pct")  # of Kisi et al. (2017)
REFIT_EVERY = 90  # readings
REFIT_WINDOW = 3 * 365
