"""A whole profile, and what must hold between its parts."""

from functools import cached_property
from typing import Annotated, Self

import pydantic
from pydantic import model_validator

from legacy_adapter.formats.document import fold
from legacy_adapter.profile.calls import Call, Lookups, Results
from legacy_adapter.profile.routes import Route
from legacy_adapter.profile.tables import OneOrMore, Table, WrongKey, blaming
from legacy_adapter.vocabulary import FIELDS, TERMS

OUR_OWN_PATHS = ("admin", "s", "static", "health", "healthz", "readyz", "metrics")


class Profile(Table):
    own_routes: Annotated[list[Route], OneOrMore] = pydantic.Field([], alias="intake")
    built_in_route: Route
    lookups: Lookups
    results: Results | None  # None: the hospital takes none

    @model_validator(mode="after")
    def _check(self) -> Self:
        for place, route in enumerate(self.own_routes):
            with blaming(f"intake.{place}"):
                self._check_route(route)
        if self.results and not (self.results.body or self.results.path):
            raise WrongKey("results", "it needs a body, or enabled = false")
        return self

    def _check_route(self, route: Route) -> None:
        if route.path and route.path.strip("/").partition("/")[0] in ("", *OUR_OWN_PATHS):
            raise WrongKey("path", "Survey Inbox has a page of its own there")
        if route is not self.routes_at(route.path)[-1] and not route.only:
            raise WrongKey("only", "it is missing, so a later route at this path would get nothing")
        for key in ("method", "key", "media_types"):
            if getattr(route, key) != getattr(self.routes_at(route.path)[0], key):
                raise WrongKey(key, "it must be the same as in the first route at this path")
        for name in () if route.is_only_about_patients else TERMS:
            if not (self.lookups.survey or name in self.lookups.fixed or name in route.fields):
                cause = f"nothing gives it. Add this field, lookups.{name} or [lookups.survey]"
                raise WrongKey(f"fields.{name}", cause)
        answers = [route.answer.accepted, route.answer.ignored] if route.answer else []
        for name in route.own_fields:
            is_used = self.results and name in self.results.names
            if not is_used and not any(name in answer.body for answer in answers):
                ours = {fold(each): each for each in (*FIELDS, *TERMS)}
                hint = f"Did you mean {ours[fold(name)]}?" if fold(name) in ours else ""
                known = hint or f"Ours are {', '.join(ours.values())}"
                raise WrongKey(f"fields.{name}", f"it is not ours, and nothing echoes it. {known}")

    @cached_property
    def routes(self) -> list[Route]:
        """The built-in one stays, unless another has taken its path."""
        taken = {route.path.strip("/") for route in self.own_routes if route.path}
        stays = self.built_in_route.path.strip("/") not in taken
        return [*self.own_routes, *([self.built_in_route] if stays else [])]

    @cached_property
    def _by_path(self) -> dict[str, list[Route]]:
        by_path: dict[str, list[Route]] = {}
        for route in self.routes:
            by_path.setdefault(route.path and f"/{route.path.strip('/')}", []).append(route)
        return by_path

    def routes_at(self, path: str) -> list[Route]:
        """A blank path is MLLP's."""
        return self._by_path.get(path and f"/{path.strip('/')}", [])

    @property
    def calls(self) -> dict[str, Call]:
        """By their keys."""
        calls = {
            "lookups.survey": self.lookups.survey,
            "lookups.consents": self.lookups.consents,
            "results": self.results,
        }
        return {key: call for key, call in calls.items() if call}

    def name_of(self, field: str, identity: str = "") -> str:
        """As the route with this identity calls it, or else the first route that has the field."""
        for route in self.routes:
            if route.identity == identity:
                return route.name_of(field)
        return next((route.names[field] for route in self.routes if field in route.names), field)

    def padded(self, field: str, text: str) -> str:
        """As the hospital's own requests would have it, for a value from a file or a person."""
        padding = (route.fields[field] for route in self.routes if field in route.fields)
        if field == "priorPatno":
            padding = (route.fields["patno"] for route in self.routes)
        return next((each.padded(text) for each in padding if each.pad), text)
