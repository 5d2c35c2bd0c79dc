"""A whole profile, and what must hold between its parts."""

from functools import cached_property
from typing import Annotated, Self

import pydantic
from pydantic import model_validator

from legacy_adapter.formats.document import fold_name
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
        at_same_path = self.routes_at(route.path)
        if route is not at_same_path[-1] and not route.only:
            raise WrongKey("only", "it is missing, so a later route at this path would get nothing")
        for key in ("method", "key", "media_types"):
            if getattr(route, key) != getattr(at_same_path[0], key):
                raise WrongKey(key, "it must be the same as in the first route at this path")
        needs_terms = not route.is_only_about_patients and not self.lookups.survey
        for name in TERMS:
            if needs_terms and name not in self.lookups.fixed and name not in route.fields:
                cause = f"nothing gives it. Add this field, lookups.{name} or [lookups.survey]"
                raise WrongKey(f"fields.{name}", cause)
        answers = [route.answer.accepted, route.answer.ignored] if route.answer else []
        for name in route.own_fields:
            is_used = self.results and name in self.results.names
            if not is_used and not any(name in answer.body for answer in answers):
                ours = {fold_name(each): each for each in (*FIELDS, *TERMS)}
                hint = f"Ours are {', '.join(ours.values())}"
                if fold_name(name) in ours:
                    hint = f"Did you mean {ours[fold_name(name)]}?"
                raise WrongKey(f"fields.{name}", f"it is not ours, and nothing echoes it. {hint}")

    @cached_property
    def routes(self) -> list[Route]:
        """The profile's routes, and then the built-in route unless one of them has its path."""
        if _normal(self.built_in_route.path) in [_normal(route.path) for route in self.own_routes]:
            return self.own_routes
        return [*self.own_routes, self.built_in_route]

    def routes_at(self, path: str) -> list[Route]:
        """A blank path gives the routes over MLLP."""
        return self._routes_by_path.get(_normal(path), [])

    @cached_property
    def _routes_by_path(self) -> dict[str, list[Route]]:
        by_path: dict[str, list[Route]] = {}
        for route in self.routes:
            by_path.setdefault(_normal(route.path), []).append(route)
        return by_path

    @property
    def own_routes_by_key(self) -> dict[str, Route]:
        """The profile's routes, by the key that names each in a fault."""
        if len(self.own_routes) == 1:
            return {"intake": self.own_routes[0]}
        return {f"intake (route {n})": route for n, route in enumerate(self.own_routes, start=1)}

    @cached_property
    def own_fields(self) -> list[str]:
        return [name for route in self.routes for name in route.own_fields]

    @property
    def calls(self) -> dict[str, Call]:
        """The calls that the profile has, by their keys in the file."""
        calls = {
            "lookups.survey": self.lookups.survey,
            "lookups.consents": self.lookups.consents,
            "results": self.results,
        }
        return {key: call for key, call in calls.items() if call}

    def name_of(self, field: str, identity: str = "") -> str:
        """Give a field's name on the route with this identity, or on the first that has it."""
        for route in self.routes:
            if route.identity == identity:
                return route.name_of(field)
        return next((route.names[field] for route in self.routes if field in route.names), field)

    def padded(self, field: str, text: str) -> str:
        """Pad a value from a file or a person as the hospital's own requests are padded."""
        if field == "priorPatno":
            field = "patno"
        for route in self.routes:
            if field in route.fields and route.fields[field].pad:
                return route.fields[field].padded(text)
        return text


def _normal(path: str) -> str:
    return f"/{path.strip('/')}" if path else ""
