"""A station that has seen nothing yet, and one that gains a channel."""

from __future__ import annotations

import numpy as np

from evolving.online.core import model as denfis
from service.engine.core import imputation, recent, spread, terms
from service.engine.core.state import (
    CALENDAR,
    CORE,
    MEMORY_DAYS,
    N_FIELDS,
    N_WEATHER,
    NEVER,
    NOTE,
    State,
)
from service.model.settings import Settings
from service.record.estimate import ESTIMATE

_FORGETTING = 0.9988
_RULE_VARIANCE_SHARE = 0.05  # of the shared prior: a rule may differ from the rest, but not by much
_INFLATION = 2.0


def new_state(settings: Settings) -> State:
    """Physics, and no more confidence in it than pans around the world allow."""
    core = np.zeros(1, CORE)
    core["site"] = (np.nan, 0.0, 2.0, NEVER, 0.0)
    core["spread"] = spread.PRIOR
    core["habits"]["repeated_mm"] = np.nan
    for name in CALENDAR.names or ():
        core["calendar"][name] = NEVER if name.endswith("_day") else 0
    core["drift"][["scale", "accepted_scale", "baseline", "accepted", "anchor"]] = 1.0
    core["drift"][["output_now", "output_then"]] = 1.0
    core["drift"]["inflation"] = _INFLATION

    variances = np.square([term.sd for term in terms.TERMS])
    n_local = terms.N_LOCAL if settings.max_rules > 1 else 0
    return State(
        rows=np.zeros(MEMORY_DAYS, ESTIMATE),
        notes=np.zeros(MEMORY_DAYS, NOTE),
        inputs=np.full((MEMORY_DAYS, N_WEATHER), np.nan, np.float32),
        core=core,
        held=np.full(N_FIELDS, np.nan),
        moments=imputation.prior_moments(),
        extras=np.zeros((0, 3)),
        model=denfis.create(
            n_premise=terms.N_PREMISE,
            prior_mean=[term.mean for term in terms.TERMS],
            prior_variance=variances,
            local_variance=_RULE_VARIANCE_SHARE * variances[:n_local],
            dthr=settings.dthr,
            max_rules=settings.max_rules,
            forgetting=_FORGETTING,
            shared_forgetting=_FORGETTING,
        ),
        reference=np.zeros(terms.N_TERMS),
        corrector=denfis.create(
            n_premise=0,
            prior_mean=recent.PRIOR_MEAN,
            prior_variance=np.square(recent.PRIOR_SD),
            local_variance=[],
            dthr=1.0,
            max_rules=1,
        ),
    )


def add_extra(state: State) -> State:
    """The same station with room for one more extra channel."""
    return state._replace(
        inputs=np.column_stack([state.inputs, np.full(MEMORY_DAYS, np.nan, np.float32)]),
        held=np.append(state.held, np.nan),
        moments=imputation.add_channel(state.moments),
        extras=np.vstack([state.extras, np.zeros(3)]),
        model=denfis.append_term(state.model, 0.0, terms.EXTRA_SD**2),
        reference=np.append(state.reference, 0.0),
    )
