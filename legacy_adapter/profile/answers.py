"""What a request is answered with, for each way that it can go."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Annotated, Any, NamedTuple, Self

import pydantic
from django.utils import timezone
from pydantic import model_validator

from inbox.intake import LARGEST_BATCH
from legacy_adapter import language
from legacy_adapter.profile.paths import View, split
from legacy_adapter.profile.tables import Table, WrongKey, blaming, laid_over
from legacy_adapter.profile.templates import AWKWARD_TEXT, Variables, Wording
from legacy_adapter.refusal import Refusal

logger = logging.getLogger(__name__)

# Each outcome, and the one whose answer it gets unless it has its own.
OUTCOMES = {
    "accepted": "accepted",
    "ignored": "accepted",
    "refused": "refused",
    "bad_key": "refused",
    "unavailable": "refused",
}
# Those of refusals, unless a profile gives others. Any that is not here is 400.
STATUSES = {
    "bad_key": 401,
    "not_found": 404,
    "unknown_path": 404,
    "method_not_allowed": 405,
    "too_slow": 408,
    "idempotency_key_reused": 409,
    "gone": 410,
    "too_large": 413,
    "unknown_charset": 415,
    "unknown_media_type": 415,
    "business_error": 422,
    "unavailable": 503,
}
LONGEST_ECHO = 1000
NOT_OF_AN_ANSWER = ("echo", "echo_each", "unavailable_as_refused")


def status_of(refusal: Refusal) -> int:
    return STATUSES.get(refusal.code, 400)


class Written(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Answer(Wording):
    status: Annotated[int, pydantic.Field(ge=200, le=599)] | None = None
    code: str | None = None  # the hospital's own word for the outcome

    def written(self, variables: Variables, refusal: Refusal | None) -> Written:
        """Its headers keep the English `detail`, since a header holds only ASCII."""
        in_body = {"detail": language.detail_of(refusal, self.charset)} if refusal else {}
        body = self.body_for({**variables, **in_body})
        return Written(variables["status"], self.headers_for(variables), body)


class EchoOfEach(Table):
    """Of every entry of a list, whether it was taken, ignored or refused."""

    rows: str = pydantic.Field(alias="list")
    fields: dict[str, str]


class Answers(Table):
    echo: dict[str, str] = {}
    echo_each: dict[str, EchoOfEach] = {}
    unavailable_as_refused: bool = False  # the hospital has only one way to hear no
    accepted: Answer
    ignored: Answer
    refused: Answer
    bad_key: Answer
    unavailable: Answer

    @classmethod
    def spelled_out(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        own = {
            key: value for key, value in written.items() if key in (*OUTCOMES, *NOT_OF_AN_ANSWER)
        }
        shared = {key: value for key, value in written.items() if key not in own}
        return own | {
            outcome: laid_over(laid_over(shared, own.get(usual, {})), own.get(outcome, {}))
            for outcome, usual in OUTCOMES.items()
        }

    @model_validator(mode="after")
    def _check_echo(self) -> Self:
        for name in (*self.echo, *self.echo_each):
            if not name.isidentifier() or name in self._ours(self.accepted, None, []):
                raise WrongKey(f"echo.{name}", "a template cannot have a value of this name")
        return self

    @property
    def paths(self) -> list[str]:
        of_each = ([each.rows, *each.fields.values()] for each in self.echo_each.values())
        return [*self.echo.values(), *chain.from_iterable(of_each)]

    @property
    def words_outage_as_refusal(self) -> bool:
        same = {**self._echoed(None), "now": timezone.now()}
        written: list[Written] = []
        for outcome in ("refused", "unavailable"):
            answer, refusal = getattr(self, outcome), Refusal(outcome, "The cause.")
            written.append(answer.written(self._ours(answer, refusal, []) | same, refusal))
        return written[0] == written[1]

    def try_out(self, fields: Iterable[str]) -> None:
        """Raises WrongKey. `fields` are those of its route."""
        for outcome, usual in OUTCOMES.items():
            refusal = Refusal(outcome, AWKWARD_TEXT) if usual == "refused" else None
            answer: Answer = getattr(self, outcome)
            with blaming(outcome):
                for echoed, size in (("", 1), (AWKWARD_TEXT, 2)):
                    dispatch = dict.fromkeys(fields, echoed) | {"id": 1, "state": "RECEIVED"}
                    taken = [dispatch] * size if outcome == "accepted" else []
                    ours = self._ours(answer, refusal, taken)
                    lists = {
                        name: [dict.fromkeys(each.fields, echoed)] * 2 * bool(echoed)
                        for name, each in self.echo_each.items()
                    }
                    answer.try_with(dict.fromkeys(self.echo, echoed) | lists | ours)
                if refusal and self.write(None, refusal, []) == self.write(None, None, []):
                    raise ValueError("the hospital could not tell this answer from a success")

    def write(
        self, view: View | None, refusal: Refusal | None, dispatches: list[dict[str, Any]]
    ) -> Written:
        outcome = refusal.outcome if refusal else "accepted" if dispatches else "ignored"
        answer: Answer = getattr(self, outcome)
        ours = self._ours(answer, refusal, dispatches)
        try:
            return answer.written(self._echoed(view) | ours, refusal)
        except Exception:  # it may be committed, so it gets the answer that start-up has tried
            logger.exception("The profile's answer %s fails for a request's values", outcome)
            blank = [dict.fromkeys(each, "") | {"id": each["id"]} for each in dispatches[:1]]
            ours |= {"dispatches": blank}
            return answer.written(self._echoed(None) | ours, refusal)

    def _ours(
        self, answer: Answer, refusal: Refusal | None, dispatches: list[dict[str, Any]]
    ) -> dict[str, Any]:
        error = refusal.code if refusal else ""
        first = dispatches[0] if dispatches else {}
        return {
            "status": answer.status or (status_of(refusal) if refusal else 200),
            "code": error if answer.code is None else answer.code,
            "error": error,
            "detail": refusal.detail if refusal else "",
            "dispatches": dispatches,
            "count": len(dispatches),
            "id": first.get("id"),
            "state": first.get("state", ""),
            "now": timezone.now(),
        }

    def _echoed(self, view: View | None) -> dict[str, Any]:
        """As far as the request can be read."""
        echoed: dict[str, Any] = dict.fromkeys(self.echo, "") | dict.fromkeys(self.echo_each, ())
        if view is None:
            return echoed
        with suppress(Exception):
            for name, path in sorted(self.echo.items(), key=lambda each: not split(each[1])[0]):
                echoed[name] = view.first(path)[:LONGEST_ECHO]  # the headers first
            for name, each in self.echo_each.items():
                echoed[name] = [
                    {
                        key: view.first(path, node)[:LONGEST_ECHO]
                        for key, path in each.fields.items()
                    }
                    for node in view.document.nodes(each.rows)[:LARGEST_BATCH]
                ]
        return echoed
