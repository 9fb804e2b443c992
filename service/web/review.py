"""Edits made on the page: who may make them, and how they are stored."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated

from flask import Blueprint, Response, abort, request
from pydantic import BaseModel, StringConstraints, ValidationError

from service.errors import PanfillError
from service.network.filled import Filled
from service.record.edits import MAX_EDITS, Edit
from service.web.board import Board
from service.web.trail import undoing
from service.web.views import to_json
from service.web.words import long_date

SaveEdits = Callable[[Sequence[Edit]], None]  # stores them in order, or raises PanfillError

# Unlike a cookie, a header is never added to the requests that another website makes.
TOKEN_HEADER = "X-Panfill-Token"


@dataclass(frozen=True)
class Review:
    """Where edits go, and the token that a request needs to make one."""

    save: SaveEdits
    token: str = field(default_factory=lambda: secrets.token_hex(24), repr=False)

    def is_allowed(self) -> bool:
        """Whether the request being answered has the token."""
        given = request.headers.get(TOKEN_HEADER, "")
        return secrets.compare_digest(given.encode(), self.token.encode())


class _Submission(BaseModel):
    """A decision on the page is always signed and explained."""

    edit: Edit
    by: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def review_routes(board: Board, review: Review) -> Blueprint:
    routes = Blueprint("review", __name__, url_prefix="/page")
    one_at_a_time = threading.Lock()

    @routes.before_request
    def require_token() -> None:
        if not review.is_allowed():
            abort(403, "this needs the address with the token that the command printed.")

    @routes.post("/<any(edit, undo):action>")
    def submit(action: str) -> Response:
        with one_at_a_time:
            asked = _Submission.model_validate_json(request.get_data())
            page = board.page(asked.edit.station)
            earlier = page.edits
            if action == "undo":
                edits = undoing(earlier, asked.edit, asked.by, asked.reason)
            else:
                _refuse_if_outside(asked.edit, page.filled)
                signed = {"by": asked.by, "reason": asked.reason}
                edits = [Edit.model_validate(asked.edit.model_dump(by_alias=True) | signed)]
            if len(earlier) + len(edits) > MAX_EDITS:
                raise PanfillError(f"a station may have at most {MAX_EDITS:,} edits.")
            review.save(_timed(edits, earlier))
        return Response(to_json(n_edits=len(earlier) + len(edits)), mimetype="application/json")

    @routes.errorhandler(ValidationError)
    def refuse(error: ValidationError) -> Response:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        place = [str(part) for part in fault["loc"] if part != "edit"]
        return Response(f"{': '.join([*place, cause])}.", 400, mimetype="text/plain")

    return routes


def _refuse_if_outside(edit: Edit, filled: Filled) -> None:
    """A mistyped year would otherwise be stored, and change nothing."""
    first, last = filled.rows["date"][[0, -1]].tolist()
    if edit.last < first or last < edit.first:
        raise PanfillError(
            f"these days are outside the record, which runs from {long_date(first)} "
            f"to {long_date(last)}."
        )


def _timed(edits: Sequence[Edit], earlier: Sequence[Edit]) -> list[Edit]:
    """Each later than the one before, and than an earlier edit from a clock that runs fast."""
    start = max([datetime.now(UTC), *(edit.at for edit in earlier if edit.at)])
    return [
        edit.model_copy(update={"at": start + timedelta(microseconds=n), "occurrence": 1})
        for n, edit in enumerate(edits, start=1)
    ]
