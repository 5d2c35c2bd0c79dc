"""What a request is answered with, for each way that it can go."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any, NamedTuple, Self

import pydantic
from django.utils import timezone
from pydantic import model_validator

from inbox.intake import LARGEST_BATCH
from legacy_adapter import language
from legacy_adapter.profile.paths import View, split_path
from legacy_adapter.profile.tables import Table, WrongKey, blaming, laid_over
from legacy_adapter.profile.templates import AWKWARD_TEXT, Variables, Wording
from legacy_adapter.refusal import Refusal

logger = logging.getLogger(__name__)

# Each outcome, and the outcome whose answer it inherits.
OUTCOMES = {
    "accepted": "accepted",
    "ignored": "accepted",
    "refused": "refused",
    "bad_key": "refused",
    "unavailable": "refused",
}
# The HTTP status for a refusal's code, unless the profile sets one. Any other code gets 400.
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


def http_status_for(refusal: Refusal) -> int:
    return STATUSES.get(refusal.code, 400)


class HttpAnswer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Answer(Wording):
    status: Annotated[int, pydantic.Field(ge=200, le=599)] | None = None
    code: str | None = None  # the hospital's own word for the outcome

    def write(self, variables: Variables, refusal: Refusal | None) -> HttpAnswer:
        """The headers keep the English `detail`, since a header holds only ASCII."""
        in_body = {"detail": language.detail_of(refusal, self.charset)} if refusal else {}
        body = self.body_for({**variables, **in_body})
        return HttpAnswer(variables["status"], self.headers_for(variables), body)

    def variables(self, refusal: Refusal | None, dispatches: list[Any]) -> dict[str, Any]:
        """Give the values that the templates can name, besides the echoes of the request."""
        error = refusal.code if refusal else ""
        first = dispatches[0] if dispatches else {}
        return {
            "status": self.status or (http_status_for(refusal) if refusal else 200),
            "code": error if self.code is None else self.code,
            "error": error,
            "detail": refusal.detail if refusal else "",
            "dispatches": dispatches,
            "count": len(dispatches),
            "id": first.get("id"),
            "state": first.get("state", ""),
            "now": timezone.now(),
        }


class EchoOfEach(Table):
    """Values to echo for every entry of a list, whether it was taken, ignored or refused."""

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
    def expand(cls, written: dict[str, Any]) -> dict[str, Any]:
        """A key such as `body`, written beside the outcomes, applies to every outcome."""
        own = {key: value for key, value in written.items() if key in cls.model_fields}
        shared = {key: value for key, value in written.items() if key not in own}
        return own | {
            outcome: laid_over(laid_over(shared, own.get(parent, {})), own.get(outcome, {}))
            for outcome, parent in OUTCOMES.items()
        }

    @model_validator(mode="after")
    def _check_echo(self) -> Self:
        for name in (*self.echo, *self.echo_each):
            if not name.isidentifier() or name in self.accepted.variables(None, []):
                raise WrongKey(f"echo.{name}", "a template cannot have a value of this name")
        return self

    @property
    def paths(self) -> list[str]:
        paths = list(self.echo.values())
        for each in self.echo_each.values():
            paths += [each.rows, *each.fields.values()]
        return paths

    @property
    def outage_looks_like_refusal(self) -> bool:
        same = {**self._echoes(None), "now": timezone.now()}

        def sample(answer: Answer, code: str) -> HttpAnswer:
            refusal = Refusal(code, "The cause.")
            return answer.write(answer.variables(refusal, []) | same, refusal)

        return sample(self.refused, "refused") == sample(self.unavailable, "unavailable")

    def try_out(self, fields: Iterable[str]) -> None:
        """Write each answer with blank and with awkward values of `fields`. Raises WrongKey."""
        for outcome, parent in OUTCOMES.items():
            refusal = Refusal(outcome, AWKWARD_TEXT) if parent == "refused" else None
            answer: Answer = getattr(self, outcome)
            with blaming(outcome):
                for text, count in (("", 1), (AWKWARD_TEXT, 2)):
                    dispatch = dict.fromkeys(fields, text) | {"id": 1, "state": "RECEIVED"}
                    taken = [dispatch] * count if outcome == "accepted" else []
                    echoes: dict[str, Any] = dict.fromkeys(self.echo, text)
                    for name, each in self.echo_each.items():
                        echoes[name] = [dict.fromkeys(each.fields, text)] * count if text else []
                    answer.try_with(echoes | answer.variables(refusal, taken))
                if refusal and self.write(None, refusal, []) == self.write(None, None, []):
                    raise ValueError("the hospital could not tell this answer from a success")

    def write(
        self, view: View | None, refusal: Refusal | None, dispatches: list[dict[str, Any]]
    ) -> HttpAnswer:
        outcome = "accepted" if dispatches else "ignored"
        if refusal:
            outcome = refusal.outcome
        answer: Answer = getattr(self, outcome)
        variables = answer.variables(refusal, dispatches)
        try:
            return answer.write(self._echoes(view) | variables, refusal)
        except Exception:  # the request may be stored, so answer with values that start-up tried
            logger.exception("The profile's answer %s fails for a request's values", outcome)
            blank = [dict.fromkeys(each, "") | {"id": each["id"]} for each in dispatches[:1]]
            return answer.write(self._echoes(None) | variables | {"dispatches": blank}, refusal)

    def _echoes(self, view: View | None) -> dict[str, Any]:
        """Read the values to echo from the request. Those that cannot be read stay blank."""
        echoed: dict[str, Any] = dict.fromkeys(self.echo, "") | dict.fromkeys(self.echo_each, ())
        if view is None:
            return echoed
        with suppress(Exception):
            # Paths into the body come last, so that a broken body does not blank the headers.
            for name in sorted(self.echo, key=lambda name: not split_path(self.echo[name]).source):
                echoed[name] = view.first(self.echo[name])[:LONGEST_ECHO]
            for name, each in self.echo_each.items():
                echoed[name] = [
                    {
                        key: view.first(path, node)[:LONGEST_ECHO]
                        for key, path in each.fields.items()
                    }
                    for node in view.document.nodes(each.rows)[:LARGEST_BATCH]
                ]
        return echoed
