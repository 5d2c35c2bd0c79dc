"""The concepts of a value set: contained in the file, supplied beside it, or one of HL7's own."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from inbox.phrases import phrase
from survey.questions.answers import Json
from survey.questions.importing.faults import CannotHonour

HL7 = "http://terminology.hl7.org/CodeSystem"


def _concept(system: str, code: str, display: str, korean: str) -> Json:
    designation = [{"language": "ko", "value": korean}]
    return {"system": system, "code": code, "display": display, "designation": designation}


YES_OR_NO = [
    _concept(f"{HL7}/v2-0136", "Y", "Yes", "예"),
    _concept(f"{HL7}/v2-0136", "N", "No", "아니요"),
]
DONT_KNOW = _concept(f"{HL7}/data-absent-reason", "asked-unknown", "Don't know", "모르겠어요")
HL7S_OWN = [
    {"resourceType": "ValueSet", "url": url, "expansion": {"contains": concepts}}
    for url, concepts in {
        "http://terminology.hl7.org/ValueSet/v2-0136": YES_OR_NO,
        "http://hl7.org/fhir/ValueSet/v2-0136": YES_OR_NO,
        "http://hl7.org/fhir/ValueSet/yesnodontknow": [*YES_OR_NO, DONT_KNOW],
    }.items()
]


class NotSupplied(CannotHonour):
    def __init__(self, url: str) -> None:
        super().__init__(
            phrase(
                "its options live on another server ({url}); supply that ValueSet or CodeSystem "
                "as a file, or list the options in answerOption",
                url=url,
            )
        )


class ValueSets:
    def __init__(self, contained: list[Json], supplied: Iterable[Json]) -> None:
        self._contained = contained
        self._unread = supplied
        self._code_systems: dict[str | None, dict[str, Json]] = {}

    @cached_property
    def _supplied(self) -> list[Json]:
        return list(self._unread)

    def find(self, reference: str) -> Json:
        if found := self._resource("ValueSet", reference):
            return found
        if reference.startswith("#"):
            raise CannotHonour(
                phrase("the file does not contain its value set {reference}", reference=reference)
            )
        raise NotSupplied(reference)

    def concepts(self, value_set: Json, depth: int = 0) -> list[tuple[Json, Json]]:
        """Pair each concept that the value set lists with its definition, if we have that."""
        expansion = value_set.get("expansion", {})
        if listed := list(_flattened(expansion.get("contains", []), "contains")):
            counted = list(_flattened(expansion["contains"], "contains", with_headings=True))
            if expansion.get("total", 0) > len(counted):
                raise CannotHonour(
                    phrase("its value set's expansion lists only some of the options")
                )
        else:
            listed = list(self._composed(value_set.get("compose", {}), depth))
        return [(each, self._defined(each.get("system")).get(each["code"], {})) for each in listed]

    def _composed(self, compose: Json, depth: int) -> Iterator[Json]:
        if compose.get("exclude"):
            raise CannotHonour(phrase("its value set has exclusions; list the options instead"))
        for include in compose.get("include", []):
            system, others = include.get("system"), include.get("valueSet", [])
            is_intersection = len(others) > 1 or (others and system)
            if include.get("filter") or is_intersection or depth > 2:
                raise CannotHonour(
                    phrase("its value set is made by a filter; list the options instead")
                )
            for reference in others:
                yield from (each for each, _ in self.concepts(self.find(reference), depth + 1))
            concepts = include.get("concept") or self._defined(system, needs_all=True).values()
            if not concepts and not others:
                raise NotSupplied(system)
            yield from ({**each, "system": system} if system else each for each in concepts)

    def _defined(self, system: str | None, needs_all: bool = False) -> dict[str, Json]:
        code_system = system and self._resource("CodeSystem", system)
        if not code_system or (needs_all and code_system.get("content", "complete") != "complete"):
            return {}
        if system not in self._code_systems:
            concepts = _flattened(code_system.get("concept", []), "concept")
            self._code_systems[system] = {each["code"]: each for each in concepts}
        return self._code_systems[system]

    def _resource(self, kind: str, reference: str) -> Json | None:
        url, _, version = reference.partition("|")

        def among(resources: list[Json]) -> list[Json]:
            return [
                each
                for each in resources
                if each.get("resourceType", kind) == kind
                and url in (f"#{each.get('id')}", each.get("url"))
            ]

        if contained := among(self._contained):
            return contained[0]
        supplied = [each for each in among(self._supplied) if version in ("", each.get("version"))]
        if any(each != supplied[0] for each in supplied):
            raise CannotHonour(
                phrase("the supplied files differ about {reference}", reference=reference)
            )
        return next(iter(supplied or among(HL7S_OWN)), None)


def _flattened(concepts: list[Json], children: str, with_headings: bool = False) -> Iterator[Json]:
    for concept in concepts:
        if with_headings or ("code" in concept and not concept.get("abstract")):
            yield concept
        yield from _flattened(concept.get(children, []), children, with_headings)
